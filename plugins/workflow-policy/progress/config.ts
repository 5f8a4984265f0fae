import z from '@deepseek-ai/schemastery'
import {
  type ConfigOf,
  checked,
  mapping,
  optional,
  regexSource,
  required,
  section,
  setting,
  text,
  wholeNumber,
} from '../../../lib/config.ts'

const matchKeys = mapping({
  tool: optional(
    'A glob on the tool. `bash`, `pwsh` and `shell` each stand for every shell. Default: shells and MCP tools.',
    text,
  ),
  pattern: optional('A regular expression for the command, or for the JSON arguments of any other tool.', regexSource),
})

const match = checked(matchKeys, 'give a tool, a pattern or both.', ({ tool, pattern }) => Boolean(tool ?? pattern))

const contract = {
  id: required('Names the rule in messages and in the audit log.', text),
  match: required('The calls that it covers.', match),
}

const circuitRule = mapping({ ...contract, threshold: required('The `threshold` for these calls.', wholeNumber(1)) })

const reconcileRule = mapping({
  ...contract,
  check: optional('The call that shows the state. Default: any other successful call that could.', match),
  advice: optional('Tells the model how to check.', text),
})

const investigateRule = mapping({
  ...contract,
  verify: required('Tells the model how to check the effect.', text),
  repair: optional('Tells it what to do if the effect is missing.', text),
  proof: optional('A regular expression. Output that matches it needs no check.', regexSource),
})

export const progressSettings = section('Policies on whether tool calls get anywhere.', {
  circuit: section('Stops a call that keeps giving the same result while nothing else changes.', {
    enabled: setting('Turns the circuit on.', z.boolean(), true),
    threshold: setting('Identical failures after which the call is refused.', wholeNumber(1), 3),
    repeatThreshold: setting("The same for identical successes of one of dsh's own tools.", wholeNumber(1), 20),
    stopAfter: setting('Further tries after which the turn is ended.', wholeNumber(1), 3),
    rules: setting('Other thresholds for particular calls. The first match counts.', z.array(circuitRule), []),
  }),
  reconcile: setting('Non-atomic calls, which may not be retried before a check.', z.array(reconcileRule), []),
  investigate: setting('Calls whose success proves nothing until it is checked.', z.array(investigateRule), []),
})

export type ProgressConfig = ConfigOf<typeof progressSettings>
export type Match = ConfigOf<typeof match>
