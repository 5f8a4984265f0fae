import type { Localized } from '../../../lib/stop-message.ts'

/** One check's case against a call. */
export interface Violation {
  decision: 'ask' | 'deny'
  rule: string
  /** What is wrong, and what to do instead. */
  reason: Localized
  /** Recorded, but not enforced. */
  monitored?: boolean
  /** Where nobody can be asked, the model should revise the call rather than be offered a token. */
  revisable?: boolean
  /** What the call would do, in terms that survive rewording. */
  effects?: string[]
}

/** The first names the rule. */
export type Objections = [Violation, ...Violation[]]

/** Those that decide the call, if any do: the enforced denials, else the enforced questions. */
export function deciding(violations: readonly Violation[]): Objections | undefined {
  const enforced = violations.filter(({ monitored }) => !monitored)
  const denials = enforced.filter(({ decision }) => decision === 'deny')
  const [first, ...others] = denials.length > 0 ? denials : enforced
  return first && [first, ...others]
}

const MAX_QUOTED = 200

/** Part of a call, short enough for a message. */
export const quoted = (text: string): string => `"${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}"`
