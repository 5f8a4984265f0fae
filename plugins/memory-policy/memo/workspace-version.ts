import type { Context } from '@deepseek-ai/cordis'
import { type Session, workspaceOf } from '../../../lib/dsh/session.ts'
import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { outlivesCall } from '../../../lib/dsh/tool-results.ts'

/**
 * Numbers the spells in which nothing can have changed. A command may write anywhere,
 * so one in any session ends the spell for all.
 */
export class WorkspaceVersion {
  #spell = 0
  #running = 0
  /** Children in other processes, whose calls we do not see. */
  readonly #outsiders = new Set<string>()
  readonly #withBackgroundJobs = new Set<Session>()

  constructor(ctx: Context) {
    ctx.on('session/disposed', (session) => this.#withBackgroundJobs.delete(session))
    ctx.on('subagent/start', ({ id, local }) => {
      if (!local) this.#outsiders.add(id)
    })
    ctx.on('subagent/end', ({ id }) => {
      if (this.#outsiders.delete(id)) this.#spell++
    })
    ctx.on('session/event', (_session, { type }) => {
      // Whoever speaks, between turns or during one, may have edited anything.
      if (type === 'user/message') this.#spell++
    })
  }

  /** Undefined while something may be changing the workspace. */
  current(workspace: string): number | undefined {
    const hasJobs = [...this.#withBackgroundJobs].some((session) => workspaceOf(session) === workspace)
    return this.#running > 0 || this.#outsiders.size > 0 || hasJobs ? undefined : this.#spell
  }

  async disturbedBy(execution: ToolExecution, run: () => Promise<ToolResult>): Promise<ToolResult> {
    this.#running++
    try {
      const result = await run()
      if (execution.agent && outlivesCall(execution, result)) this.#withBackgroundJobs.add(execution.agent.session)
      return result
    } finally {
      this.#running--
      this.#spell++
    }
  }
}
