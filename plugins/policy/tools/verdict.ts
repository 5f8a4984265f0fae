import type { Language } from '../../../lib/language.ts'
import type { Decision } from '../../../lib/vocabulary.ts'
import type { ApprovalStore } from './approvals.ts'
import { type Denials, RETRY_RULE } from './denials.ts'
import { allowingRule } from './judge.ts'
import { denialMessage } from './messages.ts'
import { type Hearing, identityOf } from './pending-call.ts'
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

const refusalIn = (answer: Hearing['answer']) => (answer && answer !== 'allowed-once' ? answer : 'unasked')

/** Closes a hearing: spends an approval or issues a token, and remembers what was refused. */
export function settle(hearing: Hearing, { approvals, denials, approvalTtlMs, language }: Records): Verdict {
  const objections = deciding(hearing.objections)
  if (!objections) return { decision: 'allow', rule: allowingRule(hearing) }

  const [{ decision, rule, revisable }] = objections
  const { rootId, answer } = hearing
  const stopped = { ...identityOf(hearing), tool: hearing.call.name, rule, ttlMs: approvalTtlMs }
  const effects = objections.flatMap((objection) => objection.effects ?? [])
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
  const message = denialMessage(objections, language, { refusal, token })
  return { decision: isRetry ? 'deny' : decision, rule, outcome: refusal, message }
}
