import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../lib/dsh/agent.ts'
import {
  childLeftBy,
  type DelegationTool,
  delegationTools,
  IN_PROCESS_PROVIDERS,
  interruptChild,
  killJob,
} from '../../lib/dsh/delegation.ts'
import { pluginMessage } from '../../lib/dsh/model.ts'
import { delegatorOf } from '../../lib/dsh/session.ts'
import type { ToolExecution, ToolResult } from '../../lib/dsh/tool-pipeline.ts'
import { jobOf } from '../../lib/dsh/tool-results.ts'
import { type Audit, type Refusal, refuse } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'
import { INSTEAD_OF } from './providers.ts'

type Kind = DelegationTool['kind']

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

export function limitTime(ctx: Context, config: WorkflowPolicyConfig, audit: Audit): void {
  const delegationOf = delegationTools(ctx)
  /** Of the children in this process. */
  const timers = new Map<string, NodeJS.Timeout>()
  /** The children at work in other processes. */
  const remote = new Set<string>()
  const limitOf = (kind: Kind) => config[`${kind}TimeoutMs`]
  const timeoutOf = (kind: Kind): Refusal => ({
    rule: `${kind}_timeout`,
    reason: `the ${kind} was cancelled after ${limitOf(kind)} ms (${Config.row}.${kind}TimeoutMs), and its work may be half done. ${INSTEAD_OF[kind]}`,
  })

  /** Records that work in the background ran out of time, and tells the agent that started it. */
  function reportOverdue(kind: Kind, parentId: string, subject: string, childSessionId?: string): string {
    const reason = refuse(audit, timeoutOf(kind), { sessionId: parentId, childSessionId })
    const parent = ctx.get('agents')?.get(parentId)
    parent?.inject(pluginMessage(Config.row, `${subject}: ${reason}`))
    return reason
  }

  function cancelOverdue(child: Agent, parentId: string): void {
    child.cancel({ kind: 'hook', reason: reportOverdue('subagent', parentId, `Subagent ${child.id}`, child.id) })
  }

  /** For what a call left running: a job, or a child in another process. */
  function cancelLeftOver(kind: Kind, parentId: string, jobId?: string, childId?: string): void {
    const parent = ctx.get('agents')?.get(parentId)
    if (!parent) return
    if (jobId && killJob(ctx, parent, jobId, `${Config.row}.${kind}TimeoutMs`))
      reportOverdue(kind, parentId, `Job ${jobId}`)
    if (childId && remote.has(childId)) {
      reportOverdue(kind, parentId, `Subagent ${childId}`, childId)
      interruptChild(ctx, parent, childId)
    }
  }

  function forget(childId: string): void {
    clearTimeout(timers.get(childId))
    timers.delete(childId)
    remote.delete(childId)
  }

  ctx.on('agent/created', ({ agent }) => {
    const parentId = delegatorOf(agent.session)
    const ms = limitOf('subagent')
    if (parentId !== undefined && ms) timers.set(agent.id, setTimeout(cancelOverdue, ms, agent, parentId).unref())
  })
  ctx.on('subagent/start', ({ id, local }) => {
    if (!local) remote.add(id)
  })
  ctx.on('subagent/end', ({ id }) => forget(id))
  ctx.on('agent/disposed', ({ agent }) => forget(agent.id))
  ctx.effect(() => () => [...timers.keys()].forEach(forget))

  async function runInTime(call: ToolExecution, kind: Kind, ms: number, next: () => Promise<ToolResult>) {
    const result = await withDeadline(call, next, ms, () => refuse(audit, timeoutOf(kind), { call }))
    const jobId = jobOf(result)
    const childId = childLeftBy(result)
    if (call.agent && (jobId ?? childId)) setTimeout(cancelLeftOver, ms, kind, call.agent.id, jobId, childId).unref()
    return result
  }

  // A workflow, or a child in another process, can be cancelled only through its call or the id that the call returns.
  onEveryCall(ctx, 'tools/execute', (call, next) => {
    const tool = delegationOf(call)
    const ms = tool && limitOf(tool.kind)
    if (!ms) return next()
    const hasOwnTimer = tool.kind === 'subagent' && tool.providers.every((it) => IN_PROCESS_PROVIDERS.includes(it))
    return hasOwnTimer ? next() : runInTime(call, tool.kind, ms, next)
  })
}
