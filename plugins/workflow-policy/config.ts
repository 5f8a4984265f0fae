import z from '@deepseek-ai/schemastery'
import { type ConfigOf, mapping, optional, required, rowConfig, setting, text, wholeNumber } from '../../lib/config.ts'
import { RISKS } from '../../lib/vocabulary.ts'
import { progressSettings } from './progress/config.ts'

/** Node fires a longer timer at once. */
const timeout = wholeNumber(1, 2 ** 31 - 1)

const contact = mapping({
  from: required('`root`, `child`, a session id or `*`.', text),
  to: required("The same, or the recipient's name as the tool is given it.", text),
})

export const Config = rowConfig('supreme-workflow-policy', {
  maxConcurrentAgents: setting('Children at work at once under one root session.', wholeNumber(1), 32),
  maxTotalAgents: setting('Children started for one prompt, at any depth.', wholeNumber(), 256),
  maxDepth: setting("Levels of children; 0 allows none. The policy's `maxDelegationDepth` caps it.", wholeNumber(), 3),
  subagentTimeoutMs: setting('How long one child may work.', timeout, 3_600_000),
  workflowTimeoutMs: setting('How long one workflow may run.', timeout, 14_400_000),
  allowedSubagentProviders: optional('Such as `spawn` and `fork`. Default: every installed one.', z.array(text)),
  allowedPaths: setting('Globs, as in a rule, on the paths that children keep to. Empty: any.', z.array(text), []),
  blockedPaths: setting('Globs that children may not touch, even where allowed.', z.array(text), []),
  allowedContacts: setting('Who may message whom. Empty: anyone.', z.array(contact), []),
  agentContactPolicy: setting('What to do with any other message.', z.union(['LOG_ONLY', 'DENY']), 'LOG_ONLY'),
  commsToolNames: setting("Globs on messaging tools besides dsh's own.", z.array(text), []),
  maxRiskLevel: setting("A child's call above this risk is recorded as overreach.", z.union(RISKS), 'HIGH'),
  approvalRequiredFor: setting('Globs on the tools whose use by a child is recorded as overreach.', z.array(text), []),
  requireVerifierPassOnClose: setting(
    'A turn with a HIGH-risk call ends well only on a fresh PASS of every validator.',
    z.boolean(),
    false,
  ),
  progress: progressSettings,
})

export type WorkflowPolicyConfig = ConfigOf<typeof Config>
