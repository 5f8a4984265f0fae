import { routeName } from '../../lib/dsh/model.ts'
import { type RunRecord, readRuns } from '../../plugins/benchmark/run-record.ts'
import { Tally } from '../report/tally.ts'
import { divide, type Score, scoreOf } from './score.ts'

const nothing = () => ({ trials: 0, successes: 0, verified: 0, costUsd: 0, unpriced: false, tokens: 0, latencyMs: 0 })

/** Scores the benchmark plugin's records, by the name that `groupOf` gives. A trial is a turn with its children's spend. */
export function scoreOwnRuns(
  source: string,
  files: string[],
  groupOf: (run: RunRecord) => string = routeName,
): { scores: Score[]; damaged: number } {
  const groups = new Tally<string, ReturnType<typeof nothing>>(nothing)
  const childSpend = new Tally<string, ReturnType<typeof nothing>>(nothing)
  const groupOfSession = new Map<string, string>()

  function add(run: RunRecord): void {
    const sums = run.rootSessionId ? childSpend.of(run.rootSessionId) : groups.of(groupOf(run))
    sums.costUsd += run.costUsd ?? 0
    sums.unpriced ||= run.costUsd === undefined
    sums.tokens += run.usageIn + run.usageOut
    if (run.rootSessionId) return
    groupOfSession.set(run.sessionId, groupOf(run))
    sums.trials++
    sums.successes += Number(run.success)
    sums.verified += Number(run.success && run.evidenceBacked)
    sums.latencyMs += run.latencyMs
  }

  const damaged = files.reduce((count, file) => count + readRuns(file, add).damaged, 0)
  for (const [session, { costUsd, unpriced, tokens }] of childSpend) {
    const sums = groups.get(groupOfSession.get(session) ?? '')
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
