import type { Context } from '@deepseek-ai/cordis'
import type { Route } from '../../lib/dsh/model.ts'
import { type Session, sessionById } from '../../lib/dsh/session.ts'
import { modelInfo } from './catalog.ts'
import type { RouterConfig } from './config.ts'

/** `offered` lists the model's efforts, lowest first. dsh fails a turn that asks for any other effort. */
export function effortFor(wanted: string | undefined, offered: readonly string[], raised: boolean): string | undefined {
  const level = wanted === undefined ? -1 : offered.indexOf(wanted)
  if (level < 0) return undefined
  return (raised && offered[level + 1]) || wanted
}

/** Gives the effort of a request: that of its cost class or, with pacing off, the one that dsh proposed. */
export function effortPacer(
  ctx: Context,
  { enabled, byCostClass, escalateOnVerifierFail }: RouterConfig['effortPacing'],
) {
  /** The validators whose latest result is FAIL. */
  const failing = new WeakMap<Session, Set<string>>()

  ctx.on('supreme/verification', ({ sessionId, validatorId, status }) => {
    const session = enabled && escalateOnVerifierFail && sessionById(ctx, sessionId)
    if (!session) return
    if (status === 'FAIL') failing.set(session, new Set(failing.get(session)).add(validatorId))
    if (status === 'PASS') failing.get(session)?.delete(validatorId)
  })

  return async (route: Route, session: Session, proposed: string | undefined): Promise<string | undefined> => {
    const wanted = enabled ? byCostClass[ctx.supremePolicy.evaluateRoute(route).costClass] : proposed
    if (wanted === undefined) return undefined
    const offered = (await modelInfo(ctx, route))?.reasoning?.efforts.map(({ id }) => id) ?? []
    return effortFor(wanted, offered, Boolean(failing.get(session)?.size))
  }
}
