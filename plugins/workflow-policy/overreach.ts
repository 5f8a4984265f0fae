import type { Context } from '@deepseek-ai/cordis'
import { delegatorOf, rootSessionId } from '../../lib/dsh/session.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { RISKS } from '../../lib/vocabulary.ts'
import type { WorkflowPolicyConfig } from './config.ts'
import { record } from './stop.ts'

type Overreach = 'RISK_ABOVE_MAX' | 'APPROVAL_REQUIRED' | 'PATH_SCOPE_EXCEEDED'

export const isChildCall = ({ agent }: ToolExecution): boolean => Boolean(agent && delegatorOf(agent.session))

export function recordOverreach(ctx: Context, call: ToolExecution, rule: Overreach): void {
  const session = call.agent?.session
  record(ctx, {
    event: 'overreach_suspected',
    rule,
    sessionId: session?.id,
    rootSessionId: session && rootSessionId(ctx, session),
    tool: call.name,
    callId: call.callId,
    risk: ctx.supremePolicy.classifyToolRisk(call),
  })
}

/** Records what children attempt beyond their remit, whether or not the call goes through. It stops nothing. */
export function auditOverreach(ctx: Context, { maxRiskLevel, approvalRequiredFor }: WorkflowPolicyConfig): void {
  ctx.on('tools/result', (call) => {
    if (!isChildCall(call)) return
    const risk = ctx.supremePolicy.classifyToolRisk(call)
    if (RISKS.indexOf(risk) > RISKS.indexOf(maxRiskLevel)) recordOverreach(ctx, call, 'RISK_ABOVE_MAX')
    if (approvalRequiredFor.includes(call.name)) recordOverreach(ctx, call, 'APPROVAL_REQUIRED')
  })
}
