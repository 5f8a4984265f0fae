import type { Context } from '@deepseek-ai/cordis'
import type { Session, StepPosition } from '../../../lib/dsh/session.ts'
import { rootSessionId } from '../../../lib/dsh/session.ts'
import { BoundedMap } from '../../../lib/values.ts'
import type { CostConfig } from './config.ts'

/** What live sessions are doing: the step each is on, and each tree's recent tool calls. */
export function trackActivity(ctx: Context, { windowMs, maxCalls }: CostConfig['budget']['toolStorm']) {
  const positions = new WeakMap<Session, StepPosition>()
  const callTimes = new BoundedMap<string, number[]>(256)

  ctx.on('session/event', (session, event) => {
    if (event.type === 'step/start') positions.set(session, event.data)
  })

  function recentCalls(session: Session): number[] {
    const root = rootSessionId(ctx, session)
    const times = callTimes.get(root) ?? []
    callTimes.set(root, times)
    const cutoff = performance.now() - windowMs
    while (times.length > maxCalls + 1 || (times[0] ?? cutoff) < cutoff) times.shift()
    return times
  }

  return {
    positionOf: (session: Session) => positions.get(session),
    recentToolCalls: (session: Session) => (maxCalls > 0 ? recentCalls(session).length : undefined),
    /** Counts one more call, and says whether it is one too many. */
    overflows: (session: Session) => maxCalls > 0 && recentCalls(session).push(performance.now()) > maxCalls,
  }
}
