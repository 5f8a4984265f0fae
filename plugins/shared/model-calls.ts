import type { Context } from '@deepseek-ai/cordis'
import type { ContentBlock, ModelFailure, ModelRequest, Usage } from '../../lib/dsh/model.ts'
import type { Session, StepPosition } from '../../lib/dsh/session.ts'
import type { CostClass } from '../../lib/vocabulary.ts'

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
  failure: ModelFailure | undefined
}

declare module '@deepseek-ai/cordis' {
  interface Events {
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
