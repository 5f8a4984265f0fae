import { supremeDir } from '../../lib/store/locations.ts'
import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { type Answer, fail, hasFailure, pass, renderFindings } from '../terminal/findings.ts'
import { type Score, scoreOf } from './score.ts'
import { scoreSource } from './sources.ts'

/** Absorbs floating-point error, so that a change of exactly the limit passes. */
const TOLERANCE = 1e-9

type Criterion = (limit: number, candidate: Score, base: Score) => Answer

const MISSING_DATA =
  'Missing data never passes. Grade every trial and record its cost and tokens; a run with no success has no cost per success.'

const missing = (detail: string) => fail(detail, MISSING_DATA)
const passIf = (isMet: boolean, detail: string) => (isMet ? pass(detail) : fail(detail))

/** Where nothing checked the work, all that can be compared is how many turns completed. */
const qualityOf = ({ quality, qualityBasis, successRate }: Score) => ({
  value: quality ?? successRate,
  basis: qualityBasis ?? 'completion of unchecked turns',
})

function qualityDrop(maxPct: number, candidate: Score, base: Score): Answer {
  const [before, after] = [qualityOf(base), qualityOf(candidate)]
  if (before.value === null) return missing('there is no quality for the base')
  if (after.value === null) return missing('there is no quality for the candidate')
  if (before.basis !== after.basis)
    return missing(`there is no common measure of quality (${before.basis} against ${after.basis})`)
  return passIf(
    after.value >= before.value * (1 - maxPct / 100) - TOLERANCE,
    `${before.basis} went from ${formatPercent(before.value)} to ${formatPercent(after.value)}; it may drop by ${maxPct}% of itself`,
  )
}

const SPENDING = {
  cost: { success: 'costPerSuccessUsd', trial: 'costPerTrialUsd', format: formatUsd },
  tokens: { success: 'tokensPerSuccess', trial: 'tokensPerTrial', format: formatCount },
} as const

const rise =
  (kind: keyof typeof SPENDING): Criterion =>
  (maxPct, candidate, base) => {
    // A judge gives marks, and calls no trial a success.
    const unit = base.successRate === null && candidate.successRate === null ? 'trial' : 'success'
    const { [unit]: key, format } = SPENDING[kind]
    const label = `${kind} per ${unit}`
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
const CRITERIA = {
  'max-quality-drop-pct': { id: 'quality', fallback: 10, judge: qualityDrop },
  'max-cost-increase-pct': { id: 'cost', fallback: 20, judge: rise('cost') },
  'max-tokens-increase-pct': { id: 'tokens', fallback: 25, judge: rise('tokens') },
  'min-task-success-rate': { id: 'success-rate', judge: bound('successRate', 'task success', formatPercent, 'least') },
  'max-cost-usd': { id: 'cost-budget', judge: bound('costUsd', 'total cost', formatUsd, 'most') },
  'max-cost-per-success-usd': {
    id: 'cost-per-success-budget',
    judge: bound('costPerSuccessUsd', 'cost per success', formatUsd, 'most'),
  },
} satisfies Record<string, { id: string; fallback?: number; judge: Criterion }>

type GateFlag = keyof typeof CRITERIA

/** The limit that a flag gives, or else its default. */
function limitOf(flag: GateFlag, text: string | undefined): number | undefined {
  const criterion = CRITERIA[flag]
  if (text === undefined) return 'fallback' in criterion ? criterion.fallback : undefined
  const most = flag.endsWith('-rate') ? 1 : Infinity
  if (/^\d*\.?\d+$/.test(text) && Number(text) <= most) return Number(text)
  throw new Failure('usage', `--${flag} cannot be "${text}".`, 'Give a plain number; a rate runs from 0 to 1.')
}

/** The base or the candidate, as one score. */
function readSide(source: string, home: string) {
  const { scores, damaged } = scoreSource(source, supremeDir(home), true)
  const empty = { name: source, source, trials: 0, successRate: null, costUsd: null, tokens: null, latencyMs: null }
  const unread = fail(`${source} has lines that cannot be read: ${damaged}`, 'Repair or remove those lines.')
  return { score: scores[0] ?? scoreOf(empty), findings: damaged > 0 ? [{ id: 'records', ...unread }] : [] }
}

export function runGate(extra: string[], { flags, home, terminal }: Invocation<'eval'>): Outcome {
  if (!flags.base || !flags.candidate || extra.length > 0) {
    throw new Failure(
      'usage',
      '"eval gate" takes --base and --candidate.',
      'For example: eval gate --base main/run.json --candidate run.json',
    )
  }
  const criteria = (Object.keys(CRITERIA) as GateFlag[]).flatMap((flag) => {
    const limit = limitOf(flag, flags[flag])
    return limit === undefined ? [] : { ...CRITERIA[flag], limit }
  })
  const [base, candidate] = [readSide(flags.base, home), readSide(flags.candidate, home)]
  const judged = criteria.map(({ id, judge, limit }) => ({ id, ...judge(limit, candidate.score, base.score) }))
  const findings = [...base.findings, ...candidate.findings, ...judged]
  const failed = hasFailure(findings)
  return {
    exitCode: failed ? 1 : 0,
    findings,
    text: (shown) => `${renderFindings(shown, terminal)}\n\n${failed ? 'GATE FAILED' : 'GATE PASSED'}`,
    json: { base: base.score, candidate: candidate.score },
  }
}
