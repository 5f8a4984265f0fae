import type { Context } from '@deepseek-ai/cordis'
import { usageFields } from '../../lib/dsh/model.ts'
import { type Session, sessionById } from '../../lib/dsh/session.ts'
import type { ToolExecution, ToolResult } from '../../lib/dsh/tool-pipeline.ts'
import { failureOf } from '../../lib/dsh/tool-results.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import { type Audit, callFields, type ModelCall } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'

export interface ToolRun {
  execution: ToolExecution
  result: ToolResult
  /** The model writes the name, so the name of a tool that does not exist is content, and is not kept. */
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
  onEveryCall(ctx, 'tools/execute', start, { prepend: true })
  onEveryCall(ctx, 'tools/result', (execution, result) => {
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

const wholeMs = (ms: number | undefined) => (ms === undefined ? undefined : Math.round(ms))

export const modelCallEvent = ({ request, session, position, usage, failure, ...call }: ModelCall): AuditEvent => ({
  event: 'llm_request',
  sessionId: session?.id ?? request.sessionId,
  turn: position?.turn,
  step: position?.step,
  provider: request.provider,
  model: request.model,
  purpose: request.purpose,
  decision: 'allow',
  rule: call.rule,
  costClass: call.costClass,
  latencyMs: wholeMs(call.latencyMs),
  ttftMs: wholeMs(call.ttftMs),
  ...(usage && usageFields(usage)),
  costUsd: call.costUsd,
  errorClass: failure?.code,
})

export function toolRunEvent({ execution, tool, latencyMs, errorClass }: ToolRun): AuditEvent {
  const call = { event: 'tool_call', ...callFields(execution), tool }
  if (latencyMs === undefined) return { ...call, outcome: 'stopped' }
  return { ...call, outcome: errorClass ? 'failed' : 'ok', latencyMs: wholeMs(latencyMs), errorClass }
}

/** Sessions, turns, compactions and delegations. */
export function auditLifecycle(ctx: Context, record: Audit): void {
  const turnStarts = new WeakMap<Session, number>()
  const parentOf = (childId: string) => sessionById(ctx, childId)?.header.parentSession

  ctx.on('session/created', ({ id }) => record({ event: 'session_started', sessionId: id }))
  ctx.on('session/disposed', ({ id }) => record({ event: 'session_ended', sessionId: id }))
  ctx.on('session/event', (session, { type, data, time }) => {
    const sessionId = session.id
    if (type === 'turn/start') {
      turnStarts.set(session, time)
      record({ event: 'turn_start', sessionId, turn: data.turn })
    } else if (type === 'turn/end') {
      const { turn, reason } = data
      const latencyMs = Math.max(0, time - (turnStarts.get(session) ?? time))
      const errorClass = reason.kind === 'error' ? reason.error.code : undefined
      record({ event: 'turn_end', sessionId, turn, outcome: reason.kind, latencyMs, errorClass })
    } else if (type === 'compaction/start') record({ event: 'compaction_started', sessionId })
    else if (type === 'compaction/end') record({ event: 'compaction_ended', sessionId })
  })
  ctx.on('subagent/start', ({ id, provider }) =>
    record({ event: 'subagent_started', sessionId: parentOf(id), childSessionId: id, provider }),
  )
  ctx.on('subagent/end', ({ id, provider, stopReason }) =>
    record({ event: 'subagent_ended', sessionId: parentOf(id), childSessionId: id, provider, outcome: stopReason }),
  )
  ctx.on('workflow/start', ({ id }) => record({ event: 'workflow_started', detail: id }))
  ctx.on('workflow/end', ({ id }, { stopReason }) =>
    record({ event: 'workflow_ended', detail: id, outcome: stopReason }),
  )
}
