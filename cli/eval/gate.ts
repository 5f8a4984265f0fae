import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import type { Finding } from '../terminal/findings.ts'
import type { Score } from './score.ts'

/** Absorbs floating-point error, so that a change of exactly the limit passes. */
const TOLERANCE = 1e-9

type Judgement = { passed: boolean; detail: string } | { missing: string }

type Criterion = (limit: number, candidate: Score, base: Score) => Judgement

function qualityDrop(maxPct: number, candidate: Score, base: Score): Judgement {
  if (base.quality === null || candidate.quality === null)
    return { missing: `quality for the ${base.quality === null ? 'base' : 'candidate'}` }
  if (base.qualityBasis !== candidate.qualityBasis)
    return { missing: `common measure of quality (${base.qualityBasis} against ${candidate.qualityBasis})` }
  return {
    passed: candidate.quality >= base.quality * (1 - maxPct / 100) - TOLERANCE,
    detail: `${base.qualityBasis} went from ${formatPercent(base.quality)} to ${formatPercent(candidate.quality)}; it may drop by ${maxPct}% of itself`,
  }
}

const rise =
  (key: 'costPerSuccessUsd' | 'tokensPerSuccess', label: string, format: (value: number) => string): Criterion =>
  (maxPct, candidate, base) => {
    const [before, after] = [base[key], candidate[key]]
    if (after === null) return { missing: `${label} for the candidate` }
    if (base.successRate === 0) return { passed: true, detail: `${label} is ${format(after)}; the base had no success` }
    if (before === null) return { missing: `${label} for the base` }
    return {
      passed: after <= before * (1 + maxPct / 100 + TOLERANCE),
      detail: `${label} went from ${format(before)} to ${format(after)}; it may rise by ${maxPct}%`,
    }
  }

const bound =
  (
    key: 'successRate' | 'costUsd' | 'costPerSuccessUsd',
    label: string,
    format: (value: number) => string,
    side: 'least' | 'most',
  ): Criterion =>
  (limit, { [key]: value }) =>
    value === null
      ? { missing: `${label} for the candidate` }
      : {
          passed: side === 'most' ? value <= limit + TOLERANCE : value >= limit - TOLERANCE,
          detail: `${label} is ${format(value)}; it must be at ${side} ${format(limit)}`,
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
    if (limit === undefined) return []
    const { id, judge } = criterion
    const judgement = judge(limit, candidate, base)
    if ('passed' in judgement) return [{ id, status: judgement.passed ? 'pass' : 'fail', detail: judgement.detail }]
    const fix =
      'Missing data never passes. Grade every trial and record its cost and tokens; a run with no success has no cost per success.'
    return [{ id, status: 'fail', detail: `there is no ${judgement.missing}`, fix }]
  })
}
