import type { Context } from '@deepseek-ai/cordis'
import { Config, type MemoryPolicyConfig } from './config.ts'
import { memoizeTools } from './memo.ts'

export const name = Config.row
export const inject = ['tools']
export { Config }

export async function apply(ctx: Context, config: MemoryPolicyConfig): Promise<void> {
  if (config.toolMemo.enabled) memoizeTools(ctx, config.toolMemo)
  if (config.ledgerEnabled || config.projectKnowledge.length > 0) {
    const { startNotes } = await import('./notes/index.ts')
    startNotes(ctx, config)
  }
  ctx.provide('supremeMemoryPolicy', { config })
}
