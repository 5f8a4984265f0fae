import type { Context } from '@deepseek-ai/cordis'
import { eventsOf, type Session } from '../../lib/dsh/session.ts'
import type { CallLog } from '../../lib/runaways/call-log.ts'

/**
 * Keeps a `CallLog` up to date for each session. It starts from the stored events, as a session may have been resumed
 * or forked, and does so again once it is not `isCurrent`.
 */
export function followCalls<Log extends CallLog>(
  ctx: Context,
  create: () => Log,
  isCurrent: (log: Log) => boolean = () => true,
): (session: Session) => Log {
  const logs = new WeakMap<Session, Log>()

  function logOf(session: Session): Log {
    const known = logs.get(session)
    if (known && isCurrent(known)) return known
    const log = create()
    for (const event of eventsOf(session)) log.read(event)
    logs.set(session, log)
    return log
  }

  ctx.on('session/event', (session, event) => logOf(session).read(event))
  return logOf
}
