import type { Context } from '@deepseek-ai/cordis'
import { delegatorOf, rootSessionId } from '../../lib/dsh/session.ts'
import type { ToolExecution } from '../../lib/dsh/tool-pipeline.ts'
import { toolMatcher } from '../../lib/match/tools.ts'
import type { AuditEvent } from '../../lib/store/audit.ts'
import { RISKS } from '../../lib/vocabulary.ts'
import { type Audit, callFields } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import type { WorkflowPolicyConfig } from './config.ts'

type Overreach = 'RISK_ABOVE_MAX' | 'APPROVAL_REQUIRED' | 'PATH_SCOPE_EXCEEDED'

export const isChildCall = ({ agent }: ToolExecution): boolean => Boolean(agent && delegatorOf(agent.session))

export const overreachEvent = (ctx: Context, call: ToolExecution, rule: Overreach): AuditEvent => ({
  event: 'overreach_suspected',
  rule,
  ...callFields(call),
  rootSessionId: call.agent && rootSessionId(ctx, call.agent.session),
  risk: ctx.supremePolicy.classifyToolRisk(call),
})

/** Records a child's calls that are too risky or on a listed tool, whether or not they run. It stops nothing. */
export function auditOverreach(ctx: Context, config: WorkflowPolicyConfig, audit: Audit): void {
  const needsApproval = toolMatcher(config.approvalRequiredFor)
  onEveryCall(ctx, 'tools/result', (call) => {
    if (!isChildCall(call)) return
    const risk = ctx.supremePolicy.classifyToolRisk(call)
    if (RISKS.indexOf(risk) > RISKS.indexOf(config.maxRiskLevel)) audit(overreachEvent(ctx, call, 'RISK_ABOVE_MAX'))
    if (needsApproval(call)) audit(overreachEvent(ctx, call, 'APPROVAL_REQUIRED'))
  })
}
