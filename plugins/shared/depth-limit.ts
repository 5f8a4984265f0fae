import type { Context } from '@deepseek-ai/cordis'
import { delegationTools } from '../../lib/dsh/delegation.ts'
import { delegatorOf, depthOf } from '../../lib/dsh/session.ts'
import { toolKind } from '../../lib/dsh/tool-catalog.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { type Audit, type Refusal, refuse } from './audit.ts'

export interface DepthLimit extends Refusal {
  /** Levels of children below the session that a person started. */
  levels: number
  /** For calls that start a child without being a delegation tool. */
  alsoStartsChild?(call: ToolExecution): boolean
}

/** Refuses a child that would be deeper than the limit. */
export function limitDepth(ctx: Context, audit: Audit, limit: DepthLimit): void {
  const delegationOf = delegationTools(ctx)
  const startsChild = (call: ToolExecution) =>
    toolKind(call) === 'delegate' || delegationOf(call) !== undefined || limit.alsoStartsChild?.(call)

  ctx.tools.guard((call) => {
    if (!call.agent || depthOf(call.agent.session) < limit.levels || !startsChild(call)) return undefined
    const message = refuse(audit, limit, { call })
    return limit.monitored ? undefined : message
  })

  // For a child that no known tool started. A throw here fails its start, before any model request.
  ctx.on('agent/created', ({ agent: { session } }) => {
    const parentId = delegatorOf(session)
    if (limit.monitored || parentId === undefined || depthOf(session) <= limit.levels) return
    throw new Error(refuse(audit, limit, { sessionId: parentId }))
  })
}
