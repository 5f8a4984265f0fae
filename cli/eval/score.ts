/** The measures of quality. The first that the data gives is used. */
const BASES = ['task success', 'judge score', 'tool accuracy'] as const

/** What a set of trials came to. `null` is a figure that the data does not give. */
export interface Score {
  name: string
  source: string
  trials: number
  /** From 0 to 1, over the trials that something checked or that failed. */
  quality: number | null
  qualityBasis: (typeof BASES)[number] | null
  /** The number of those trials. */
  checkedTrials: number
  /** In our own records, a completed turn that nothing checked is a success too. */
  successRate: number | null
  /** The share of successes with a verifier PASS behind them; our own records only. */
  verifiedRate: number | null
  costUsd: number | null
  costPerSuccessUsd: number | null
  tokensPerSuccess: number | null
  costPerTrialUsd: number | null
  tokensPerTrial: number | null
  meanLatencyMs: number | null
}

type Figure = number | null

/** The sum of the marks, each from 0 to 1, of so many trials. */
export interface Measure {
  total: number
  trials: number
}

interface Totals extends Pick<Score, 'name' | 'source' | 'trials' | 'successRate' | 'costUsd'> {
  tokens: Figure
  latencyMs: Figure
  measures?: Partial<Record<(typeof BASES)[number], Measure | null>>
  verifiedRate?: Figure
}

export const divide = (total: Figure, count: Figure): Figure => (total === null || !count ? null : total / count)

export function scoreOf({ tokens, latencyMs, measures = {}, verifiedRate = null, ...totals }: Totals): Score {
  const { successRate, trials, costUsd } = totals
  const qualityBasis = BASES.find((basis) => measures[basis]) ?? null
  const measure = qualityBasis && measures[qualityBasis]
  const successes = successRate === null ? null : successRate * trials
  return {
    ...totals,
    quality: measure ? measure.total / measure.trials : null,
    qualityBasis,
    checkedTrials: Math.min(measure?.trials ?? 0, trials),
    verifiedRate,
    costPerSuccessUsd: divide(costUsd, successes),
    tokensPerSuccess: divide(tokens, successes),
    costPerTrialUsd: divide(costUsd, trials),
    tokensPerTrial: divide(tokens, trials),
    meanLatencyMs: divide(latencyMs, trials),
  }
}

/** Best quality first or, where nothing was checked, most turns completed; then the lowest cost per success. What is unknown ranks last. */
export const rank = (scores: readonly Score[]): Score[] =>
  scores.toSorted(
    (a, b) =>
      (b.quality ?? -1) - (a.quality ?? -1) ||
      (a.quality === null ? (b.successRate ?? -1) - (a.successRate ?? -1) : 0) ||
      (a.costPerSuccessUsd ?? Number.MAX_VALUE) - (b.costPerSuccessUsd ?? Number.MAX_VALUE),
  )
