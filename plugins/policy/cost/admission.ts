import { isFree } from '../../../lib/vocabulary.ts'
import type { CostConfig } from './config.ts'
import type { Caps } from './grants.ts'
import type { Spend } from './ledger.ts'
import { type Activity, budgetLimits, grantLimits, isGrantLimit, isReached, type Limit } from './limits.ts'
import type { Pricing } from './prices.ts'

export interface RouteFacts extends Activity {
  pricing: Pricing
  grant: Caps | undefined
  /** What this route has used today. */
  routeToday: Spend
  /** Why spend cannot be recorded, while it cannot. */
  ledgerFault: string | undefined
}

export type Refusal =
  | { rule: 'route_cost_denied' | 'grant_needs_token_cap' }
  | { rule: 'spend_unrecorded' | 'policy_error'; fault: string }
  | { rule: string; limit: Limit }

export interface Ruling {
  /** The rule that refused the request, or else the one that admitted it. */
  rule: string
  refusal?: Refusal
  limits: Limit[]
}

/** The rule that lets a route be called at all, if any does. */
export function permissionFor(
  { costClass, price }: Pricing,
  grant: Caps | undefined,
  config: CostConfig,
): string | undefined {
  if (isFree(costClass)) return 'route_free'
  if (grant && (price || grant.dailyTokens !== undefined)) return 'route_granted'
  if (costClass === 'PAID' && config.allowPaid) return 'allowPaid'
  if (costClass === 'TRIAL' && config.allowTrial) return 'allowTrial'
  return undefined
}

export const isEnforced = (limit: Limit, config: CostConfig): boolean =>
  config.budget.mode === 'enforce' || isGrantLimit(limit)

export function admit(facts: RouteFacts, config: CostConfig): Ruling {
  const refuse = (refusal: Refusal, limits: Limit[] = []) => ({ rule: refusal.rule, refusal, limits })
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
