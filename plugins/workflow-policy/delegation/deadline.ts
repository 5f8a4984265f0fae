import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'

/** Runs a call under a signal that also aborts after `ms`. If it does, the call fails in the words of `overdue`. */
export async function withDeadline(
  call: ToolExecution,
  run: () => Promise<ToolResult>,
  ms: number,
  overdue: () => string,
): Promise<ToolResult> {
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), ms)
  const { signal } = call
  call.signal = AbortSignal.any([signal, deadline.signal])
  try {
    const result = await run()
    if (!deadline.signal.aborted) return result
    const message = overdue()
    return { isError: true, error: { message }, content: [{ type: 'text', text: `Error: ${message}` }] }
  } finally {
    clearTimeout(timer)
    call.signal = signal
  }
}
