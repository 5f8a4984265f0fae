import type { Context } from '@deepseek-ai/cordis'
import { costOf, pricingOf } from '../../../lib/spend/prices.ts'
import type { PolicyConfig } from '../config.ts'
import type { Accounts } from './accounts.ts'
import type { CostApi } from './api.ts'
import { gateModelRequests } from './model-gate.ts'
import { gateToolSpend } from './tool-gate.ts'

export function governCost(ctx: Context, config: PolicyConfig, accounts: Accounts): CostApi {
  const api: CostApi = {
    evaluateRoute: (route, sessionId) =>
      accounts.evaluate(route, { session: sessionId === undefined ? undefined : ctx.get('sessions')?.get(sessionId) }),
    costOf: (route, usage, time = Date.now()) => costOf(pricingOf(route, config.routes), usage, time),
  }
  gateModelRequests(ctx, accounts, api.costOf)
  gateToolSpend(ctx, accounts, config)
  return api
}
