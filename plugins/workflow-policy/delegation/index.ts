import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import {
  childLeftBy,
  type DelegationTool,
  delegationTools,
  IN_PROCESS_PROVIDERS,
  interruptChild,
  killJob,
  messagedSession,
} from '../../../lib/dsh/delegation.ts'
import { pluginMessage } from '../../../lib/dsh/model.ts'
import { delegatorOf, rootSession, type Session } from '../../../lib/dsh/session.ts'
import type { ToolExecution, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import { jobOf } from '../../../lib/dsh/tool-results.ts'
import { isPrompt } from '../../../lib/dsh/transcript.ts'
import { Config, type WorkflowPolicyConfig } from '../config.ts'
import { stop } from '../stop.ts'
import { withDeadline } from './deadline.ts'
import { refusalOf, timeoutOf } from './limits.ts'
import { TreeLoad } from './tree-load.ts'

const FOLLOW_UP: DelegationTool = { rung: 'subagent', providers: [] }

export function limitDelegation(ctx: Context, settings: WorkflowPolicyConfig): void {
  const config = {
    ...settings,
    maxDepth: Math.min(settings.maxDepth, ctx.supremePolicy.config.maxDelegationDepth ?? Infinity),
  }
  const delegationOf = delegationTools(ctx)
  const loads = new WeakMap<Session, TreeLoad>()
  const children = new Map<string, { load: TreeLoad; timer: NodeJS.Timeout | undefined }>()

  function loadOf(session: Session): TreeLoad {
    const root = rootSession(ctx, session)
    const load = loads.get(root) ?? new TreeLoad()
    loads.set(root, load)
    return load
  }

  function refusal(tool: DelegationTool, depth: number, { running, started }: TreeLoad) {
    return refusalOf({ ...tool, depth, running, started }, config)
  }

  /** A message to a child that has finished starts it again, and dsh would hide why that was refused. */
  function wakesChild(call: ToolExecution): boolean {
    const recipient = messagedSession(call)
    const isToParent = call.agent !== undefined && recipient === delegatorOf(call.agent.session)
    return recipient !== undefined && !isToParent && !children.has(recipient)
  }

  /** Records that work in the background ran out of time, and tells the agent that started it. */
  function reportOverdue(
    rung: DelegationTool['rung'],
    parentId: string,
    subject: string,
    childSessionId?: string,
  ): string {
    const reason = stop(ctx, timeoutOf(rung, config[`${rung}TimeoutMs`]), { sessionId: parentId, childSessionId })
    ctx
      .get('agents')
      ?.get(parentId)
      ?.inject(pluginMessage(Config.row, `${subject}: ${reason}`))
    return reason
  }

  function cancelOverdue(child: Agent, parentId: string): void {
    child.cancel({ kind: 'hook', reason: reportOverdue('subagent', parentId, `Subagent ${child.id}`, child.id) })
  }

  /** For what a call left running: a job, or a child in another process. */
  function cancelLeftOver(rung: DelegationTool['rung'], parentId: string, jobId?: string, childId?: string): void {
    const parent = ctx.get('agents')?.get(parentId)
    if (!parent) return
    if (jobId && killJob(ctx, parent, jobId, `${Config.row}.${rung}TimeoutMs`))
      reportOverdue(rung, parentId, `Job ${jobId}`)
    if (childId && children.has(childId)) {
      reportOverdue(rung, parentId, `Subagent ${childId}`, childId)
      interruptChild(ctx, parent, childId)
    }
  }

  function arrive(childId: string, load: TreeLoad, timer?: NodeJS.Timeout): void {
    load.arrive(childId)
    children.set(childId, { load, timer })
  }

  function leave(childId: string): void {
    const child = children.get(childId)
    children.delete(childId)
    child?.load.leave(childId)
    clearTimeout(child?.timer)
  }

  ctx.tools.guard((call) => {
    const tool = delegationOf(call) ?? (wakesChild(call) ? FOLLOW_UP : undefined)
    if (!tool || !call.agent) return undefined
    const { session } = call.agent
    const load = loadOf(session)
    const refused = refusal(tool, (session.header.delegationDepth ?? 0) + 1, load)
    if (refused) return stop(ctx, refused, { sessionId: session.id, tool: call.name, callId: call.callId })
    if (tool.rung === 'subagent' && tool !== FOLLOW_UP) load.reserve(call.token, session.id)
    return undefined
  })

  ctx.on('tools/result', (call) => {
    if (call.agent && delegationOf(call)) loadOf(call.agent.session).release(call.token)
  })

  // A workflow starts its children with no tool call. A throw here fails the start, before any model request.
  ctx.on('agent/created', ({ agent }) => {
    const parentId = delegatorOf(agent.session)
    if (parentId === undefined) return
    const load = loadOf(agent.session)
    const depth = agent.session.header.delegationDepth ?? 1
    const refused = !load.claim(parentId) && refusal({ rung: 'workflow', providers: [] }, depth, load)
    if (refused) throw new Error(stop(ctx, refused, { sessionId: parentId }))
    arrive(agent.id, load, setTimeout(cancelOverdue, config.subagentTimeoutMs, agent, parentId).unref())
  })

  ctx.on('subagent/start', ({ id, local }) => {
    const parent = local ? undefined : ctx.get('agents')?.currentInitiator()
    if (!parent) return
    const load = loadOf(parent.session)
    load.claim(parent.id)
    arrive(id, load)
  })

  ctx.on('subagent/end', ({ id }) => leave(id))
  ctx.on('agent/disposed', ({ agent }) => leave(agent.id))
  ctx.effect(() => () => [...children.keys()].forEach(leave))

  // Each child's end may start a turn, so only a person starts the count again.
  ctx.on('session/event', (session, event) => {
    if (isPrompt(event)) loads.get(session)?.startCountAgain()
  })

  async function runInTime(call: ToolExecution, { rung }: DelegationTool, next: () => Promise<ToolResult>) {
    const ms = config[`${rung}TimeoutMs`]
    const where = { sessionId: call.agent?.id, tool: call.name, callId: call.callId }
    const result = await withDeadline(call, next, ms, () => stop(ctx, timeoutOf(rung, ms), where))
    const [jobId, childId] = [jobOf(result), childLeftBy(result)]
    if (call.agent && (jobId ?? childId)) setTimeout(cancelLeftOver, ms, rung, call.agent.id, jobId, childId).unref()
    return result
  }

  // What is no agent of this process can be cancelled only through its call, or what that returns.
  ctx.on('tools/execute', (call, next) => {
    const tool = delegationOf(call)
    if (!tool) return next()
    const hasOwnTimer = tool.rung === 'subagent' && tool.providers.every((it) => IN_PROCESS_PROVIDERS.includes(it))
    return hasOwnTimer ? next() : runInTime(call, tool, next)
  })
}
