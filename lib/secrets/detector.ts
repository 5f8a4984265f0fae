export const PII_KINDS = ['email', 'phone', 'card', 'iban', 'cn-id', 'us-ssn'] as const

export interface SensitiveMatch {
  /** `secret`, one of `PII_KINDS`, or the kind of a custom pattern. */
  kind: string
  /** More exactly what it is, such as `github-token`. */
  label: string
  start: number
  end: number
}

/**
 * Scanning must stay linear. So a pattern starts on a literal or a run's first character,
 * reads its left context by a bounded lookbehind, and never rescans what it has matched.
 */
export interface Detector {
  pattern: RegExp
  /** What the match really is, if anything. */
  judge(match: RegExpExecArray, text: string): SensitiveMatch | undefined
}

/** A finding that covers `value`, which ends where the match does, or `tail` characters sooner. */
export function findingAt(
  match: RegExpExecArray,
  kind: string,
  label: string,
  value = match[0],
  tail = 0,
): SensitiveMatch {
  const end = match.index + match[0].length - tail
  return { kind, label, start: end - value.length, end }
}
