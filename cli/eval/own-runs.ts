import { routeName } from '../../lib/dsh/model.ts'
import { type RunRecord, readRuns } from '../../lib/store/runs.ts'
import { Tally } from '../report/tally.ts'
import { divide, type Score, scoreOf } from './score.ts'

const nothing = () => ({ trials: 0, successes: 0, verified: 0, costUsd: 0, unpriced: false, tokens: 0, latencyMs: 0 })

/** Scores the benchmark plugin's records, by the name that `groupOf` gives. A trial is a prompt's turns and children. */
export function scoreOwnRuns(
  source: string,
  files: string[],
  groupOf: (run: RunRecord) => string = routeName,
): { scores: Score[]; damaged: number } {
  const groups = new Tally<string, ReturnType<typeof nothing>>(nothing)
  const childSpend = new Tally<string, ReturnType<typeof nothing>>(nothing)
  const latest = new Map<string, { group: string; success: boolean; isVerified: boolean }>()

  function add(run: RunRecord): void {
    const earlier = run.continuation ? latest.get(run.sessionId) : undefined
    const group = earlier?.group ?? groupOf(run)
    const sums = run.rootSessionId ? childSpend.of(run.rootSessionId) : groups.of(group)
    sums.costUsd += run.costUsd ?? 0
    sums.unpriced ||= run.costUsd === undefined
    sums.tokens += run.usageIn + run.usageOut
    if (run.rootSessionId) return
    sums.latencyMs += run.latencyMs
    // A trial ends as its last turn does. A PASS from an earlier turn stands, unless a later one fails.
    const isVerified = run.success && (run.evidenceBacked || Boolean(earlier?.isVerified))
    if (!earlier) sums.trials++
    sums.successes += Number(run.success) - Number(earlier?.success ?? 0)
    sums.verified += Number(isVerified) - Number(earlier?.isVerified ?? 0)
    latest.set(run.sessionId, { group, success: run.success, isVerified })
  }

  const damaged = files.reduce((count, file) => count + readRuns(file, add).damaged, 0)
  for (const [session, { costUsd, unpriced, tokens }] of childSpend) {
    const sums = groups.get(latest.get(session)?.group ?? '')
    if (sums)
      Object.assign(sums, {
        costUsd: sums.costUsd + costUsd,
        unpriced: sums.unpriced || unpriced,
        tokens: sums.tokens + tokens,
      })
  }
  const scores = [...groups].map(([name, { trials, successes, verified, costUsd, unpriced, tokens, latencyMs }]) =>
    scoreOf({
      name,
      source,
      trials,
      tokens,
      latencyMs,
      successRate: successes / trials,
      verifiedRate: divide(verified, successes),
      costUsd: unpriced ? null : costUsd,
    }),
  )
  return { scores, damaged }
}
