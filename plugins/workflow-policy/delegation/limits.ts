import type { DelegationTool } from '../../../lib/dsh/delegation.ts'
import { Config, type WorkflowPolicyConfig } from '../config.ts'
import type { Stop } from '../stop.ts'

/** One more child, and the load of the tree that it would join. */
interface Delegation extends DelegationTool {
  depth: number
  running: number
  /** Since the person's last message. */
  started: number
}

interface Limit {
  rule: string
  key: keyof WorkflowPolicyConfig
  breach(delegation: Delegation, config: WorkflowPolicyConfig): string | false | undefined
  /** Whether a single subagent could still be had where a workflow is refused. */
  sparesSubagent: boolean
}

const LIMITS: readonly Limit[] = [
  {
    rule: 'max_depth',
    key: 'maxDepth',
    breach: ({ depth }, { maxDepth }) => depth > maxDepth && `delegation may go ${maxDepth} deep`,
    sparesSubagent: false,
  },
  {
    rule: 'max_total_agents',
    key: 'maxTotalAgents',
    breach: ({ started }, { maxTotalAgents }) =>
      started >= maxTotalAgents && `this prompt has started all its ${maxTotalAgents} agents`,
    sparesSubagent: false,
  },
  {
    rule: 'subagent_provider',
    key: 'allowedSubagentProviders',
    breach({ providers }, { allowedSubagentProviders: allowed }) {
      const other = allowed && providers.find((provider) => !allowed.includes(provider))
      return other && `the provider "${other}" is not allowed`
    },
    sparesSubagent: true,
  },
  {
    rule: 'max_concurrent_agents',
    key: 'maxConcurrentAgents',
    breach: ({ running }, { maxConcurrentAgents }) =>
      running >= maxConcurrentAgents &&
      `at most ${maxConcurrentAgents} agents may work at once, so the next must wait for one to end`,
    sparesSubagent: true,
  },
]

/** The ladder: workflow, subagent, do it directly. */
const RUNG_BELOW = {
  workflow: 'Instead of a workflow, use one subagent at a time, or do the work directly.',
  subagent: 'Do the work directly.',
}

export function refusalOf(delegation: Delegation, config: WorkflowPolicyConfig): Stop | undefined {
  for (const { rule, key, breach, sparesSubagent } of LIMITS) {
    const reason = breach(delegation, config)
    const nextStep = RUNG_BELOW[sparesSubagent ? delegation.rung : 'subagent']
    if (reason) return { rule, reason: `${reason} (${Config.row}.${key}). ${nextStep}` }
  }
  return undefined
}

export const timeoutOf = (rung: DelegationTool['rung'], ms: number): Stop => ({
  rule: `${rung}_timeout`,
  reason: `the ${rung} was cancelled after ${ms} ms (${Config.row}.${rung}TimeoutMs), and its work may be half done. ${RUNG_BELOW[rung]}`,
})
