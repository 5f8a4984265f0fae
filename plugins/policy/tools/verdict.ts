import type { Language } from '../../../lib/stop-message.ts'
import type { ApprovalStore } from '../../../lib/store/approvals.ts'
import type { Decision } from '../../../lib/vocabulary.ts'
import { type Denials, RETRY_RULE } from './denials.ts'
import { allowingRule } from './judge.ts'
import { denialMessage } from './messages.ts'
import { identityOf, type PendingCall } from './pending-call.ts'
import { deciding } from './violation.ts'

export interface Verdict {
  decision: Decision
  /** Absent where nothing had anything to say about the call. */
  rule: string | undefined
  /** How a question was answered. */
  outcome?: string
  /** Present when the call is stopped. */
  message?: string
}

export interface Records {
  approvals: ApprovalStore
  denials: Denials
  approvalTtlMs: number
  language: Language
}

const refusalIn = (answer: PendingCall['answer']) => (answer && answer !== 'allowed-once' ? answer : 'unasked')

/** Closes a hearing: spends an approval or issues a token, and remembers what was refused. */
export function finalize(pending: PendingCall, { approvals, denials, approvalTtlMs, language }: Records): Verdict {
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
