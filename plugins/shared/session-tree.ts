import type { Context } from '@deepseek-ai/cordis'
import { delegatorOf, type Session } from '../../lib/dsh/session.ts'

const roots = new WeakMap<Session, string>()

/** The id of the session that a person started, for it and for every child that works under it. */
export function rootSessionId(ctx: Context, session: Session): string {
  let root = roots.get(session)
  if (root === undefined) {
    const delegator = delegatorOf(session)
    const parent = delegator === undefined ? undefined : ctx.get('sessions')?.get(delegator)
    root = parent ? rootSessionId(ctx, parent) : (delegator ?? session.id)
    roots.set(session, root)
  }
  return root
}

/** That session itself, or this one once the root has closed. */
export const rootSession = (ctx: Context, session: Session): Session =>
  ctx.get('sessions')?.get(rootSessionId(ctx, session)) ?? session
