import type { Context } from '@deepseek-ai/cordis'
import { Config, type RouterConfig } from './config.ts'

export const name = Config.row
export const inject = ['llm', 'supremePolicy']
export { Config }

export async function apply(ctx: Context, config: RouterConfig): Promise<void> {
  if (config.candidates.length > 0 || config.effortPacing.enabled) {
    const { routeRequests } = await import('./requests.ts')
    routeRequests(ctx, config)
  }
  ctx.provide('supremeRouter', { config })
}
