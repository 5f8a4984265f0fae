import type { Context } from '@deepseek-ai/cordis'
import { routeName } from '../../../lib/dsh/model.ts'
import { eventsOf, type Session, type SessionEvent } from '../../../lib/dsh/session.ts'
import { getOrSet } from '../../../lib/values.ts'
import type { PolicyConfig } from '../config.ts'
import type { CallCheck, ReasoningTrace } from './facts.ts'

function follow(trace: ReasoningTrace, event: SessionEvent): void {
  if (event.type === 'turn/start') trace.inTurn = false
  if (event.type === 'request/context') {
    trace.route = event.data
    trace.onRoute = false
  }
  if (event.type === 'assistant/message') {
    const shows = (type: 'reasoning' | 'text') =>
      event.data.message.content.some((block) => block.type === type && /\S/.test(block.text))
    trace.inResponse = shows('reasoning')
    trace.inTurn ||= trace.inResponse || shows('text')
    trace.onRoute ||= trace.inResponse
  }
}

/** A session's history is read once, at its first call, so a resumed session is judged like a live one. */
export function watchTraces(ctx: Context): (session: Session) => ReasoningTrace {
  const traces = new WeakMap<Session, ReasoningTrace>()
  ctx.on('session/event', (session, event) => {
    const trace = traces.get(session)
    if (trace) follow(trace, event)
  })
  return (session) =>
    getOrSet(traces, session, () => {
      const trace = { inResponse: false, inTurn: false, onRoute: false }
      for (const event of eventsOf(session)) follow(trace, event)
      return trace
    })
}

type Visibility = PolicyConfig['cotVisibilityProfiles'][string]

/** For each profile: whether a trace is present, and whether the route is expected to show one. */
const PROFILES: Record<Visibility, (trace: ReasoningTrace) => { present: boolean; expected: boolean }> = {
  verbose: (trace) => ({ present: trace.inResponse, expected: true }),
  terse: (trace) => ({ present: trace.inTurn, expected: true }),
  auto: (trace) => ({ present: trace.inTurn, expected: trace.onRoute }),
  none: (trace) => ({ present: trace.inTurn, expected: false }),
}

export function reasoningCheck({ reasoningTracePolicy, cotVisibilityProfiles, riskGatedCoT }: PolicyConfig): CallCheck {
  function visibilityOf({ route }: ReasoningTrace): Visibility {
    const listed = route && (cotVisibilityProfiles[routeName(route)] ?? cotVisibilityProfiles[`${route.provider}/*`])
    return listed ?? cotVisibilityProfiles['*'] ?? 'verbose'
  }

  return ({ risk }, { trace }) => {
    if (reasoningTracePolicy === 'OFF' || !trace || (riskGatedCoT && risk !== 'HIGH')) return []
    const { present, expected } = PROFILES[visibilityOf(trace)](trace)
    if (present) return []
    const reason = {
      en: 'The call came with no reasoning trace. Reason about it, then call again. For a route that shows no reasoning, the operator can set `cotVisibilityProfiles`.',
      'zh-CN': '该调用没有附带推理过程。请先推理再调用。若该路由不输出推理内容，操作者可设置 `cotVisibilityProfiles`。',
    }
    return [{ decision: 'deny', rule: 'cot_missing', reason, monitored: reasoningTracePolicy === 'AUDIT' || !expected }]
  }
}
