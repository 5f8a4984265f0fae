import type { Context } from '@deepseek-ai/cordis'
import { memoryIn } from '../../lib/repository/effective.ts'
import { Config, type MemoryPolicyConfig } from './config.ts'
import { memoizeTools } from './memo.ts'
import type { Injector } from './notes/index.ts'

export const name = Config.row
export const inject = ['tools']
export { Config }

export async function apply(ctx: Context, config: MemoryPolicyConfig): Promise<void> {
  if (config.toolMemo.enabled) memoizeTools(ctx, config.toolMemo)

  // Nothing more is loaded until there are notes, or the profile or a session's project has knowledge.
  let started: Promise<Injector> | undefined
  function notes(): Promise<Injector> {
    started ??= import('./notes/index.ts').then(({ startNotes }) => startNotes(ctx, config))
    return started
  }
  if (config.ledgerEnabled) await notes()
  ctx.on(
    'agent/pre-step',
    async ({ agent: { session } }, next) => {
      const decision = await next()
      const { projectKnowledge } = memoryIn(config, ctx.get('supremePolicy')?.repositoryOf(session))
      const hasAny = config.registerPromptSection && (config.ledgerEnabled || projectKnowledge.length > 0)
      if (decision.kind === 'reject' || !hasAny) return decision
      return { ...decision, messages: (await notes())(session, decision.messages) }
    },
    // Outermost, to see what a compaction in this very step has left.
    { prepend: true },
  )
  ctx.provide('supremeMemoryPolicy', { config })
}
