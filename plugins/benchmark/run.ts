import { promptTokens, type Route, routeName } from '../../lib/dsh/model.ts'
import type { RunRecord } from '../../lib/store/runs.ts'
import type { ModelCall } from '../shared/model-calls.ts'
import type { Verification } from '../verifier/service.ts'

type Spend = Pick<RunRecord, 'usageIn' | 'usageCached' | 'usageOut' | 'costUsd'>

/** A turn under way. */
export class Run {
  isContinuation = false
  reachedModel = false
  readonly counts = { toolCount: 0, subagentCount: 0, workflowCount: 0 }
  readonly spend: Spend = { usageIn: 0, usageCached: 0, usageOut: 0, costUsd: 0 }
  /** The latest of each validator. */
  readonly results = new Map<string, Verification>()
  readonly startedAt: number
  readonly commitHash: string | undefined
  #answers: { route: string; count: number; totalMs: number; ttftMs: number | undefined } | undefined

  constructor(startedAt: number, commitHash: string | undefined) {
    this.startedAt = startedAt
    this.commitHash = commitHash
  }

  addCall({ request, usage, costUsd, latencyMs, ttftMs, failure }: ModelCall): void {
    const { spend } = this
    if (usage) {
      spend.usageIn += promptTokens(usage)
      spend.usageCached += usage.cacheReadTokens ?? 0
      spend.usageOut += usage.outputTokens
      spend.costUsd = spend.costUsd === undefined || costUsd === undefined ? undefined : spend.costUsd + costUsd
    }
    if (failure || request.purpose) return
    const route = routeName(request)
    if (this.#answers?.route !== route) this.#answers = { route, count: 0, totalMs: 0, ttftMs }
    this.#answers.count++
    this.#answers.totalMs += latencyMs
  }

  /** Only the route's own answers count: after a failover, the earlier ones were another's. */
  speedOf(route: Route): Pick<RunRecord, 'callLatencyMs' | 'ttftMs'> {
    if (this.#answers?.route !== routeName(route)) return {}
    const { count, totalMs, ttftMs } = this.#answers
    return { callLatencyMs: Math.round(totalMs / count), ttftMs }
  }
}
