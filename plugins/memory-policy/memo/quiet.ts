import type { Context } from '@deepseek-ai/cordis'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import { outlivesCall } from '../../../lib/dsh/tool-effects.ts'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'

/**
 * Numbers the spells in which nothing can have changed. A command may write anywhere,
 * so one in any session ends the spell for all.
 */
export class QuietSpells {
  #spell = 0
  #running = 0
  readonly #withBackgroundJobs = new Set<Session>()

  constructor(ctx: Context) {
    ctx.on('session/disposed', (session) => this.#withBackgroundJobs.delete(session))
    ctx.on('session/event', (_session, { type }) => {
      // Whoever speaks, between turns or during one, may have edited anything.
      if (type === 'user/message') this.#spell++
    })
  }

  /** Undefined while something may be changing the workspace. */
  current(workspace: string): number | undefined {
    const hasJobs = [...this.#withBackgroundJobs].some((session) => workspaceOf(session) === workspace)
    return this.#running > 0 || hasJobs ? undefined : this.#spell
  }

  async disturbedBy<Result>(execution: ToolExecution, run: () => Promise<Result>): Promise<Result> {
    if (execution.agent && outlivesCall(execution)) this.#withBackgroundJobs.add(execution.agent.session)
    this.#running++
    try {
      return await run()
    } finally {
      this.#running--
      this.#spell++
    }
  }
}
