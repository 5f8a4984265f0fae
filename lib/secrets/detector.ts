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
export function findingAt(match: RegExpExecArray, kind: string, label: string, value = match[0], tail = 0) {
  const end = match.index + match[0].length - tail
  return { kind, label, start: end - value.length, end }
}

// Whether a value could be a real credential. A false alarm hides source code from the model, so in doubt it is not.

/** `$TOKEN`, `%TOKEN%`, `$env:TOKEN`, `${token}`, `{{ token }}`, `%(token)s`, `<token>`, `__TOKEN__`. */
const TEMPLATE = /^[$%@:#&!][A-Za-z_]+%?$|^\$[A-Z_]{3}|^\$env:|\$[{(]|\{\{|[#%]\{|%\(|^\{.*\}$|^<.*>$|^\[.*\]$|^__.*__$/
const MASK = /\*{3}|\.{3}|…|•|x{5}|X{5}|0{8}|12345678|abcdefg|ABCDEFG/
const STAND_IN =
  /your|example|sample|dummy|fake|placeholder|redacted|change.?(?:me|this|it)|replace|(?:^|[^a-z])(?:todo|here|mock|insert)(?:$|[^a-z])/i
/** `password`, `my-secret`, `test123`. */
const NAMES_ITSELF =
  /^(?:my|the|a|some|new|old|test|wrong|db|admin|user|root)?[-_]?(?:pass(?:wo?r?d)?|pwd?|secret|token|test|foo|bar)\d*!?$/i

export const isPlaceholder = (value: string): boolean =>
  TEMPLATE.test(value) || MASK.test(value) || STAND_IN.test(value) || NAMES_ITSELF.test(value)

const WORD = /[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])/g
const SAMPLE_CHARS = 200

/** Identifiers and prose are mostly pronounceable words; generated keys are not. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_CHARS)
  const characters = sample.replace(/[^A-Za-z\d]/g, '')
  if (new Set(characters).size < 6) return false
  if (/^[a-f\d]{16,}$/i.test(characters)) return true
  const words = (sample.match(WORD) ?? []).filter((word) => /[aeiouy]/i.test(word) && !/[^aeiouy]{5}/i.test(word))
  const wordShare = words.join('').length / characters.length
  return wordShare < (/\d/.test(characters) ? 0.7 : 0.5)
}
