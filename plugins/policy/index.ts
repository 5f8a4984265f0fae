import type { Context } from '@deepseek-ai/cordis'
import { Config, type PolicyConfig } from './config.ts'
import { openAccounts } from './cost/accounts.ts'
import { governCost } from './cost/index.ts'
import { offerSlashCommand } from './operator/index.ts'
import { requireRows } from './required-rows.ts'
import { governTools } from './tools/index.ts'

export const name = Config.row
export const inject = ['llm', 'tools']
export { Config }

export async function apply(ctx: Context, config: PolicyConfig): Promise<void> {
  const jev = config.secondOpinion.enabled ? await import('./second-opinion/index.ts') : undefined
  const accounts = openAccounts(ctx, config)
  const cost = governCost(ctx, config, accounts)
  const tools = governTools(ctx, config, jev?.secondOpinion(ctx, config))
  offerSlashCommand(ctx, config, accounts)
  requireRows(ctx)
  // Last, because the agent loop starts as soon as this service exists.
  ctx.provide('supremePolicy', { config, ...cost, ...tools })
}
