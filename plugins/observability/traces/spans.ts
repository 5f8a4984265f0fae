import { randomBytes } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { promptTokens, STOCK_ROUTE } from '../../../lib/dsh/model.ts'
import { delegatorOf, rootSessionId, type Session, type SessionEvent } from '../../../lib/dsh/session.ts'
import type {} from '../../policy/service.ts'
import type { ModelCall } from '../../shared/model-calls.ts'
import type { ToolRun } from '../tool-runs.ts'
import { modelContent, toolContent } from './content.ts'
import type { Attributes, Span } from './otlp.ts'

const randomId = (bytes: number) => randomBytes(bytes).toString('hex')

/** A session's latest turn and step, which later spans hang under. */
interface Place {
  turn?: Span
  step?: Span
  /** The turn before, which one that dsh starts by itself goes on from. */
  earlier?: Span | undefined
  /** The step that started this session, for a child. */
  origin?: Span | undefined
}

/** One trace for each prompt: its turns, their steps, model and tool calls, and the turns of children. */
export function spanBuilder(ctx: Context, captureContent: boolean, emit: (span: Span) => void) {
  const places = new WeakMap<Session, Place>()

  // Only the policy knows the operator's own patterns, so without it no content leaves.
  const contentDetectors = () => (captureContent ? ctx.get('supremePolicy')?.detectors : undefined)

  function placeOf(session: Session): Place {
    const place = places.get(session) ?? {}
    places.set(session, place)
    return place
  }

  const open = (
    session: Session | undefined,
    parent: Span | undefined,
    name: string,
    startMs: number,
    attributes: Attributes,
  ): Span => ({
    traceId: parent?.traceId ?? randomId(16),
    spanId: randomId(8),
    parentSpanId: parent?.spanId,
    name,
    startMs,
    endMs: startMs,
    attributes: {
      'gen_ai.conversation.id': session?.id,
      'session.id': session && rootSessionId(ctx, session),
      ...attributes,
    },
  })

  function delegatingStep(session: Session): Span | undefined {
    const parent = ctx.get('sessions')?.get(delegatorOf(session) ?? '')
    return parent && placeOf(parent).step
  }

  return {
    addSession(session: Session): void {
      placeOf(session).origin = delegatingStep(session)
    },

    addEvent(session: Session, { type, data, time }: SessionEvent): void {
      const place = placeOf(session)
      if (type === 'turn/start') {
        const parent = place.turn ? delegatingStep(session) : place.origin
        const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'dsh.turn': data.turn }
        place.earlier = place.turn
        place.turn = open(session, parent, `invoke_agent turn ${data.turn}`, time, attributes)
      } else if (type === 'step/start') {
        place.step = open(session, place.turn, `step ${data.step}`, time, {
          'dsh.turn': data.turn,
          'dsh.step': data.step,
        })
      } else if (type === 'step/end' && place.step) {
        emit({ ...place.step, endMs: time })
      } else if (type === 'turn/end' && place.turn) {
        emit({ ...place.turn, endMs: time, error: data.reason.kind === 'error' ? data.reason.error.code : undefined })
      }
    },

    continueTrace(session: Session): void {
      const { turn, earlier } = placeOf(session)
      if (!turn || !earlier || delegatorOf(session)) return
      turn.traceId = earlier.traceId
      turn.parentSpanId = earlier.parentSpanId ?? earlier.spanId
    },

    addModelCall(call: ModelCall): void {
      const { request, session, position, usage, startedAt } = call
      const detectors = contentDetectors()
      const span = open(
        session,
        session && placeOf(session)[position ? 'step' : 'turn'],
        `chat ${request.model}`,
        startedAt,
        {
          'gen_ai.operation.name': 'chat',
          'gen_ai.provider.name': request.provider === STOCK_ROUTE.provider ? 'deepseek' : request.provider,
          'gen_ai.request.model': request.model,
          'gen_ai.usage.input_tokens': usage && promptTokens(usage),
          'gen_ai.usage.cache_read.input_tokens': usage && (usage.cacheReadTokens ?? 0),
          'gen_ai.usage.output_tokens': usage?.outputTokens,
          'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens,
          'dsh.purpose': request.purpose,
          'dsh.cost_usd': call.costUsd,
          ...(detectors && modelContent(call, detectors)),
        },
      )
      emit({ ...span, endMs: startedAt + call.latencyMs, error: call.failure?.code })
    },

    addToolRun(run: ToolRun): void {
      const { agent, callId } = run.execution
      const [session, endMs] = [agent?.session, Date.now()]
      const detectors = contentDetectors()
      const span = open(
        session,
        session && placeOf(session).step,
        `execute_tool ${run.tool}`,
        endMs - (run.latencyMs ?? 0),
        {
          'gen_ai.operation.name': 'execute_tool',
          'gen_ai.tool.name': run.tool,
          'gen_ai.tool.call.id': callId,
          ...(detectors && toolContent(run, detectors)),
        },
      )
      emit({ ...span, endMs, error: run.errorClass })
    },
  }
}
