import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import { type Answer, type Finding, fail, pass } from '../terminal/findings.ts'
import type { Score } from './score.ts'

/** Absorbs floating-point error, so that a change of exactly the limit passes. */
const TOLERANCE = 1e-9

type Criterion = (limit: number, candidate: Score, base: Score) => Answer

const MISSING_DATA =
  'Missing data never passes. Grade every trial and record its cost and tokens; a run with no success has no cost per success.'

const missing = (detail: string) => fail(detail, MISSING_DATA)
const passIf = (isMet: boolean, detail: string) => (isMet ? pass(detail) : fail(detail))

function qualityDrop(maxPct: number, candidate: Score, base: Score): Answer {
  if (base.quality === null) return missing('there is no quality for the base')
  if (candidate.quality === null) return missing('there is no quality for the candidate')
  if (base.qualityBasis !== candidate.qualityBasis)
    return missing(`there is no common measure of quality (${base.qualityBasis} against ${candidate.qualityBasis})`)
  return passIf(
    candidate.quality >= base.quality * (1 - maxPct / 100) - TOLERANCE,
    `${base.qualityBasis} went from ${formatPercent(base.quality)} to ${formatPercent(candidate.quality)}; it may drop by ${maxPct}% of itself`,
  )
}

const rise =
  (key: 'costPerSuccessUsd' | 'tokensPerSuccess', label: string, format: (value: number) => string): Criterion =>
  (maxPct, candidate, base) => {
    const [before, after] = [base[key], candidate[key]]
    if (after === null) return missing(`there is no ${label} for the candidate`)
    if (base.successRate === 0) return pass(`${label} is ${format(after)}; the base had no success`)
    if (before === null) return missing(`there is no ${label} for the base`)
    const isMet = after <= before * (1 + maxPct / 100 + TOLERANCE)
    return passIf(isMet, `${label} went from ${format(before)} to ${format(after)}; it may rise by ${maxPct}%`)
  }

const bound =
  (
    key: 'successRate' | 'costUsd' | 'costPerSuccessUsd',
    label: string,
    format: (value: number) => string,
    side: 'least' | 'most',
  ): Criterion =>
  (limit, { [key]: value }) => {
    if (value === null) return missing(`there is no ${label} for the candidate`)
    const isMet = side === 'most' ? value <= limit + TOLERANCE : value >= limit - TOLERANCE
    return passIf(isMet, `${label} is ${format(value)}; it must be at ${side} ${format(limit)}`)
  }

/** Each criterion under its flag. One with no default applies only when its flag is given. */
export const CRITERIA = {
  'max-quality-drop-pct': { id: 'quality', fallback: 10, judge: qualityDrop },
  'max-cost-increase-pct': {
    id: 'cost',
    fallback: 20,
    judge: rise('costPerSuccessUsd', 'cost per success', formatUsd),
  },
  'max-tokens-increase-pct': {
    id: 'tokens',
    fallback: 25,
    judge: rise('tokensPerSuccess', 'tokens per success', formatCount),
  },
  'min-task-success-rate': { id: 'success-rate', judge: bound('successRate', 'task success', formatPercent, 'least') },
  'max-cost-usd': { id: 'cost-budget', judge: bound('costUsd', 'total cost', formatUsd, 'most') },
  'max-cost-per-success-usd': {
    id: 'cost-per-success-budget',
    judge: bound('costPerSuccessUsd', 'cost per success', formatUsd, 'most'),
  },
} satisfies Record<string, { id: string; fallback?: number; judge: Criterion }>

export type GateFlag = keyof typeof CRITERIA

export function gate(base: Score, candidate: Score, limits: Partial<Record<GateFlag, number>>): Finding[] {
  return Object.entries(CRITERIA).flatMap(([flag, criterion]): Finding[] => {
    const limit = limits[flag as GateFlag] ?? ('fallback' in criterion ? criterion.fallback : undefined)
    return limit === undefined ? [] : [{ id: criterion.id, ...criterion.judge(limit, candidate, base) }]
  })
}
