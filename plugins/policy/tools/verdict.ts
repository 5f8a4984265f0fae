import { operativeArguments, shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { howToAllow } from '../../../lib/operator/command-line.ts'
import { type Language, type Localized, stopMessage, underRule } from '../../../lib/stop-message.ts'
import type { ApprovalStore } from '../../../lib/store/approvals.ts'
import { dshHome } from '../../../lib/store/locations.ts'
import { BoundedMap, getOrSet, hashValue, sha256 } from '../../../lib/values.ts'
import type { Decision } from '../../../lib/vocabulary.ts'
import { type DecidingViolations, deciding, type Violation } from './facts.ts'
import { allowingRule, type Judgment } from './judge.ts'
import { effectsOf, type Site, startingFolder } from './steps.ts'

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
    token: (how: string) => `To let this exact call through once when it is repeated, the user can ${how}`,
  },
  'zh-CN': {
    asking: 'supreme 请求确认',
    also: '此外',
    more: (count: number) => `……另有 ${count} 项。`,
    token: (how: string) => `如需在原样重发时放行该调用一次，用户可${how}`,
  },
}

const MAX_REASONS = 5

/** One approval covers the whole call, so a person sees every reason and not only the first. */
function otherReasons(violations: DecidingViolations, language: Language): string[] {
  const { also, more } = WORDING[language]
  const lines = [...new Set(violations.map(({ rule, reason }) => also + underRule(rule, reason[language], language)))]
  const shown = lines.slice(1, MAX_REASONS)
  return lines.length > MAX_REASONS ? [...shown, more(lines.length - MAX_REASONS)] : shown
}

export function approvalPrompt(violations: DecidingViolations, language: Language): string {
  const [{ rule, reason }] = violations
  const opening = WORDING[language].asking + underRule(rule, reason[language], language)
  return [opening, ...otherReasons(violations, language)].join('\n')
}

export function denialMessage(
  violations: DecidingViolations,
  language: Language,
  { refusal, token }: { refusal?: NoApproval; token?: string } = {},
): string {
  const [{ rule, reason }] = violations
  return [
    stopMessage(rule, reason[language], language),
    ...otherReasons(violations, language),
    refusal && NO_APPROVAL[refusal][language],
    token && WORDING[language].token(howToAllow(dshHome(), ['allow', 'once', token])[language]),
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
}

/** What an approval is bound to. It leaves out the session, so that it serves a rerun. */
export function identityOf({ call, ...site }: Site & { call: ToolCall }): { call: string; cwd: string } {
  const shell = shellCommandOf(call)
  const cwd = startingFolder(call, site)
  const content = shell ? shell.command.trim() : operativeArguments(call)
  return { call: hashValue([call.name, content, cwd]), cwd }
}

interface Denial extends Pick<Violation, 'decision' | 'rule'> {
  /** The hash of the call that was stopped. */
  call: string
}

export const RETRY_RULE = 'deny_retry'

const MAX_SESSIONS = 256
const MAX_EFFECTS = 256

/** It has the decision of the earlier stop, so that a person can still approve the retry of an `ask`. */
const retryOf = ({ decision, rule }: Denial, effects: string[]): Violation => ({
  decision,
  rule: RETRY_RULE,
  effects,
  reason: {
    en: `This does the same as an earlier call that rule ${rule} stopped. Do not reword it: tell the user.`,
    'zh-CN': `此调用与先前被规则 ${rule} 拦截的调用效果相同。请勿改写后重试，而应告知用户。`,
  },
})

/** What each session was refused, as hashes. */
export class Denials {
  readonly #sessions = new BoundedMap<string, BoundedMap<string, Denial>>(MAX_SESSIONS)

  remember(sessionId: string, effects: string[], denial: Denial): void {
    if (effects.length === 0) return
    const denied = getOrSet(this.#sessions, sessionId, () => new BoundedMap(MAX_EFFECTS))
    for (const effect of effects) denied.set(sha256(effect), denial)
  }

  /** Finds a reworded retry. An exact repeat is left to its own rule, which a person may still lift. */
  retryViolation(pending: PendingCall, isApproved: (call: string) => boolean): Violation | undefined {
    const denied = pending.rootId && this.#sessions.get(pending.rootId)
    if (!denied || !pending.facts) return undefined
    const repeated = effectsOf(pending.facts.steps).filter((effect) => denied.has(sha256(effect)))
    if (repeated.length === 0) return undefined
    const { call } = identityOf(pending)
    const earlier = [...new Set(repeated.flatMap((effect) => denied.get(sha256(effect)) ?? []))].filter(
      (denial) => denial.call !== call && !isApproved(denial.call),
    )
    const strictest = earlier.find(({ decision }) => decision === 'deny') ?? earlier[0]
    return strictest && retryOf(strictest, repeated)
  }

  clear(sessionId: string, effects: string[]): void {
    for (const effect of effects) this.#sessions.get(sessionId)?.delete(sha256(effect))
  }

  release(sessionId: string): void {
    this.#sessions.delete(sessionId)
  }
}

export interface CallVerdict {
  decision: Decision
  /** Absent where no rule matched and no check found anything. */
  rule: string | undefined
  /** How an `ask` was answered. */
  outcome?: string
  /** Present when the call is stopped. */
  message?: string
}

interface VerdictState {
  approvals: ApprovalStore
  denials: Denials
  approvalTtlMs: number
  language: Language
}

const refusalIn = (answer: ApprovalAnswer = 'unasked') => (answer === 'allowed-once' ? 'unasked' : answer)

/** The final decision on a call. It spends an approval or issues a token, and remembers what was refused. */
export function finalize(
  pending: PendingCall,
  { approvals, denials, approvalTtlMs, language }: VerdictState,
): CallVerdict {
  const violations = deciding(pending.violations)
  if (!violations) return { decision: 'allow', rule: allowingRule(pending) }

  const [{ decision, rule, revisable }] = violations
  const { rootId, answer } = pending
  const stopped = { ...identityOf(pending), tool: pending.call.name, rule, ttlMs: approvalTtlMs }
  const effects = violations.flatMap((violation) => violation.effects ?? [])
  if (decision === 'ask' && (answer === 'allowed-once' || approvals.use(stopped))) {
    if (rootId) denials.clear(rootId, effects)
    return { decision: 'allow', rule, outcome: answer === 'allowed-once' ? 'approved' : 'token' }
  }

  const isRetry = rule === RETRY_RULE
  const refusal = decision === 'ask' && !isRetry ? refusalIn(answer) : undefined
  if (rootId && !isRetry && refusal !== 'cancelled')
    denials.remember(rootId, effects, { call: stopped.call, decision, rule })
  const offersToken = decision === 'ask' && refusal !== 'rejected' && refusal !== 'cancelled' && !revisable
  const token = offersToken ? approvals.request(stopped) : undefined
  const message = denialMessage(violations, language, { refusal, token })
  return { decision: isRetry ? 'deny' : decision, rule, outcome: refusal, message }
}
