import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../lib/dsh/agent.ts'
import { wasCutShort } from '../../lib/dsh/model-failure.ts'
import { delegatorOf, rootSessionId, type Session } from '../../lib/dsh/session.ts'
import { isPrompt } from '../../lib/dsh/transcript.ts'

const POLL_MS = 50

/** Work of a root session and its children, which checks must pass before a turn may end well. */
export interface OpenWork {
  sendBacks: number
  /** The last turn has answered for it, and nothing has touched it since. */
  isAnswered: boolean
}

const hasChildrenAtWork = (ctx: Context, root: Session): boolean =>
  (ctx.get('agents')?.list() ?? []).some(
    ({ session, status }) => status === 'running' && delegatorOf(session) && rootSessionId(ctx, session) === root.id,
  )

/**
 * A child or a job that ends starts a new turn, and dsh reports only the last turn's outcome. So work stays open across
 * turns until a person's next prompt, and past that if an outage cut it short or a child is still at it.
 */
export function closeAtNextPrompt(ctx: Context, work: WeakMap<Session, OpenWork>): void {
  ctx.on('session/event', (session, event) => {
    const open = work.get(session)
    if (!open) return
    if (event.type === 'turn/end') open.isAnswered = !wasCutShort(event.data.reason) && !hasChildrenAtWork(ctx, session)
    if (!isPrompt(event)) return
    if (open.isAnswered) work.delete(session)
    else open.sendBacks = 0
  })
}

/**
 * Runs checks at a turn's end. Children may be halfway through the work, so a failure waits for them and is tried again.
 * Undefined if a message comes first: the step or turn that it starts is checked in its turn.
 */
export async function checkAfterChildren<Failure>(
  ctx: Context,
  { agent, signal }: { agent: Agent; signal: AbortSignal },
  check: () => Promise<Failure[]>,
): Promise<Failure[] | undefined> {
  const wasShared = hasChildrenAtWork(ctx, agent.session)
  const failures = await check()
  if (failures.length === 0 || !wasShared) return failures
  while (!agent.inbox.hasPending && hasChildrenAtWork(ctx, agent.session)) await sleep(POLL_MS, undefined, { signal })
  return agent.inbox.hasPending ? undefined : check()
}
