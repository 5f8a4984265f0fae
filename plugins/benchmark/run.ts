import { type Route, routeName, usageFields } from '../../lib/dsh/model.ts'
import { type FailureClass, failureClassOf } from '../../lib/dsh/model-failure.ts'
import type { TurnEnd } from '../../lib/dsh/session.ts'
import type { RunRecord } from '../../lib/store/runs.ts'
import type { ModelCall } from '../shared/audit.ts'
import type { Verification } from '../verifier/service.ts'

type RunSpend = Pick<RunRecord, 'usageIn' | 'usageCached' | 'usageOut' | 'costUsd'>

/** A turn under way. */
export class Run {
  isContinuation = false
  reachedModel = false
  /** The policy ended it as a loop. */
  isRunaway = false
  readonly counts = { toolCount: 0, subagentCount: 0, workflowCount: 0 }
  readonly spend: RunSpend = { usageIn: 0, usageCached: 0, usageOut: 0, costUsd: 0 }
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
      const { usageIn, usageCached, usageOut } = usageFields(usage)
      spend.usageIn += usageIn
      spend.usageCached += usageCached
      spend.usageOut += usageOut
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

type RunVerdict = Pick<
  RunRecord,
  'outcome' | 'success' | 'qualityScore' | 'evidenceBacked' | 'failureClass' | 'verification'
>
type Result = Pick<Verification, 'validatorId' | 'status' | 'reasonCode'>

/** The failures that show poor work. The others show an outage or a limit. */
const POOR_WORK: readonly (FailureClass | undefined)[] = ['VERIFICATION', 'NO_PROGRESS', 'FORMAT']

function failureOf(end: TurnEnd, unmet: Result | undefined): FailureClass | undefined {
  if (end.kind === 'aborted' || end.kind === 'interrupted') return undefined
  const failureClass = end.kind === 'error' ? failureClassOf(end.error) : undefined
  if (failureClass && failureClass !== 'UNKNOWN') return failureClass
  if (unmet) return 'VERIFICATION'
  if (end.kind === 'max-tokens') return 'CONTEXT'
  return end.kind === 'blocked' ? 'BLOCKED' : failureClass
}

/** Judges a turn by how it ended, and by the latest result of each validator that ran in it. */
export function verdictOf(end: TurnEnd, results: readonly Result[], isRunaway = false): RunVerdict {
  const unmet = results.find(({ status }) => status === 'FAIL') ?? results.find(({ status }) => status !== 'PASS')
  const success = end.kind === 'completed' && !unmet
  const failureClass = isRunaway ? 'NO_PROGRESS' : failureOf(end, unmet)
  // A validator that could not run has not judged the work.
  const wasPoor = POOR_WORK.includes(failureClass) && (failureClass !== 'VERIFICATION' || unmet?.status === 'FAIL')
  const shown = unmet ?? results.at(-1)
  return {
    outcome: end.kind,
    success,
    qualityScore: success || wasPoor ? Number(success) : undefined,
    evidenceBacked: success && results.length > 0,
    failureClass,
    verification: shown && { validatorId: shown.validatorId, status: shown.status, reasonCode: shown.reasonCode },
  }
}
