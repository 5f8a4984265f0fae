import z from '@deepseek-ai/schemastery'
import {
  type ConfigOf,
  checked,
  commandPattern,
  mapping,
  optional,
  pathGlobs,
  regexSource,
  required,
  rowConfig,
  section,
  setting,
  text,
  toolGlob,
  toolGlobs,
  wholeNumber,
} from '../../lib/config.ts'
import { DEFAULT_LIMITS } from '../../lib/runaways/limits.ts'
import { RISKS } from '../../lib/vocabulary.ts'

const matchKeys = mapping({
  tool: optional(
    'A glob on the tool. `bash`, `pwsh` and `shell` each stand for every shell. Default: shells and MCP tools.',
    toolGlob,
  ),
  pattern: optional(
    'A regular expression for the command, or for the JSON arguments of any other tool.',
    commandPattern,
  ),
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

const { circuit, maxConcurrentAgents, maxTotalAgents, maxDepth } = DEFAULT_LIMITS

const progress = section('Policies on whether tool calls get anywhere.', {
  circuit: section("The policy's stops for loops.", {
    enabled: setting('Stop repeated calls, idle goals and responses that repeat.', z.boolean(), circuit.enabled),
    threshold: setting('Identical failures after which the call is refused.', wholeNumber(1), circuit.threshold),
    repeatThreshold: setting(
      'The same for identical successes, and for model requests that bring nothing new.',
      wholeNumber(1),
      circuit.repeatThreshold,
    ),
    stopAfter: setting('Further tries after which the turn is ended.', wholeNumber(1), circuit.stopAfter),
    rules: setting('Other thresholds for particular calls. The first match counts.', z.array(circuitRule), []),
  }),
  reconcile: setting('Non-atomic calls, which may not be retried before a check.', z.array(reconcileRule), []),
  investigate: setting('Calls whose success proves nothing until it is checked.', z.array(investigateRule), []),
})

/** Node fires a longer timer at once. */
const timeout = wholeNumber(1, 2 ** 31 - 1)

const contact = mapping({
  from: required('`root`, `child`, a session id or `*`.', text),
  to: required("The same, or the recipient's name as the tool is given it.", text),
})

export const Config = rowConfig('supreme-workflow-policy', {
  maxConcurrentAgents: setting('Children at work at once under one root session.', wholeNumber(1), maxConcurrentAgents),
  maxTotalAgents: setting('Children started for one prompt, at any depth.', wholeNumber(), maxTotalAgents),
  maxDepth: setting(
    "Levels of children; 0 allows none. The policy's `maxDelegationDepth` caps it.",
    wholeNumber(),
    maxDepth,
  ),
  subagentTimeoutMs: optional('How long one child may work. Default: no limit.', timeout),
  workflowTimeoutMs: optional('How long one workflow may run. Default: no limit.', timeout),
  allowedSubagentProviders: optional('Such as `spawn` and `fork`. Default: every installed one.', z.array(text)),
  allowedPaths: setting('Globs, as in a rule, on the paths that children keep to. Empty: any.', pathGlobs, []),
  blockedPaths: setting('Globs that children may not touch, even where allowed.', pathGlobs, []),
  allowedContacts: setting('Who may message whom. Empty: anyone.', z.array(contact), []),
  agentContactPolicy: setting('What to do with any other message.', z.union(['LOG_ONLY', 'DENY']), 'LOG_ONLY'),
  commsToolNames: setting("Globs on messaging tools besides dsh's own.", toolGlobs, []),
  maxRiskLevel: setting("A child's call above this risk is recorded as overreach.", z.union(RISKS), 'HIGH'),
  approvalRequiredFor: setting('Globs on the tools whose use by a child is recorded as overreach.', toolGlobs, []),
  requireVerifierPassOnClose: setting(
    'A turn with a HIGH-risk call ends well only on a fresh PASS of every validator.',
    z.boolean(),
    false,
  ),
  progress,
})

export type WorkflowPolicyConfig = ConfigOf<typeof Config>
export type ProgressConfig = ConfigOf<typeof progress>
