import type { Context } from '@deepseek-ai/cordis'
import { promptTokens } from '../../lib/dsh/model.ts'
import type { Session } from '../../lib/dsh/session.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import type { Audit } from '../shared/audit.ts'
import type { ModelCall } from '../shared/model-calls.ts'
import type { ToolRun } from './tool-runs.ts'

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
  usageIn: usage && promptTokens(usage),
  usageCached: usage && (usage.cacheReadTokens ?? 0),
  usageOut: usage?.outputTokens,
  costUsd: call.costUsd,
  errorClass: failure?.code,
})

export const toolRunEvent = ({ execution, tool, latencyMs, errorClass }: ToolRun): AuditEvent => ({
  event: 'tool_call',
  sessionId: execution.agent?.session.id,
  tool,
  callId: execution.callId,
  outcome: latencyMs === undefined ? 'stopped' : errorClass ? 'failed' : 'ok',
  latencyMs: wholeMs(latencyMs),
  errorClass: latencyMs === undefined ? undefined : errorClass,
})

/** Sessions, turns, compactions and delegations. */
export function auditLifecycle(ctx: Context, record: Audit): void {
  const turnStarts = new WeakMap<Session, number>()
  const parentOf = (childId: string) => ctx.get('sessions')?.get(childId)?.header.parentSession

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
