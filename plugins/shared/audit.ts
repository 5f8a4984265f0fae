import type { Context } from '@deepseek-ai/cordis'
import type { ContentBlock, FinishReason, ModelFailure, ModelRequest, Usage } from '../../lib/dsh/model.ts'
import { methodsOf, type Session, type StepPosition } from '../../lib/dsh/session.ts'
import type { ToolCall, ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { type Language, stopMessage } from '../../lib/stop-message.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import type { StopOutcome } from '../../lib/store/stops.ts'
import type { CostClass } from '../../lib/vocabulary.ts'

/** What a person needs to know of a stop or a redaction. The policy redacts it, and the audit log never gets it. */
export interface StopReport {
  rule: string
  reason: string
  /** Default: `denied`. */
  outcome?: StopOutcome
  call?: ToolCall
  token?: string
}

export type Audit = (event: AuditEvent, stop?: StopReport) => void

/** Records to the audit log, where the composition has one. A `stop` goes to the record of stops, which all have. */
export const auditor =
  (ctx: Context, plugin: string): Audit =>
  (event, stop) => {
    if (stop) ctx.emit('supreme/stop', stop, event)
    methodsOf(ctx).emit('supreme/audit', { plugin, ...event })
  }

/** Why a plugin refuses a call, a child or the end of a turn. */
export interface Refusal {
  rule: string
  /** Why, and the next step. */
  reason: string
  language?: Language
  /** Recorded, but not enforced. */
  monitored?: boolean
}

export type Where = Omit<AuditEvent, 'event'> & { call?: ToolExecution }

/** Records a refusal, and returns its message. */
export function refuse(audit: Audit, refusal: Refusal, { call, ...where }: Where): string {
  const { rule, reason, language, monitored } = refusal
  const fields = { rule, monitored: monitored || undefined, ...(call && callFields(call)), ...where }
  audit({ event: 'decision', decision: 'deny', ...fields }, monitored ? undefined : { rule, reason, call })
  return stopMessage(rule, reason, language)
}

/** The fields by which a record names a tool call. */
export const callFields = ({ agent, name, callId }: ToolExecution) => ({
  sessionId: agent?.session.id,
  tool: name,
  callId,
})

/** One request that the policy admitted, as it turned out. */
export interface ModelCall {
  request: ModelRequest
  session: Session | undefined
  /** Absent for titles and compaction. */
  position: StepPosition | undefined
  /** The rule that admitted it. */
  rule: string
  costClass: CostClass
  startedAt: number
  latencyMs: number
  ttftMs: number | undefined
  content: ContentBlock[]
  /** Absent when the provider never answered. */
  usage: Usage | undefined
  costUsd: number | undefined
  ending: FinishReason['kind']
  failure: ModelFailure | undefined
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    'supreme/audit'(event: AuditEvent): void
    'supreme/stop'(stop: StopReport, event: AuditEvent): void
    /** Audit records written and lost by this process, and spans that no backend took. */
    'supreme/audit-stats'(): { written: number; lost: number; droppedSpans: number } | undefined
    'supreme/model-call'(call: ModelCall): void
  }
}

/** A listener that throws must not fail the request that it watches. */
export function onModelCall(ctx: Context, listener: (call: ModelCall) => void): void {
  ctx.on('supreme/model-call', (call) => {
    try {
      listener(call)
    } catch (error) {
      ctx.emit('supreme/audit', { event: 'listener_error', errorClass: error instanceof Error ? error.name : 'Error' })
    }
  })
}
