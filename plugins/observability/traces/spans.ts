import { randomBytes } from 'node:crypto'
import type { Context } from '@deepseek-ai/cordis'
import { STOCK_ROUTE, textOf, usageFields } from '../../../lib/dsh/model.ts'
import { delegatorOf, rootSessionId, type Session, type SessionEvent, sessionById } from '../../../lib/dsh/session.ts'
import { isFromPerson } from '../../../lib/dsh/transcript.ts'
import { getOrSet } from '../../../lib/values.ts'
import type { ModelCall } from '../../shared/audit.ts'
import type { ToolRun } from '../audit-events.ts'
import type { Attributes, Span } from './backends.ts'
import { type Excerpt, type Exchange, modelContent, toolContent, turnContent } from './content.ts'

const randomId = (bytes: number) => randomBytes(bytes).toString('hex')

/** dsh's endings of responses and turns, in the words of the GenAI conventions. Any other is an error. */
const FINISH_REASONS: Record<string, string> = {
  stop: 'stop',
  completed: 'stop',
  'tool-calls': 'tool_call',
  'max-tokens': 'length',
}

const finishReasonOf = (ending: string) => FINISH_REASONS[ending] ?? 'error'

/** A session's latest turn and step, which are the parents of later spans. */
interface SessionSpans {
  turn?: Span
  step?: Span
  exchange?: Exchange
  /** The turn before. A turn that dsh starts by itself continues its trace. */
  earlier?: Span | undefined
  /** The step that started this session, for a child. */
  origin?: Span | undefined
}

/** One trace for each prompt: its turns, their steps, model and tool calls, and the turns of children. */
export function spanBuilder(ctx: Context, captureContent: boolean, emit: (span: Span) => void) {
  const bySession = new WeakMap<Session, SessionSpans>()

  /** Only the policy knows the secrets, so without it no content leaves. */
  function excerptFor(session: Session | undefined): Excerpt | undefined {
    const policy = captureContent ? ctx.get('supremePolicy') : undefined
    return policy && ((text, length) => policy.redact(text, { session, length, personal: true }))
  }

  const spansOf = (session: Session) => getOrSet(bySession, session, () => ({}))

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
    const parent = sessionById(ctx, delegatorOf(session))
    return parent && spansOf(parent).step
  }

  return {
    addSession(session: Session): void {
      spansOf(session).origin = delegatingStep(session)
    },

    addEvent(session: Session, { type, data, time }: SessionEvent): void {
      const spans = spansOf(session)
      if (type === 'turn/start') {
        const parent = spans.turn ? delegatingStep(session) : spans.origin
        const attributes = { 'gen_ai.operation.name': 'invoke_agent', 'dsh.turn': data.turn }
        spans.exchange = {}
        spans.earlier = spans.turn
        spans.turn = open(session, parent, `invoke_agent turn ${data.turn}`, time, attributes)
      } else if (type === 'step/start') {
        spans.step = open(session, spans.turn, `step ${data.step}`, time, {
          'dsh.turn': data.turn,
          'dsh.step': data.step,
        })
      } else if (type === 'step/end' && spans.step) {
        emit({ ...spans.step, endMs: time })
      } else if (type === 'user/message' && spans.exchange) {
        const { input } = spans.exchange
        // dsh may put context of its own before a person's prompt.
        if (!input || (isFromPerson(data) && !isFromPerson(input))) spans.exchange.input = data
      } else if (type === 'assistant/message' && spans.exchange && textOf(data.message.content)) {
        spans.exchange.output = data.message
      } else if (type === 'turn/end' && spans.turn) {
        const excerpt = excerptFor(session)
        const content = excerpt && turnContent(spans.exchange ?? {}, finishReasonOf(data.reason.kind), excerpt)
        const error = data.reason.kind === 'error' ? data.reason.error.code : undefined
        emit({ ...spans.turn, attributes: { ...spans.turn.attributes, ...content }, endMs: time, error })
      }
    },

    continueTrace(session: Session): void {
      const { turn, earlier } = spansOf(session)
      if (!turn || !earlier || delegatorOf(session)) return
      turn.traceId = earlier.traceId
      turn.parentSpanId = earlier.parentSpanId ?? earlier.spanId
    },

    addModelCall(call: ModelCall): void {
      const { request, session, position, usage, startedAt, ttftMs } = call
      const finishReason = finishReasonOf(call.ending)
      const excerpt = excerptFor(session)
      const tokens = usage && usageFields(usage)
      const parent = session && spansOf(session)[position ? 'step' : 'turn']
      const span = open(session, parent, `chat ${request.model}`, startedAt, {
        'gen_ai.operation.name': 'chat',
        'gen_ai.provider.name': request.provider === STOCK_ROUTE.provider ? 'deepseek' : request.provider,
        'gen_ai.request.model': request.model,
        'gen_ai.request.stream': true,
        'gen_ai.response.finish_reasons': [finishReason],
        'gen_ai.response.time_to_first_chunk': ttftMs && ttftMs / 1000,
        'gen_ai.usage.input_tokens': tokens?.usageIn,
        'gen_ai.usage.cache_read.input_tokens': tokens?.usageCached,
        'gen_ai.usage.cache_write.input_tokens': usage?.cacheWriteTokens,
        // The name in the released conventions, which backends still read.
        'gen_ai.usage.cache_creation.input_tokens': usage?.cacheWriteTokens,
        'gen_ai.usage.output_tokens': tokens?.usageOut,
        'gen_ai.usage.reasoning.output_tokens': usage?.reasoningTokens,
        'dsh.purpose': request.purpose,
        'dsh.cost_usd': call.costUsd,
        ...(excerpt && modelContent(call, finishReason, excerpt)),
      })
      emit({ ...span, endMs: startedAt + call.latencyMs, error: call.failure?.code })
    },

    addToolRun(run: ToolRun): void {
      const { agent, callId } = run.execution
      const session = agent?.session
      const endMs = Date.now()
      const excerpt = excerptFor(session)
      const parent = session && spansOf(session).step
      const span = open(session, parent, `execute_tool ${run.tool}`, endMs - (run.latencyMs ?? 0), {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': run.tool,
        'gen_ai.tool.call.id': callId,
        ...(excerpt && toolContent(run, excerpt)),
      })
      emit({ ...span, endMs, error: run.errorClass })
    },
  }
}
