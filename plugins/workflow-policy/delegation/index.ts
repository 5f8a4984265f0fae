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
import { getOrSet } from '../../../lib/values.ts'
import { type Audit, refuse } from '../../shared/audit.ts'
import { limitDepth } from '../../shared/depth-limit.ts'
import { Config, type WorkflowPolicyConfig } from '../config.ts'
import { depthLimit, refusalOf, TreeLoad, timeoutOf } from './limits.ts'

/** Runs a call under a signal that also aborts after `ms`. If it does, the call fails with the message from `overdue`. */
async function withDeadline(
  call: ToolExecution,
  run: () => Promise<ToolResult>,
  ms: number,
  overdue: () => string,
): Promise<ToolResult> {
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), ms)
  const { signal } = call
  call.signal = AbortSignal.any([signal, deadline.signal])
  try {
    const result = await run()
    if (!deadline.signal.aborted) return result
    const message = overdue()
    return { isError: true, error: { message }, content: [{ type: 'text', text: `Error: ${message}` }] }
  } finally {
    clearTimeout(timer)
    call.signal = signal
  }
}

const FOLLOW_UP: DelegationTool = { kind: 'subagent', providers: [] }

export function limitDelegation(ctx: Context, config: WorkflowPolicyConfig, audit: Audit): void {
  const delegationOf = delegationTools(ctx)
  const loads = new WeakMap<Session, TreeLoad>()
  const children = new Map<string, { load: TreeLoad; timer: NodeJS.Timeout | undefined }>()
  const loadOf = (session: Session) => getOrSet(loads, rootSession(ctx, session), () => new TreeLoad())
  const refusal = (tool: DelegationTool, { running, started }: TreeLoad) =>
    refusalOf({ ...tool, running, started }, config)

  /** A message to a child that has finished starts it again, and dsh would hide why that was refused. */
  function wakesChild(call: ToolExecution): boolean {
    const recipient = messagedSession(call)
    const isToParent = call.agent !== undefined && recipient === delegatorOf(call.agent.session)
    return recipient !== undefined && !isToParent && !children.has(recipient)
  }

  /** Records that work in the background ran out of time, and tells the agent that started it. */
  function reportOverdue(
    kind: DelegationTool['kind'],
    parentId: string,
    subject: string,
    childSessionId?: string,
  ): string {
    const reason = refuse(audit, timeoutOf(kind, config[`${kind}TimeoutMs`]), { sessionId: parentId, childSessionId })
    const parent = ctx.get('agents')?.get(parentId)
    parent?.inject(pluginMessage(Config.row, `${subject}: ${reason}`))
    return reason
  }

  function cancelOverdue(child: Agent, parentId: string): void {
    child.cancel({ kind: 'hook', reason: reportOverdue('subagent', parentId, `Subagent ${child.id}`, child.id) })
  }

  /** For what a call left running: a job, or a child in another process. */
  function cancelLeftOver(kind: DelegationTool['kind'], parentId: string, jobId?: string, childId?: string): void {
    const parent = ctx.get('agents')?.get(parentId)
    if (!parent) return
    if (jobId && killJob(ctx, parent, jobId, `${Config.row}.${kind}TimeoutMs`))
      reportOverdue(kind, parentId, `Job ${jobId}`)
    if (childId && children.has(childId)) {
      reportOverdue(kind, parentId, `Subagent ${childId}`, childId)
      interruptChild(ctx, parent, childId)
    }
  }

  function addChild(childId: string, load: TreeLoad, timer?: NodeJS.Timeout): void {
    load.add(childId)
    children.set(childId, { load, timer })
  }

  function removeChild(childId: string): void {
    const child = children.get(childId)
    children.delete(childId)
    child?.load.remove(childId)
    clearTimeout(child?.timer)
  }

  limitDepth(ctx, audit, { ...depthLimit(config), alsoStartsChild: wakesChild })

  ctx.tools.guard((call) => {
    const tool = delegationOf(call) ?? (wakesChild(call) ? FOLLOW_UP : undefined)
    if (!tool || !call.agent) return undefined
    const { session } = call.agent
    const load = loadOf(session)
    const refused = refusal(tool, load)
    if (refused) return refuse(audit, refused, { call })
    if (tool.kind === 'subagent' && tool !== FOLLOW_UP) load.reserve(call.token, session.id)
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
    const refused = !load.claim(parentId) && refusal({ kind: 'workflow', providers: [] }, load)
    if (refused) throw new Error(refuse(audit, refused, { sessionId: parentId }))
    const timer = setTimeout(cancelOverdue, config.subagentTimeoutMs, agent, parentId).unref()
    addChild(agent.id, load, timer)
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
  ctx.effect(() => () => [...children.keys()].forEach(removeChild))

  // Each child's end may start a turn, so only a person starts the count again.
  ctx.on('session/event', (session, event) => {
    if (isPrompt(event)) loads.get(session)?.startCountAgain()
  })

  async function runInTime(call: ToolExecution, { kind }: DelegationTool, next: () => Promise<ToolResult>) {
    const ms = config[`${kind}TimeoutMs`]
    const result = await withDeadline(call, next, ms, () => refuse(audit, timeoutOf(kind, ms), { call }))
    const jobId = jobOf(result)
    const childId = childLeftBy(result)
    if (call.agent && (jobId ?? childId)) setTimeout(cancelLeftOver, ms, kind, call.agent.id, jobId, childId).unref()
    return result
  }

  // A workflow, or a child in another process, can be cancelled only through its call or the id that the call returns.
  ctx.on('tools/execute', (call, next) => {
    const tool = delegationOf(call)
    if (!tool) return next()
    const hasOwnTimer = tool.kind === 'subagent' && tool.providers.every((it) => IN_PROCESS_PROVIDERS.includes(it))
    return hasOwnTimer ? next() : runInTime(call, tool, next)
  })
}
