import { formatCount, formatUsd } from '../text.ts'
import { isFree } from '../vocabulary.ts'
import { type Caps, readGrants } from './grants.ts'
import { Ledger, NO_SPEND, type Spend } from './ledger.ts'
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

type Unit = 'usd' | 'tokens' | 'steps' | 'calls'

/** A limit that is set, and how much of it is used. */
export interface Limit {
  /** `grant.dailyUsd`, or the path of the setting, such as `budget.dailyTokens`. */
  rule: string
  /** The route of a grant. Absent for a budget, which covers all routes. */
  route: string | undefined
  unit: Unit
  /** What it is counted over, which is also when it starts again. */
  period: 'day' | 'session' | 'turn' | 'window'
  used: number
  cap: number
}

/** What has been used so far. A limit on something that is left out here is left out too. */
export interface UsageSoFar {
  today: Spend
  /** A function, because adding up a session is work that only a session limit needs. */
  session?: (() => Spend) | undefined
  steps?: number | undefined
  recentToolCalls?: number | undefined
}

export interface GrantInUse extends Caps {
  route: string
  /** What the route has used. */
  today: Spend
}

/** Every limit that grants and budgets set, with how much of it is used. */
export function limitsInForce(grants: readonly GrantInUse[], budgets: readonly Budget[], usage: UsageSoFar): Limit[] {
  const limits: Limit[] = []
  function add(rule: string, unit: Unit, period: Limit['period'], cap?: number, used?: number, route?: string): void {
    if (cap === undefined || used === undefined) return
    // Profiles that set the same budget share one limit.
    const isKnown = limits.some((limit) => limit.rule === rule && limit.cap === cap && limit.route === route)
    if (!isKnown) limits.push({ rule, route, unit, period, cap, used })
  }
  for (const { route, dailyUsd, dailyTokens, today } of grants) {
    add('grant.dailyUsd', 'usd', 'day', dailyUsd, today.usd, route)
    add('grant.dailyTokens', 'tokens', 'day', dailyTokens, today.tokens, route)
  }
  for (const budget of budgets) {
    const hasSessionLimit = (budget.sessionUsd ?? budget.sessionTokens) !== undefined
    const session = hasSessionLimit ? usage.session?.() : undefined
    add('budget.dailyUsd', 'usd', 'day', budget.dailyUsd, usage.today.usd)
    add('budget.dailyTokens', 'tokens', 'day', budget.dailyTokens, usage.today.tokens)
    add('budget.sessionUsd', 'usd', 'session', budget.sessionUsd, session?.usd)
    add('budget.sessionTokens', 'tokens', 'session', budget.sessionTokens, session?.tokens)
    add('budget.maxStepsPerTurn', 'steps', 'turn', budget.maxStepsPerTurn, usage.steps)
    add(STORM_RULE, 'calls', 'window', budget.toolStorm.maxCalls || undefined, usage.recentToolCalls)
  }
  return limits
}

/** A home's grants and spend, as its files have them now. */
export function readSpending(stateDir: string, ledger = new Ledger(stateDir)): { grants: GrantInUse[]; today: Spend } {
  const { total, byRoute } = ledger.today(Date.now())
  const grants = [...readGrants(stateDir)].map(([route, caps]) => ({
    route,
    ...caps,
    today: byRoute.get(route) ?? NO_SPEND,
  }))
  return { grants, today: total }
}

/** Tool calls are counted as they are tried, so making exactly the allowed number is fine. */
export const isReached = ({ unit, used, cap }: Limit): boolean => (unit === 'calls' ? used > cap : used >= cap)

export const formatAmount = (unit: Unit, amount: number): string =>
  unit === 'usd' ? formatUsd(amount) : formatCount(amount)

export const describeLimit = ({ unit, used, cap }: Limit): string =>
  `${formatAmount(unit, used)} of ${formatAmount(unit, cap)}${unit === 'usd' ? '' : ` ${unit}`}`

interface RouteFacts extends UsageSoFar {
  pricing: Pricing
  grant: GrantInUse | undefined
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
  config.budget.mode === 'enforce' || limit.route !== undefined

export function admit(facts: RouteFacts, config: SpendSettings): RouteRuling {
  const refuse = (refusal: RouteRefusal, limits: Limit[] = []) => ({ rule: refusal.rule, refusal, limits })
  const { pricing, grant, ledgerFault } = facts
  const rule = permissionFor(pricing, grant, config)
  if (!rule) return refuse({ rule: grant ? 'grant_needs_token_cap' : 'route_cost_denied' })

  const free = isFree(pricing.costClass)
  if (!free && ledgerFault) return refuse({ rule: 'spend_unrecorded', fault: ledgerFault })

  // Running out of money is no reason to stop a route that costs none.
  const limits = limitsInForce(grant ? [grant] : [], [config.budget], facts).filter(
    ({ unit }) => !free || unit !== 'usd',
  )
  const reached = limits.find((limit) => isReached(limit) && isEnforced(limit, config))
  return reached ? refuse({ rule: reached.rule, limit: reached }, limits) : { rule, limits }
}
