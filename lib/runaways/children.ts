import type { RunawayLimits, RunawayStop } from './limits.ts'

/** The children at work under one root session. */
export class TreeLoad {
  #started = 0
  readonly #children = new Set<string>()
  /** Calls that were admitted and whose child has not started, each with its caller. Parallel calls must all count. */
  readonly #reservations = new Map<symbol, string>()

  get running(): number {
    return this.#children.size + this.#reservations.size
  }

  /** Since the last prompt. */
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

/** Why the tree has no room for one more child, if it has none. */
export function loadStop({ running, started }: TreeLoad, limits: RunawayLimits): RunawayStop | undefined {
  const { maxTotalAgents, maxConcurrentAgents } = limits
  if (started >= maxTotalAgents) {
    const reason = {
      en: `This prompt has started ${maxTotalAgents} agents, and any more count as a delegation loop. Do the work directly, or report what is left and wait for a new prompt.`,
      'zh-CN': `本次提示已启动 ${maxTotalAgents} 个代理，再多即视为委派循环。请直接完成这项工作，或汇报剩余事项并等待新的提示。`,
    }
    return { rule: 'max_total_agents', reason }
  }
  if (running < maxConcurrentAgents) return undefined
  const reason = {
    en: `${maxConcurrentAgents} agents are already at work, and any more count as a delegation loop. Do the work directly, or wait for one to end.`,
    'zh-CN': `已有 ${maxConcurrentAgents} 个代理在工作，再多即视为委派循环。请直接完成这项工作，或等待其中一个结束。`,
  }
  return { rule: 'max_concurrent_agents', reason }
}

/** Why no child may start `depth` levels below a person's session. `ceiling` is the policy's `maxDelegationDepth`. */
export function depthStop(depth: number, maxDepth: number, ceiling = Infinity): RunawayStop | undefined {
  const levels = Math.min(maxDepth, ceiling)
  if (depth <= levels) return undefined
  const reason = {
    en: `Children may go ${levels} level(s) deep, and any deeper count as a delegation loop. Do the work directly.`,
    'zh-CN': `子代理最多 ${levels} 层，更深即视为委派循环。请直接完成这项工作。`,
  }
  return { rule: levels === ceiling ? 'delegation_depth' : 'max_depth', reason }
}
