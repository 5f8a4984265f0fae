import { formatCount, formatUsd } from '../../../lib/figures.ts'
import type { CostConfig } from './config.ts'
import type { Caps } from './grants.ts'
import type { Spend } from './ledger.ts'

export const STORM_RULE = 'budget.toolStorm.maxCalls'

export type Unit = 'usd' | 'tokens' | 'steps' | 'calls'

/** A limit that is set, and how much of it is used. */
export interface Limit {
  /** `grant.dailyUsd`, or the path of the setting, such as `budget.dailyTokens`. */
  rule: string
  unit: Unit
  /** What it is counted over, which is also when it starts again. */
  period: 'day' | 'session' | 'turn' | 'window'
  used: number
  cap: number
}

export interface Activity {
  today: Spend
  /** A function, because adding up a session is work that only a session limit needs. */
  session?: (() => Spend) | undefined
  steps?: number | undefined
  recentToolCalls?: number | undefined
}

function limit(
  rule: string,
  unit: Unit,
  period: Limit['period'],
  cap: number | undefined,
  used: () => number | undefined,
): Limit[] {
  const amount = cap === undefined ? undefined : used()
  return cap === undefined || amount === undefined ? [] : [{ rule, unit, period, cap, used: amount }]
}

export const grantLimits = (caps: Caps, spent: Spend): Limit[] => [
  ...limit('grant.dailyUsd', 'usd', 'day', caps.dailyUsd, () => spent.usd),
  ...limit('grant.dailyTokens', 'tokens', 'day', caps.dailyTokens, () => spent.tokens),
]

export const budgetLimits = (budget: CostConfig['budget'], activity: Activity): Limit[] => [
  ...limit('budget.dailyUsd', 'usd', 'day', budget.dailyUsd, () => activity.today.usd),
  ...limit('budget.dailyTokens', 'tokens', 'day', budget.dailyTokens, () => activity.today.tokens),
  ...limit('budget.sessionUsd', 'usd', 'session', budget.sessionUsd, () => activity.session?.().usd),
  ...limit('budget.sessionTokens', 'tokens', 'session', budget.sessionTokens, () => activity.session?.().tokens),
  ...limit('budget.maxStepsPerTurn', 'steps', 'turn', budget.maxStepsPerTurn, () => activity.steps),
  ...limit(STORM_RULE, 'calls', 'window', budget.toolStorm.maxCalls || undefined, () => activity.recentToolCalls),
]

/** Tool calls are counted as they are tried, so making exactly the allowed number is fine. */
export const isReached = ({ unit, used, cap }: Limit): boolean => (unit === 'calls' ? used > cap : used >= cap)

export const isGrantLimit = ({ rule }: Limit): boolean => rule.startsWith('grant.')

export const formatAmount = (unit: Unit, amount: number): string =>
  unit === 'usd' ? formatUsd(amount) : formatCount(amount)

export const describeLimit = ({ unit, used, cap }: Limit): string =>
  `${formatAmount(unit, used)} of ${formatAmount(unit, cap)}${unit === 'usd' ? '' : ` ${unit}`}`
