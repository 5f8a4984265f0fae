import type { Context, Events } from '@deepseek-ai/cordis'

type Stage = 'tools/pre-execute' | 'tools/execute' | 'tools/post-execute' | 'tools/result'

/** As `ctx.on`, without dsh's check of which agents a listener is for. Ours are for all, and it costs more than they do. */
export function onEveryCall<Name extends Stage>(
  ctx: Context,
  stage: Name,
  listener: Events[Name],
  { prepend = false } = {},
): void {
  ctx.on(stage, listener, { prepend, global: true })
}
