import type { Context } from '@deepseek-ai/cordis'
import type { ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import type { Language } from '../../../lib/language.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import type { Audit } from '../../shared/audit.ts'
import { rootSessionId } from '../../shared/session-tree.ts'
import { approvalStore } from './approvals.ts'
import type { ToolConfig } from './config.ts'
import { Denials, RETRY_RULE } from './denials.ts'
import { createJudge, failedToJudge, findingsOf } from './judge.ts'
import { approvalPrompt, denialMessage } from './messages.ts'
import { type Hearing, identityOf } from './pending-call.ts'
import { askPerson } from './person.ts'
import type { SiteOf } from './sites.ts'
import { watchTraces } from './traces.ts'
import { settle, type Verdict } from './verdict.ts'
import { deciding, type Objection } from './violation.ts'

/** Consulted on calls that nothing else stops. It can only add an objection. */
export type Adviser = (hearing: Hearing, execution: ToolExecution) => Promise<Objection | undefined>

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
  const hearings = new WeakMap<ToolExecution, Hearing>()

  function hear(execution: ToolExecution): Hearing {
    const session = execution.agent?.session
    const call = { name: execution.name, arguments: execution.arguments }
    const site = siteOf(call, session)
    const begun = hearings.get(execution)
    if (begun?.call.name === call.name && begun.call.arguments === call.arguments && begun.cwd === site.cwd)
      return begun
    const scene = { ...site, depth: session?.header.delegationDepth, trace: session && traceOf?.(session) }
    const { facts, objections } = judge(call, scene)
    const hearing = { ...site, call, facts, objections, rootId: session && rootSessionId(ctx, session) }
    const retry = config.denyCircumventionGuard && denials.objectTo(hearing, approvals.isApproved)
    if (retry) objections.unshift(retry)
    hearings.set(execution, hearing)
    return hearing
  }

  async function consult(execution: ToolExecution): Promise<void> {
    const hearing = hear(execution)
    const advice = adviser && !deciding(hearing.objections) && (await adviser(hearing, execution))
    if (advice) hearing.objections.push(advice)
    const objections = deciding(hearing.objections)
    // Someone who has said no is not asked again in other words.
    const isQuestion = objections?.[0].decision === 'ask' && objections[0].rule !== RETRY_RULE
    if (isQuestion && !approvals.isApproved(identityOf(hearing).call))
      hearing.answer = await askPerson(ctx, execution, approvalPrompt(objections, language))
  }

  function record({ name: tool, callId, agent }: ToolExecution, verdict: Verdict, hearing?: Hearing): void {
    const findings = hearing && findingsOf(hearing)
    const about = {
      event: 'decision',
      sessionId: agent?.session.id,
      tool,
      callId,
      risk: hearing?.facts?.risk,
      findings,
    }
    if (findings) audit({ ...about, event: 'sensitive_arguments' })
    for (const { decision, rule, monitored } of hearing?.objections ?? [])
      if (monitored) audit({ ...about, decision, rule, monitored })
    if (verdict.rule) audit({ ...about, decision: verdict.decision, rule: verdict.rule, outcome: verdict.outcome })
  }

  function failClosed(execution: ToolExecution, error: unknown): string {
    const objection = failedToJudge(error)
    record(execution, objection)
    return denialMessage([objection], language)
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
      const hearing = hear(execution)
      const verdict = settle(hearing, records)
      record(execution, verdict, hearing)
      return verdict.message
    } catch (error) {
      return failClosed(execution, error)
    } finally {
      hearings.delete(execution)
    }
  })

  ctx.on('session/disposed', (session) => denials.release(session.id))
}
