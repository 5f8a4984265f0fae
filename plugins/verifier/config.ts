import z from '@deepseek-ai/schemastery'
import {
  type ConfigOf,
  checked,
  mapping,
  optional,
  regexSource,
  required,
  rowConfig,
  section,
  setting,
  text,
  wholeNumber,
} from '../../lib/config.ts'

export const POINTER_TYPES = ['url', 'file', 'file-line', 'message', 'commit', 'stdout'] as const

const validator = <const Type extends string, Keys extends Record<string, z>>(type: Type, keys: Keys) =>
  mapping({
    type: required('Decides which other keys apply.', z.const(type)),
    id: required('Names the validator to the model and in records.', text),
    required: setting('Run it when a turn that changed files is about to end.', z.boolean(), false),
    ...keys,
  })

const file = required('The file, from the workspace.', text)
const fileOrReply = optional("The file, from the workspace. Left out, the agent's latest reply is judged.", text)

const flags = checked(z.string().pattern(/^(?!.*(.).*\1)[ims]*$/u), 'use i, m and s, each at most once.')
const sha256 = checked(z.string().pattern(/^[\da-fA-F]{64}$/u), 'expected 64 hex digits.')

const commandKeys = {
  command: required('A program when `args` is given, else a whole command line.', text),
  args: optional('The arguments, each passed as it is.', z.array(z.string())),
  cwd: setting('Where to run it, from the workspace.', text, '.'),
  expectedExit: setting('The exit code that passes.', wholeNumber(0, 255), 0),
}

const Validator = z.union([
  validator('exact-text', {
    path: fileOrReply,
    expected: required('The whole text. A byte order mark, CRLF and a final newline make no difference.', z.string()),
  }),
  validator('regex', {
    path: fileOrReply,
    pattern: required('A JavaScript regular expression that must match somewhere.', regexSource),
    flags: setting('Any of i, m and s.', flags, ''),
  }),
  validator('json-parse', { path: fileOrReply }),
  validator('json-schema', {
    path: fileOrReply,
    schema: required('A JSON Schema, draft 2020-12 or draft-07.', z.union([z.boolean(), z.dict(z.any<unknown>())])),
    assertFormats: setting('Check `format`, which the standard treats as a comment.', z.boolean(), false),
  }),
  validator('file-exists', { path: file }),
  validator('file-hash', { path: file, sha256: required('The hash of its bytes.', sha256) }),
  validator('command-exit', commandKeys),
  validator('test-suite', commandKeys),
])

export const Config = rowConfig(
  'supreme-verifier',
  {
    validators: setting('The checks that prove work. With any, the model gets `verify_work`.', z.array(Validator), []),
    maxRetries: setting('How often a turn is sent back before it ends unverified.', wholeNumber(0, 20), 2),
    allowedRoots: setting('The folders that may be read, from the workspace.', z.array(text), ['.']),
    allowCommands: setting('Let these validators run commands, in any composition.', z.boolean(), false),
    allowNetwork: setting(
      'Always false: nothing is fetched.',
      checked(z.const(false), 'the verifier never fetches.'),
      false,
    ),
    commandTimeoutMs: setting('How long a command may run.', wholeNumber(1, 600_000), 300_000),
    matchTimeoutMs: setting('How long a regular expression or a schema may take.', wholeNumber(1, 60_000), 2000),
    maxFileReadBytes: setting('The largest file that is read.', wholeNumber(1, 2 ** 28), 8 * 2 ** 20),
    sourceLedger: section('Claims and their sources.', {
      enabled: setting('Give the model the four `source_*` tools, which cost prompt tokens.', z.boolean(), false),
      ledgerFile: setting('The ledger, from the state folder.', text, 'sources/ledger.jsonl'),
      pointerTypes: setting('The kinds of pointer that count as a source.', z.array(z.union(POINTER_TYPES)), [
        ...POINTER_TYPES,
      ]),
    }),
  },
  ({ validators }, refuse) => {
    const ids = validators.map(({ id }) => id)
    for (const [index, id] of ids.entries()) {
      if (ids.indexOf(id) < index) refuse(['validators', index, 'id'], `"${id}" is used twice.`)
    }
  },
)

export type VerifierConfig = ConfigOf<typeof Config>

export type Validator = ConfigOf<typeof Validator>

export type ValidatorOf<Type extends Validator['type']> = Extract<Validator, { type: Type }>
