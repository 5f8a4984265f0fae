import type { Context } from '@deepseek-ai/cordis'
import type { Route } from '../../../lib/dsh/model.ts'
import { eventsOf, type Session, type SessionEvent } from '../../../lib/dsh/session.ts'

/** Where a session has shown reasoning. The text itself is never kept. */
export interface Trace {
  route?: Route
  /** In the response that made the current calls. */
  inResponse: boolean
  /** Anywhere in this turn; a visible explanation counts too. */
  inTurn: boolean
  /** Ever, since the session took this route. */
  onRoute: boolean
}

function follow(trace: Trace, event: SessionEvent): void {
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
export function watchTraces(ctx: Context): (session: Session) => Trace {
  const traces = new WeakMap<Session, Trace>()
  ctx.on('session/event', (session, event) => {
    const trace = traces.get(session)
    if (trace) follow(trace, event)
  })
  return (session) => {
    let trace = traces.get(session)
    if (!trace) {
      trace = { inResponse: false, inTurn: false, onRoute: false }
      for (const event of eventsOf(session)) follow(trace, event)
      traces.set(session, trace)
    }
    return trace
  }
}
