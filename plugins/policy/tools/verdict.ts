import { operativeArguments, shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { howToAllow, type Surface } from '../../../lib/operator/command-line.ts'
import { type Language, type Localized, stopMessage, underRule } from '../../../lib/stop-message.ts'
import type { ApprovalStore } from '../../../lib/store/approvals.ts'
import { dshHome } from '../../../lib/store/locations.ts'
import type { StopOutcome } from '../../../lib/store/stops.ts'
import { hashValue } from '../../../lib/values.ts'
import type { Decision } from '../../../lib/vocabulary.ts'
import type { StopReport } from '../../shared/audit.ts'
import { type Answers, RETRY_RULE } from './answers.ts'
import { type DecidingViolations, deciding, type Violation } from './facts.ts'
import { allowingRule, type Judgment } from './judge.ts'
import { type Site, startingFolder } from './steps.ts'

/** Why a call that needed approval did not get it. */
const NO_APPROVAL = {
  rejected: { en: 'The user declined it.', 'zh-CN': '用户已拒绝该调用。' },
  cancelled: { en: 'The request for approval was cancelled.', 'zh-CN': '审批请求已被取消。' },
  unavailable: {
    en: 'It needs approval, and nobody can be asked in a headless run.',
    'zh-CN': '该调用需要审批，但无界面运行时无人可以确认。',
  },
  child: {
    en: 'It needs approval, and a child session cannot ask for it.',
    'zh-CN': '该调用需要审批，但子会话无法发起审批。',
  },
  promptsOff: {
    en: 'It needs approval, and prompts are off in this session (approval policy "never", which full access selects).',
    'zh-CN': '该调用需要审批，但本会话已关闭审批提示（审批策略为 "never"，完全访问模式会选用此策略）。',
  },
  unasked: {
    en: 'It needs approval, and none was asked for: another plugin skipped that step, or an approval was just used up.',
    'zh-CN': '该调用需要审批，但未能发起：其他插件跳过了审批步骤，或批准刚刚已被用掉。',
  },
} satisfies Record<string, Localized>

type NoApproval = keyof typeof NO_APPROVAL

export type ApprovalAnswer = 'allowed-once' | NoApproval

const WORDING = {
  en: {
    asking: 'Held by supreme ',
    also: 'Also ',
    more: (count: number) => `…and ${count} more.`,
    answeredBy: (plugins: string) => `Answered by ${plugins}.`,
    token: (how: string) => `To let this exact call through once when it is repeated, the user can ${how}`,
  },
  'zh-CN': {
    asking: 'supreme 请求确认',
    also: '此外',
    more: (count: number) => `……另有 ${count} 项。`,
    answeredBy: (plugins: string) => `由 ${plugins} 作答。`,
    token: (how: string) => `如需在原样重发时放行该调用一次，用户可${how}`,
  },
}

const MAX_REASONS = 5

/** One approval covers the whole call, so every reason is given and not only the first. */
function otherReasons(violations: DecidingViolations, language: Language): string[] {
  const { also, more } = WORDING[language]
  const lines = [...new Set(violations.map(({ rule, reason }) => also + underRule(rule, reason[language], language)))]
  const shown = lines.slice(1, MAX_REASONS)
  return lines.length > MAX_REASONS ? [...shown, more(lines.length - MAX_REASONS)] : shown
}

/** Why a call is stopped, without the advice that is meant for the model. */
export function reasonsForPerson([first, ...others]: DecidingViolations, language: Language): string {
  const worded = (violation: Violation) => ({ ...violation, reason: violation.forPerson ?? violation.reason })
  const violations: DecidingViolations = [worded(first), ...others.map(worded)]
  return [violations[0].reason[language], ...otherReasons(violations, language)].join('\n')
}

export const approvalPrompt = (violations: DecidingViolations, language: Language): string =>
  WORDING[language].asking + underRule(violations[0].rule, reasonsForPerson(violations, language), language)

function denialMessage(
  violations: DecidingViolations,
  language: Language,
  { refusal, token, surface }: { refusal?: NoApproval; token?: string; surface?: Surface } = {},
): string {
  const [{ rule, reason }] = violations
  return [
    stopMessage(rule, reason[language], language),
    ...otherReasons(violations, language),
    refusal && NO_APPROVAL[refusal][language],
    token && WORDING[language].token(howToAllow(dshHome(), ['allow', 'once', token], surface)[language]),
  ]
    .filter(Boolean)
    .join('\n')
}

/** One call on its way through the policy. */
export interface PendingCall extends Judgment, Site {
  /** As it was judged. */
  call: ToolCall
  /** The session that a person started, so that a child cannot retry what its parent was refused. */
  rootId: string | undefined
  answer?: ApprovalAnswer
  /** The plugins that answered in a person's place. */
  answeredBy?: string[]
}

/** What an approval is bound to. It leaves out the session, so that it serves a rerun. */
export function identityOf({ call, ...site }: Site & { call: ToolCall }): { call: string; cwd: string } {
  const shell = shellCommandOf(call)
  const cwd = startingFolder(call, site)
  const content = shell ? shell.command.trim() : operativeArguments(call)
  return { call: hashValue([call.name, content, cwd]), cwd }
}

export interface CallVerdict {
  decision: Decision
  /** Absent where no rule matched and no check found anything. */
  rule: string | undefined
  /** How an `ask` was answered. */
  outcome?: string
  /** Present when the call is stopped. */
  message?: string
  /** Present when the call was stopped or approved. */
  report?: StopReport
}

/** For a call that no answer can let through. */
export function denied(violations: DecidingViolations, language: Language): CallVerdict & { message: string } {
  const [{ rule }] = violations
  const report = { rule, reason: reasonsForPerson(violations, language) }
  return { decision: 'deny', rule, message: denialMessage(violations, language), report }
}

interface VerdictState {
  approvals: ApprovalStore
  answers: Answers
  approvalTtlMs: number
  surface(): Surface
  language: Language
}

function approved({ answer, answeredBy = [] }: PendingCall, report: StopReport, language: Language): CallVerdict {
  const { rule, reason } = report
  if (answer !== 'allowed-once')
    return { decision: 'allow', rule, outcome: 'token', report: { ...report, outcome: 'allowed-once' } }
  const byPlugin = `${WORDING[language].answeredBy(answeredBy.join(', '))} ${reason}`
  const ending: StopReport =
    answeredBy.length > 0 ? { rule, reason: byPlugin, outcome: 'auto-approved' } : { ...report, outcome: 'approved' }
  return { decision: 'allow', rule, outcome: 'approved', report: ending }
}

const refusalIn = (answer: ApprovalAnswer = 'unasked') => (answer === 'allowed-once' ? 'unasked' : answer)

/** Any other refusal means that nobody could be asked. */
const ANSWERED: Partial<Record<NoApproval, StopOutcome>> = { rejected: 'refused', cancelled: 'cancelled' }

/** The final decision on a call. It spends an approval or issues a token, and remembers what was refused. */
export function finalize(pending: PendingCall, state: VerdictState): CallVerdict {
  const { approvals, answers, approvalTtlMs, language } = state
  const violations = deciding(pending.violations)
  if (!violations) return { decision: 'allow', rule: allowingRule(pending) }

  const [{ decision, rule, revisable }] = violations
  const { rootId, answer } = pending
  const stopped = { ...identityOf(pending), tool: pending.call.name, rule, ttlMs: approvalTtlMs }
  const report = { rule, reason: reasonsForPerson(violations, language) }
  if (decision === 'ask' && (answer === 'allowed-once' || approvals.use(stopped))) {
    if (rootId) answers.noteApproval(rootId, violations)
    return approved(pending, report, language)
  }

  const isRetry = rule === RETRY_RULE
  const refusal = decision === 'ask' && !isRetry ? refusalIn(answer) : undefined
  const effects = violations.flatMap((violation) => violation.effects ?? [])
  if (rootId && !isRetry && refusal !== 'cancelled')
    answers.noteRefusal(rootId, effects, { call: stopped.call, decision, rule })
  const answered = refusal && ANSWERED[refusal]
  const token = decision === 'ask' && !answered && !revisable ? approvals.request(stopped) : undefined
  return {
    decision: isRetry ? 'deny' : decision,
    rule,
    outcome: refusal,
    message: denialMessage(violations, language, { refusal, token, surface: state.surface() }),
    report: { ...report, token, outcome: refusal ? (answered ?? 'unattended') : 'denied' },
  }
}
