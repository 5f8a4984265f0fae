import type { Route, Usage } from '../../../lib/dsh/model.ts'
import type { CostClass } from '../../../lib/vocabulary.ts'
import type { Price } from './config.ts'

export interface Admission {
  admitted: boolean
  costClass: CostClass
  price: Price | undefined
  rule: string
  /** Why, and for a refusal the next step. */
  reason: string
}

export interface CostApi {
  /** Would a request on this route be let through now? Sends nothing and records nothing. */
  evaluateRoute(route: Route, sessionId?: string): Admission
  /** In US dollars; undefined where the route has no known price. */
  costOf(route: Route, usage: Usage, time?: number): number | undefined
}
