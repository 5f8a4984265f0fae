import z from '@deepseek-ai/schemastery'
import { type ConfigOf, checked, optional, rowConfig, section, setting, text, wholeNumber } from '../../lib/config.ts'
import { refuseConflicts, type Validator, validators } from '../../lib/config-entries.ts'

export const POINTER_TYPES = ['url', 'file', 'file-line', 'message', 'commit', 'stdout'] as const

export const Config = rowConfig(
  'supreme-verifier',
  {
    validators: setting('The checks that prove work. With any, the model gets `verify_work`.', validators, []),
    maxRetries: setting('How often a turn is sent back before it ends unverified.', wholeNumber(0, 20), 2),
    allowedRoots: setting('The folders that may be read, from the workspace.', z.array(text), ['.']),
    allowCommands: optional(
      "Let these validators run commands. Left out, only a trusted repository's do; `false`, none.",
      z.boolean(),
    ),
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
  refuseConflicts,
)

export type VerifierConfig = Omit<ConfigOf<typeof Config>, 'validators'> & { validators: Validator[] }

export type { Validator }

export type ValidatorOf<Type extends Validator['type']> = Extract<Validator, { type: Type }>
