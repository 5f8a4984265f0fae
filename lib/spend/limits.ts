import { formatCount, formatUsd } from '../text.ts'
import { isFree } from '../vocabulary.ts'
import type { Caps } from './grants.ts'
import type { Spend } from './ledger.ts'
import type { Pricing } from './prices.ts'

export const STORM_RULE = 'budget.toolStorm.maxCalls'

/** The policy's `budget` section. */
export interface Budget extends Caps {
  sessionUsd?: number | undefined
  sessionTokens?: number | undefined
  maxStepsPerTurn: number
  toolStorm: { windowMs: number; maxCalls: number }
  mode: 'enforce' | 'monitor'
}

interface SpendSettings {
  allowPaid: boolean
  allowTrial: boolean
  budget: Budget
}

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

export interface UsageSoFar {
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

export const budgetLimits = (budget: Budget, activity: UsageSoFar): Limit[] => [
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

export interface RouteFacts extends UsageSoFar {
  pricing: Pricing
  grant: Caps | undefined
  /** What this route has used today. */
  routeToday: Spend
  /** Why spend cannot be recorded, while it cannot. */
  ledgerFault: string | undefined
}

export type RouteRefusal =
  | { rule: 'route_cost_denied' | 'grant_needs_token_cap' }
  | { rule: 'spend_unrecorded' | 'policy_error'; fault: string }
  | { rule: string; limit: Limit }

export interface RouteRuling {
  /** The rule that refused the request, or else the one that admitted it. */
  rule: string
  refusal?: RouteRefusal
  limits: Limit[]
}

/** The rule that lets a route be called at all, if any does. */
export function permissionFor(
  { costClass, price }: Pricing,
  grant: Caps | undefined,
  config: SpendSettings,
): string | undefined {
  if (isFree(costClass)) return 'route_free'
  if (grant && (price || grant.dailyTokens !== undefined)) return 'route_granted'
  if (costClass === 'PAID' && config.allowPaid) return 'allowPaid'
  if (costClass === 'TRIAL' && config.allowTrial) return 'allowTrial'
  return undefined
}

export const isEnforced = (limit: Limit, config: SpendSettings): boolean =>
  config.budget.mode === 'enforce' || isGrantLimit(limit)

export function admit(facts: RouteFacts, config: SpendSettings): RouteRuling {
  const refuse = (refusal: RouteRefusal, limits: Limit[] = []) => ({ rule: refusal.rule, refusal, limits })
  const { pricing, grant, ledgerFault } = facts
  const rule = permissionFor(pricing, grant, config)
  if (!rule) return refuse({ rule: grant ? 'grant_needs_token_cap' : 'route_cost_denied' })

  const free = isFree(pricing.costClass)
  if (!free && ledgerFault) return refuse({ rule: 'spend_unrecorded', fault: ledgerFault })

  // Running out of money is no reason to stop a route that costs none.
  const limits = [...grantLimits(grant ?? {}, facts.routeToday), ...budgetLimits(config.budget, facts)].filter(
    ({ unit }) => !free || unit !== 'usd',
  )
  const reached = limits.find((limit) => isReached(limit) && isEnforced(limit, config))
  return reached ? refuse({ rule: reached.rule, limit: reached }, limits) : { rule, limits }
}
