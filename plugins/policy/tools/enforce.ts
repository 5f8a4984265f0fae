import type { Context } from '@deepseek-ai/cordis'
import { rootSessionId } from '../../../lib/dsh/session.ts'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import type { Language } from '../../../lib/stop-message.ts'
import { approvalStore } from '../../../lib/store/approvals.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import type { Audit } from '../../shared/audit.ts'
import type { ToolConfig } from './config.ts'
import { Denials, RETRY_RULE } from './denials.ts'
import { createJudge, failedToJudge, findingsOf } from './judge.ts'
import { approvalPrompt, denialMessage } from './messages.ts'
import { identityOf, type PendingCall } from './pending-call.ts'
import { askPerson } from './person.ts'
import type { SiteOf } from './sites.ts'
import { watchTraces } from './traces.ts'
import { finalize, type Verdict } from './verdict.ts'
import { deciding, type Violation } from './violation.ts'

/** Consulted on calls that nothing else stops. It can only add an objection. */
export type Adviser = (pending: PendingCall, execution: ToolExecution) => Promise<Violation | undefined>

interface Wiring {
  audit: Audit
  language: Language
  siteOf: SiteOf
  adviser: Adviser | undefined
}

/**
 * A guard has the last word, because no listener can skip or reverse it. It cannot wait, though,
 * so what takes time (a second opinion, a person) happens before, and only ever leaves it an answer.
 */
export function enforce(ctx: Context, config: ToolConfig, { audit, language, siteOf, adviser }: Wiring): void {
  const judge = createJudge(config)
  const traceOf = config.reasoningTracePolicy === 'OFF' ? undefined : watchTraces(ctx)
  const approvals = approvalStore(stateDir())
  const denials = new Denials()
  const pendingCalls = new WeakMap<ToolExecution, PendingCall>()

  function hear(execution: ToolExecution): PendingCall {
    const session = execution.agent?.session
    const call = { name: execution.name, arguments: execution.arguments }
    const site = siteOf(call, session)
    const begun = pendingCalls.get(execution)
    if (begun?.call.name === call.name && begun.call.arguments === call.arguments && begun.cwd === site.cwd)
      return begun
    const context = { ...site, depth: session?.header.delegationDepth, trace: session && traceOf?.(session) }
    const { facts, violations } = judge(call, context)
    const pending = { ...site, call, facts, violations, rootId: session && rootSessionId(ctx, session) }
    const retry = config.denyCircumventionGuard && denials.objectTo(pending, approvals.isApproved)
    if (retry) violations.unshift(retry)
    pendingCalls.set(execution, pending)
    return pending
  }

  async function consult(execution: ToolExecution): Promise<void> {
    const pending = hear(execution)
    const advice = adviser && !deciding(pending.violations) && (await adviser(pending, execution))
    if (advice) pending.violations.push(advice)
    const violations = deciding(pending.violations)
    // Someone who has said no is not asked again in other words.
    const isQuestion = violations?.[0].decision === 'ask' && violations[0].rule !== RETRY_RULE
    if (isQuestion && !approvals.isApproved(identityOf(pending).call))
      pending.answer = await askPerson(ctx, execution, approvalPrompt(violations, language))
  }

  function record({ name: tool, callId, agent }: ToolExecution, verdict: Verdict, pending?: PendingCall): void {
    const findings = pending && findingsOf(pending)
    const about = {
      event: 'decision',
      sessionId: agent?.session.id,
      tool,
      callId,
      risk: pending?.facts?.risk,
      findings,
    }
    if (findings) audit({ ...about, event: 'sensitive_arguments' })
    for (const { decision, rule, monitored } of pending?.violations ?? [])
      if (monitored) audit({ ...about, decision, rule, monitored })
    if (verdict.rule) audit({ ...about, decision: verdict.decision, rule: verdict.rule, outcome: verdict.outcome })
  }

  function failClosed(execution: ToolExecution, error: unknown): string {
    const violation = failedToJudge(error)
    record(execution, violation)
    return denialMessage([violation], language)
  }

  ctx.on('tools/pre-execute', async (execution, next) => {
    const decision = await next()
    if (decision.kind === 'deny') return decision
    try {
      await consult(execution)
      return decision
    } catch (error) {
      return { kind: 'deny', reason: failClosed(execution, error) }
    }
  })

  const records = { approvals, denials, language, approvalTtlMs: config.approvalTtlMs }
  ctx.tools.guard((execution) => {
    try {
      const pending = hear(execution)
      const verdict = finalize(pending, records)
      record(execution, verdict, pending)
      return verdict.message
    } catch (error) {
      return failClosed(execution, error)
    } finally {
      pendingCalls.delete(execution)
    }
  })

  ctx.on('session/disposed', (session) => denials.release(session.id))
}
