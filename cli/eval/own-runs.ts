import { routeName } from '../../lib/dsh/model.ts'
import { type RunRecord, readRuns } from '../../lib/store/runs.ts'
import { getOrSet } from '../../lib/values.ts'
import { divide, type Score, scoreOf } from './score.ts'

export interface Scored {
  scores: Score[]
  /** Lines of run records that could not be read. */
  damaged: number
}

/** One prompt: its turns and its children's. */
interface Trial {
  group: string
  startedAt: number
  success: boolean
  isVerified: boolean
  /** A validator gave a verdict on it. */
  isChecked: boolean
  /** NaN once a route with no known price was used. */
  costUsd: number
  tokens: number
  latencyMs: number
}

type Spend = Pick<Trial, 'startedAt' | 'costUsd' | 'tokens'>

const spendOf = ({ startedAt, costUsd = Number.NaN, usageIn, usageOut }: RunRecord): Spend => ({
  startedAt,
  costUsd,
  tokens: usageIn + usageOut,
})

function charge(trial: Trial, { costUsd, tokens }: Spend): void {
  trial.costUsd += costUsd
  trial.tokens += tokens
}

/** A trial ends as its last turn does. A PASS from an earlier turn stands, unless a later one fails. */
function addTurn(trial: Trial, run: RunRecord): void {
  charge(trial, spendOf(run))
  trial.latencyMs += run.latencyMs
  trial.success = run.success
  trial.isVerified = run.success && (run.evidenceBacked || trial.isVerified)
  trial.isChecked ||= run.evidenceBacked || (run.failureClass === 'VERIFICATION' && run.qualityScore === 0)
}

const NO_TURNS = { success: false, isVerified: false, isChecked: false, costUsd: 0, tokens: 0, latencyMs: 0 }

function readTrials(files: string[], groupOf: (run: RunRecord) => string): { trials: Trial[]; damaged: number } {
  const bySession = new Map<string, Trial[]>()
  const children: [root: string, spend: Spend][] = []

  function add(run: RunRecord): void {
    if (run.rootSessionId) {
      children.push([run.rootSessionId, spendOf(run)])
      return
    }
    const trials = getOrSet(bySession, run.sessionId, () => [])
    const continued = run.continuation ? trials.at(-1) : undefined
    const trial = continued ?? { group: groupOf(run), startedAt: run.startedAt, ...NO_TURNS }
    if (!continued) trials.push(trial)
    addTurn(trial, run)
  }

  const damaged = files.reduce((count, file) => count + readRuns(file, add).damaged, 0)
  // A child's record may come before or after that of the turn that started it.
  for (const [root, spend] of children) {
    const trials = bySession.get(root) ?? []
    const trial = trials.findLast(({ startedAt }) => startedAt <= spend.startedAt) ?? trials[0]
    if (trial) charge(trial, spend)
  }
  return { trials: [...bySession.values()].flat(), damaged }
}

function scoreTrials(name: string, source: string, trials: Trial[]): Score {
  const sum = (key: Exclude<keyof Trial, 'group'>) => trials.reduce((total, trial) => total + Number(trial[key]), 0)
  const [successes, verified, costUsd] = [sum('success'), sum('isVerified'), sum('costUsd')]
  const failures = trials.length - successes
  // A success that nothing checked says only that the model stopped.
  const hasQuality = verified + failures > 0 && sum('isChecked') > 0
  return scoreOf({
    name,
    source,
    trials: trials.length,
    tokens: sum('tokens'),
    latencyMs: sum('latencyMs'),
    successRate: successes / trials.length,
    measures: { 'task success': hasQuality ? { total: verified, trials: verified + failures } : null },
    verifiedRate: divide(verified, successes),
    costUsd: Number.isNaN(costUsd) ? null : costUsd,
  })
}

/** Scores the benchmark plugin's records, by the name that `groupOf` gives. */
export function scoreOwnRuns(source: string, files: string[], groupOf: (run: RunRecord) => string = routeName): Scored {
  const { trials, damaged } = readTrials(files, groupOf)
  const groups = new Map<string, Trial[]>()
  for (const trial of trials) getOrSet(groups, trial.group, () => []).push(trial)
  return { scores: [...groups].map(([name, group]) => scoreTrials(name, source, group)), damaged }
}
