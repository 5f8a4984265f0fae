import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution, ToolResult } from '../../lib/dsh/tool-pipeline.ts'
import { failureOf } from '../../lib/dsh/tool-results.ts'

export interface ToolRun {
  execution: ToolExecution
  result: ToolResult
  /** The model writes the name, so one that no tool has counts as content and is not kept. */
  tool: string
  /** Absent for a call that was stopped before it ran. */
  latencyMs: number | undefined
  errorClass: string | undefined
}

/** Reports every tool call once it has its final result. The time leaves out any wait for approval. */
export function watchToolRuns(ctx: Context, report: (run: ToolRun) => void): void {
  const starts = new Map<symbol, number>()
  const start = (execution: ToolExecution, next: () => Promise<ToolResult>) => {
    starts.set(execution.token, performance.now())
    return next()
  }
  ctx.on('tools/execute', start, { prepend: true })
  ctx.on('tools/result', (execution, result) => {
    const startedAt = starts.get(execution.token)
    starts.delete(execution.token)
    const latencyMs = startedAt === undefined ? undefined : performance.now() - startedAt
    const errorClass = failureOf(execution, result)
    report({
      execution,
      result,
      tool: errorClass === 'UNKNOWN_TOOL' ? '(unknown)' : execution.name,
      latencyMs,
      errorClass,
    })
  })
}
