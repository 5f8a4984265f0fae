import type { Context } from '@deepseek-ai/cordis'
import { guardMode } from '../../../lib/config-entries.ts'
import { answeredBy } from '../../../lib/dsh/answerers.ts'
import { delegatorOf, rootSessionId, type Session } from '../../../lib/dsh/session.ts'
import { isMcpTool, QUESTION_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { asksNobody, type ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import { isPrompt } from '../../../lib/dsh/transcript.ts'
import { webAppPort } from '../../../lib/dsh/web-app.ts'
import { mcpHints } from '../../../lib/mcp/hints.ts'
import type { Knowledge } from '../../../lib/secrets/knowledge.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { approvalStore } from '../../../lib/store/approvals.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { getOrSet } from '../../../lib/values.ts'
import type { Audit } from '../../shared/audit.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import type { PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import type { ConfigOf } from '../repositories.ts'
import { Answers, RETRY_RULE } from './answers.ts'
import { deciding, type Violation } from './facts.ts'
import { createJudge, failedToJudge, type Judge, TOO_DEEP } from './judge.ts'
import { watchTraces } from './reasoning.ts'
import { recordVerdicts } from './recording.ts'
import type { SiteOf } from './sites.ts'
import type { CallSteps } from './steps.ts'
import { type ApprovalAnswer, approvalPrompt, denied, finalize, identityOf, type PendingCall } from './verdict.ts'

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
  siteOf: SiteOf
  configOf: ConfigOf
  /** Gets the steps of each call that is judged, so that nothing later has to read the call again. */
  judged: WeakMap<ToolExecution, CallSteps>
  look?: Look
  adviser: Adviser | undefined
  knowledgeOf(session: Session | undefined): Knowledge
}

/**
 * The decision is made in a guard, because no listener can skip or reverse one. A guard cannot wait, though, so what
 * takes time (a look, a second opinion, a person) happens in an earlier hook, which leaves its answer for the guard.
 */
export function enforce(ctx: Context, config: PolicyConfig, wiring: Wiring): void {
  const { audit, siteOf, configOf, judged, look, adviser, knowledgeOf } = wiring
  const judges = new WeakMap<PolicyConfig, Judge>()
  const traceOf = config.reasoningTracePolicy === 'OFF' ? undefined : watchTraces(ctx)
  const approvals = approvalStore(stateDir())
  const answers = new Answers()
  const hints = mcpHints(ctx, languageOf(config.lang))
  const pendingCalls = new WeakMap<ToolExecution, PendingCall>()
  const tooDeep = new WeakSet<ToolExecution>()
  const languageFor = ({ agent }: ToolExecution) => languageIn(ctx, config, agent?.session)
  const record = recordVerdicts(ctx, audit, languageFor)

  /** Drops what the session has had approved, and adds a retry of what it was refused. */
  function applyAnswers(pending: PendingCall): void {
    const { rootId, facts } = pending
    if (!rootId || !facts) return
    pending.violations = pending.violations.filter((violation) => !answers.covers(rootId, violation))
    // An exact repeat is left to its own rule, which a person may still lift.
    const stands = ({ call }: { call: string }) => call !== identityOf(pending).call && !approvals.isApproved(call)
    const retry = config.denyCircumventionGuard && answers.retryIn(rootId, facts.steps, stands)
    if (retry) pending.violations.unshift(retry)
  }

  /** Judges a call once for both hooks, and again if another plugin has changed it in between. */
  function pendingOf(execution: ToolExecution, looked?: CallSteps): PendingCall {
    const session = execution.agent?.session
    const call = { name: execution.name, arguments: execution.arguments }
    const site = siteOf(call, session)
    const begun = looked ? undefined : pendingCalls.get(execution)
    if (begun?.call.name === call.name && begun.call.arguments === call.arguments && begun.cwd === site.cwd)
      return begun
    const knowledge = () => knowledgeOf(session)
    const context = {
      ...site,
      knowledge,
      trace: session && traceOf?.(session),
      isDestructive: hints.isDestructive(call),
    }
    const inForce = configOf(session)
    const judge = getOrSet(judges, inForce, () => createJudge(inForce))
    const { facts, violations } = judge(call, context, looked)
    const pending = { ...site, call, facts, violations, rootId: session && rootSessionId(ctx, session) }
    applyAnswers(pending)
    pendingCalls.set(execution, pending)
    return pending
  }

  async function consult(execution: ToolExecution): Promise<void> {
    const needsHints = () => guardMode(configOf(execution.agent?.session), 'destructive-tool', 'ask') !== 'off'
    if (isMcpTool(execution) && needsHints()) await hints.learn(execution)
    const byText = pendingOf(execution)
    const looking = look?.(byText, execution)
    const pending = looking ? pendingOf(execution, await looking) : byText
    const advice = adviser && !deciding(pending.violations) && (await adviser(pending, execution))
    if (advice) pending.violations.push(advice)
    const violations = deciding(pending.violations)
    // Someone who has said no is not asked again in other words.
    const isQuestion = violations?.[0].decision === 'ask' && violations[0].rule !== RETRY_RULE
    if (!isQuestion || approvals.isApproved(identityOf(pending).call)) return
    const askedAt = performance.now()
    pending.answer = await askPerson(ctx, execution, approvalPrompt(violations, languageFor(execution)))
    pending.answeredBy = answeredBy(ctx, performance.now() - askedAt)
  }

  function failClosed(execution: ToolExecution, error: unknown): string {
    const verdict = denied([failedToJudge(error)], languageFor(execution))
    record(execution, verdict)
    return verdict.message
  }

  onEveryCall(ctx, 'tools/pre-execute', async (execution, next) => {
    const decision = await next()
    if (decision.kind === 'deny') return decision
    try {
      await consult(execution)
      return decision
    } catch (error) {
      return { kind: 'deny', reason: failClosed(execution, error) }
    }
  })

  const surface = () => (webAppPort(ctx) === undefined ? 'terminal' : 'chat')
  const state = { approvals, answers, surface, approvalTtlMs: config.approvalTtlMs }
  ctx.tools.guard((execution) => {
    try {
      const pending = pendingOf(execution)
      const verdict = finalize(pending, { ...state, language: languageFor(execution) })
      record(execution, verdict, pending)
      if (pending.facts) judged.set(execution, pending.facts)
      if (verdict.rule === TOO_DEEP.rule) tooDeep.add(execution)
      return verdict.message
    } catch (error) {
      return failClosed(execution, error)
    } finally {
      pendingCalls.delete(execution)
    }
  })

  // dsh's reminder of repeated calls would overflow the stack on such a call, and its error would replace our message.
  onEveryCall(
    ctx,
    'tools/post-execute',
    (execution, _result, next) => (tooDeep.has(execution) ? Promise.resolve({ kind: 'accept' }) : next()),
    { prepend: true },
  )

  // What a person asks for after a refusal is no retry. Refusals are kept by root session, so a child's task clears none.
  ctx.on('session/event', (session, event) => {
    if (isPrompt(event)) answers.forgetRefusals(session.id)
  })
  onEveryCall(ctx, 'tools/result', ({ name, agent }, result) => {
    if (name === QUESTION_TOOL && agent && !result.isError) answers.forgetRefusals(agent.session.id)
  })
  ctx.on('session/disposed', (session) => answers.release(session.id))
}
