import type { Context } from '@deepseek-ai/cordis'
import { delegationTools, messagedSession } from '../../../lib/dsh/delegation.ts'
import { delegatorOf, depthOf, rootSession, type Session } from '../../../lib/dsh/session.ts'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import { isNewTask } from '../../../lib/dsh/transcript.ts'
import { depthStop, loadStop, TreeLoad } from '../../../lib/runaways/children.ts'
import type { RunawayLimits } from '../../../lib/runaways/limits.ts'
import { getOrSet } from '../../../lib/values.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { Refuse } from './loops.ts'

/** Limits the depth and the number of children under each session that a person started. */
export function limitChildren(
  ctx: Context,
  limits: () => RunawayLimits,
  maxDelegationDepth: number | undefined,
  refuse: Refuse,
): void {
  const delegationOf = delegationTools(ctx)
  const loads = new WeakMap<Session, TreeLoad>()
  /** The tree of each child that is at work. */
  const children = new Map<string, TreeLoad>()
  const loadOf = (session: Session) => getOrSet(loads, rootSession(ctx, session), () => new TreeLoad())
  const tooDeep = (depth: number) => depthStop(depth, limits().maxDepth, maxDelegationDepth)

  /** A message to a child that has finished starts it again, and dsh would hide why that was refused. */
  function wakesChild(call: ToolExecution, session: Session): boolean {
    const recipient = messagedSession(call)
    return recipient !== undefined && recipient !== delegatorOf(session) && !children.has(recipient)
  }

  function addChild(childId: string, load: TreeLoad): void {
    load.add(childId)
    children.set(childId, load)
  }

  function removeChild(childId: string): void {
    children.get(childId)?.remove(childId)
    children.delete(childId)
  }

  ctx.tools.guard((call) => {
    const session = call.agent?.session
    if (!session) return undefined
    const tool = delegationOf(call)
    if (!tool && toolKind(call) !== 'delegate' && !wakesChild(call, session)) return undefined
    const load = loadOf(session)
    const stop = tooDeep(depthOf(session) + 1) ?? loadStop(load, limits())
    if (stop) return refuse(stop, { call })
    if (tool?.kind === 'subagent') load.reserve(call.token, session.id)
    return undefined
  })

  onEveryCall(ctx, 'tools/result', (call) => {
    if (call.agent && delegationOf(call)) loadOf(call.agent.session).release(call.token)
  })

  // A workflow starts its children with no tool call. A throw here fails the start, before any model request.
  ctx.on('agent/created', ({ agent: { id, session } }) => {
    const parentId = delegatorOf(session)
    if (parentId === undefined) return
    const load = loadOf(session)
    const stop = tooDeep(depthOf(session)) ?? (!load.claim(parentId) && loadStop(load, limits()))
    if (stop) throw new Error(refuse(stop, { sessionId: parentId }))
    addChild(id, load)
  })

  ctx.on('subagent/start', ({ id, local }) => {
    const parent = local ? undefined : ctx.get('agents')?.currentInitiator()
    if (!parent) return
    const load = loadOf(parent.session)
    load.claim(parent.id)
    addChild(id, load)
  })

  ctx.on('subagent/end', ({ id }) => removeChild(id))
  ctx.on('agent/disposed', ({ agent }) => removeChild(agent.id))

  // Each child's end may start a turn, so a turn does not start the count again.
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'user/message' && isNewTask(data)) loads.get(session)?.startCountAgain()
  })
}
