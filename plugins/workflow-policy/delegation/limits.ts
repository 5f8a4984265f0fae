import type { DelegationTool } from '../../../lib/dsh/delegation.ts'
import type { Refusal } from '../../shared/audit.ts'
import type { DepthLimit } from '../../shared/depth-limit.ts'
import { Config, type WorkflowPolicyConfig } from '../config.ts'

/** One more child, and the load of the tree that it would join. */
interface Delegation extends DelegationTool {
  running: number
  /** Since the person's last message. */
  started: number
}

/** What to fall back on when each kind is refused. */
const INSTEAD_OF = {
  workflow: 'Instead of a workflow, use one subagent at a time, or do the work directly.',
  subagent: 'Do the work directly.',
}

export const depthLimit = ({ maxDepth }: WorkflowPolicyConfig): DepthLimit => ({
  levels: maxDepth,
  rule: 'max_depth',
  reason: `delegation may go ${maxDepth} deep (${Config.row}.maxDepth). ${INSTEAD_OF.subagent}`,
})

/** By rule, in order. Each gives the reason if the delegation would break it. */
const LIMITS: Record<string, (delegation: Delegation, config: WorkflowPolicyConfig) => string | undefined> = {
  max_total_agents({ started }, { maxTotalAgents }) {
    if (started < maxTotalAgents) return undefined
    return `this prompt has started all its ${maxTotalAgents} agents (${Config.row}.maxTotalAgents). ${INSTEAD_OF.subagent}`
  },
  subagent_provider({ kind, providers }, { allowedSubagentProviders: allowed }) {
    const other = allowed && providers.find((provider) => !allowed.includes(provider))
    if (!other) return undefined
    return `the provider "${other}" is not allowed (${Config.row}.allowedSubagentProviders). ${INSTEAD_OF[kind]}`
  },
  max_concurrent_agents({ kind, running }, { maxConcurrentAgents }) {
    if (running < maxConcurrentAgents) return undefined
    return `at most ${maxConcurrentAgents} agents may work at once, so the next must wait for one to end (${Config.row}.maxConcurrentAgents). ${INSTEAD_OF[kind]}`
  },
}

export function refusalOf(delegation: Delegation, config: WorkflowPolicyConfig): Refusal | undefined {
  for (const [rule, reasonFor] of Object.entries(LIMITS)) {
    const reason = reasonFor(delegation, config)
    if (reason) return { rule, reason }
  }
  return undefined
}

export const timeoutOf = (kind: DelegationTool['kind'], ms: number): Refusal => ({
  rule: `${kind}_timeout`,
  reason: `the ${kind} was cancelled after ${ms} ms (${Config.row}.${kind}TimeoutMs), and its work may be half done. ${INSTEAD_OF[kind]}`,
})

/** The children at work under one root session. */
export class TreeLoad {
  #started = 0
  readonly #children = new Set<string>()
  /** Calls that were admitted and whose child has not started, each with its caller. Parallel calls must all count. */
  readonly #reservations = new Map<symbol, string>()

  get running(): number {
    return this.#children.size + this.#reservations.size
  }

  get started(): number {
    return this.#started + this.#reservations.size
  }

  startCountAgain(): void {
    this.#started = 0
  }

  reserve(call: symbol, parentId: string): void {
    this.#reservations.set(call, parentId)
  }

  release(call: symbol): void {
    this.#reservations.delete(call)
  }

  /** Uses up one of the parent's reservations, if it has any. */
  claim(parentId: string): boolean {
    const [call] = [...this.#reservations].find(([, caller]) => caller === parentId) ?? []
    return call !== undefined && this.#reservations.delete(call)
  }

  add(childId: string): void {
    this.#children.add(childId)
    this.#started++
  }

  remove(childId: string): void {
    this.#children.delete(childId)
  }
}
