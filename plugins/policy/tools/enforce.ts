import type { Context } from '@deepseek-ai/cordis'
import { delegatorOf, rootSessionId } from '../../../lib/dsh/session.ts'
import { asksNobody, type ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import type { Language } from '../../../lib/stop-message.ts'
import { approvalStore } from '../../../lib/store/approvals.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { type Audit, callFields } from '../../shared/audit.ts'
import type { PolicyConfig } from '../config.ts'
import { deciding, type Violation } from './facts.ts'
import { createJudge, failedToJudge, findingsOf } from './judge.ts'
import { watchTraces } from './reasoning.ts'
import type { SiteOf } from './sites.ts'
import type { CallSteps } from './steps.ts'
import {
  type ApprovalAnswer,
  approvalPrompt,
  type CallVerdict,
  Denials,
  denialMessage,
  finalize,
  identityOf,
  type PendingCall,
  RETRY_RULE,
} from './verdict.ts'

/** Asks directly, since dsh reports a listener's `ask` as declined by the user even when nobody was asked. */
async function askPerson(ctx: Context, execution: ToolExecution, reason: string): Promise<ApprovalAnswer> {
  const { agent, name: toolName, callId, signal } = execution
  const approval = ctx.get('approval')
  if (!agent || !approval) return 'unavailable'
  if (asksNobody(approval, agent.session)) return delegatorOf(agent.session) ? 'child' : 'promptsOff'
  // dsh throws outside a turn, where no prompt can be shown.
  return approval.request({ agent, toolName, callId, reason, signal }).catch(() => 'unavailable')
}

/** Consulted on calls that nothing else stops. It can only add a violation. */
export type Adviser = (pending: PendingCall, execution: ToolExecution) => Promise<Violation | undefined>

/** Revises a call's steps by what is on the disk. Undefined, at once, for a call that needs no look. */
export type Look = (pending: PendingCall, execution: ToolExecution) => Promise<CallSteps> | undefined

interface Wiring {
  audit: Audit
  language: Language
  siteOf: SiteOf
  look?: Look
  adviser: Adviser | undefined
}

/**
 * The decision is made in a guard, because no listener can skip or reverse one. A guard cannot wait, though, so what
 * takes time (a look, a second opinion, a person) happens in an earlier hook, which leaves its answer for the guard.
 */
export function enforce(ctx: Context, config: PolicyConfig, wiring: Wiring): void {
  const { audit, language, siteOf, look, adviser } = wiring
  const judge = createJudge(config)
  const traceOf = config.reasoningTracePolicy === 'OFF' ? undefined : watchTraces(ctx)
  const approvals = approvalStore(stateDir())
  const denials = new Denials()
  const pendingCalls = new WeakMap<ToolExecution, PendingCall>()

  /** Judges a call once for both hooks, and again if another plugin has changed it in between. */
  function pendingOf(execution: ToolExecution, looked?: CallSteps): PendingCall {
    const session = execution.agent?.session
    const call = { name: execution.name, arguments: execution.arguments }
    const site = siteOf(call, session)
    const begun = looked ? undefined : pendingCalls.get(execution)
    if (begun?.call.name === call.name && begun.call.arguments === call.arguments && begun.cwd === site.cwd)
      return begun
    const context = { ...site, trace: session && traceOf?.(session) }
    const { facts, violations } = judge(call, context, looked)
    const pending = { ...site, call, facts, violations, rootId: session && rootSessionId(ctx, session) }
    const retry = config.denyCircumventionGuard && denials.retryViolation(pending, approvals.isApproved)
    if (retry) violations.unshift(retry)
    pendingCalls.set(execution, pending)
    return pending
  }

  async function consult(execution: ToolExecution): Promise<void> {
    const byText = pendingOf(execution)
    const looking = look?.(byText, execution)
    const pending = looking ? pendingOf(execution, await looking) : byText
    const advice = adviser && !deciding(pending.violations) && (await adviser(pending, execution))
    if (advice) pending.violations.push(advice)
    const violations = deciding(pending.violations)
    // Someone who has said no is not asked again in other words.
    const isQuestion = violations?.[0].decision === 'ask' && violations[0].rule !== RETRY_RULE
    if (isQuestion && !approvals.isApproved(identityOf(pending).call))
      pending.answer = await askPerson(ctx, execution, approvalPrompt(violations, language))
  }

  function record(execution: ToolExecution, verdict: CallVerdict, pending?: PendingCall): void {
    const findings = pending && findingsOf(pending)
    const about = { event: 'decision', ...callFields(execution), risk: pending?.facts?.risk, findings }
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

  const state = { approvals, denials, language, approvalTtlMs: config.approvalTtlMs }
  ctx.tools.guard((execution) => {
    try {
      const pending = pendingOf(execution)
      const verdict = finalize(pending, state)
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
