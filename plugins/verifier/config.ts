import * as v from 'valibot'
import {
  type ConfigOf,
  mapping,
  oneOf,
  optional,
  regexSource,
  required,
  rowConfig,
  section,
  setting,
  text,
  wholeNumber,
} from '../../lib/config.ts'
import { suggest } from '../../lib/text.ts'

export const POINTER_TYPES = ['url', 'file', 'file-line', 'message', 'commit', 'stdout'] as const

const validator = <const Type extends string, const Entries extends v.ObjectEntries>(type: Type, entries: Entries) =>
  mapping({
    id: required('Names the validator to the model and in records.', text()),
    type: v.literal(type),
    required: setting('Run it when a turn that changed files is about to end.', v.boolean(), false),
    ...entries,
  })

const file = required('The file, from the workspace.', text())
const fileOrReply = optional("The file, from the workspace. Left out, the agent's latest reply is judged.", text())

const commandKeys = {
  command: required('A program when `args` is given, else a whole command line.', text()),
  args: optional('The arguments, each passed as it is.', v.array(v.string())),
  cwd: setting('Where to run it, from the workspace.', text(), '.'),
  expectedExit: setting('The exit code that passes.', wholeNumber(0, 255), 0),
}

const VALIDATOR_SHAPES = [
  validator('exact-text', {
    path: fileOrReply,
    expected: required('The whole text. A byte order mark, CRLF and a final newline make no difference.', v.string()),
  }),
  validator('regex', {
    path: fileOrReply,
    pattern: required('A JavaScript regular expression that must match somewhere.', regexSource()),
    flags: setting(
      'Any of i, m and s.',
      v.pipe(v.string(), v.regex(/^(?!.*(.).*\1)[ims]*$/, 'use i, m and s, each at most once.')),
      '',
    ),
  }),
  validator('json-parse', { path: fileOrReply }),
  validator('json-schema', {
    path: fileOrReply,
    schema: required(
      'A JSON Schema, draft 2020-12 or draft-07.',
      v.union([v.boolean(), v.record(v.string(), v.unknown())], 'expected the schema itself, as a mapping.'),
    ),
    assertFormats: setting('Check `format`, which the standard treats as a comment.', v.boolean(), false),
  }),
  validator('file-exists', { path: file }),
  validator('file-hash', {
    path: file,
    sha256: required(
      'The hash of its bytes.',
      v.pipe(v.string(), v.regex(/^[\da-fA-F]{64}$/, 'expected 64 hex digits.')),
    ),
  }),
  validator('command-exit', commandKeys),
  validator('test-suite', commandKeys),
]

const VALIDATOR_TYPES = VALIDATOR_SHAPES.map(({ entries }) => entries.type.literal)

const Validator = v.variant('type', VALIDATOR_SHAPES, ({ input, path, received }) =>
  path
    ? `${received} is not a type of validator. ${suggest(String(input), VALIDATOR_TYPES)}`
    : `expected a mapping, got ${received}.`,
)

export const Config = rowConfig(
  'supreme-verifier',
  {
    validators: setting('The checks that prove work. With any, the model gets `verify_work`.', v.array(Validator), []),
    maxRetries: setting('How often a turn is sent back before it ends unverified.', wholeNumber(0, 20), 2),
    allowedRoots: setting('The folders that may be read, from the workspace.', v.array(text()), ['.']),
    allowCommands: setting('Let validators run commands. Takes effect in LAB only.', v.boolean(), false),
    allowNetwork: setting('Always false: nothing is fetched.', v.literal(false, 'the verifier never fetches.'), false),
    commandTimeoutMs: setting('How long a command may run.', wholeNumber(1, 600_000), 30_000),
    matchTimeoutMs: setting('How long a regular expression or a schema may take.', wholeNumber(1, 60_000), 2000),
    maxFileReadBytes: setting('The largest file that is read.', wholeNumber(1, 2 ** 28), 8 * 2 ** 20),
    sourceLedger: section('Claims and their sources.', {
      enabled: setting('Give the model the four `source_*` tools, which cost prompt tokens.', v.boolean(), false),
      ledgerFile: setting('The ledger, from the state folder.', text(), 'sources/ledger.jsonl'),
      pointerTypes: setting('The kinds of pointer that count as a source.', v.array(oneOf(POINTER_TYPES)), [
        ...POINTER_TYPES,
      ]),
    }),
  },
  ({ validators }) =>
    validators.flatMap(({ id }, index) =>
      validators.findIndex((other) => other.id === id) < index ? `validators.${index}.id: "${id}" is used twice.` : [],
    ),
)

export type VerifierConfig = ConfigOf<typeof Config>

export type Validator = v.InferOutput<typeof Validator>

export type ValidatorOf<Type extends Validator['type']> = Extract<Validator, { type: Type }>
