import type { Landmarks, Run } from './landmarks.ts'

export const PII_KINDS = ['email', 'phone', 'card', 'iban', 'cn-id', 'us-ssn'] as const

export interface SensitiveMatch {
  /** `secret`, one of `PII_KINDS`, or the kind of a custom pattern. */
  kind: string
  /** More exactly what it is, such as `github-token`. */
  label: string
  start: number
  end: number
  /** The name that the value is kept under, such as `STRIPE_KEY`. */
  name?: string | undefined
  /** The secrets themselves, where the text is an encoding or a part of them. */
  values?: string[]
}

/** Findings in any order. Its time must be linear in the text. */
export type Detector = (text: string) => SensitiveMatch[]

interface PatternRule {
  /** Starts on a literal or a run's first character, and reads its left context by a bounded lookbehind. */
  pattern: RegExp
  /** What the match really is, if anything. */
  judge(match: RegExpExecArray, text: string): SensitiveMatch | undefined
}

export const byPattern =
  ({ pattern, judge }: PatternRule): Detector =>
  (text) => {
    const found: SensitiveMatch[] = []
    pattern.lastIndex = 0
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const finding = judge(match, text)
      if (finding) found.push(finding)
      if (match[0] === '') pattern.lastIndex++
    }
    return found
  }

/** A detector that looks only at a text's landmarks. */
export type Guided = (text: string, landmarks: Landmarks) => SensitiveMatch[]

/** Another match may start in the end of one that is nothing, as in `key="token" value="…"`. */
const REREAD = 40

/** For a sticky pattern that starts on one of the keywords of `landmarks.ts`. */
export const atKeywords =
  ({ pattern, judge }: PatternRule): Guided =>
  (text, { keywords }) => {
    const found: SensitiveMatch[] = []
    let covered = 0
    for (const start of keywords) {
      pattern.lastIndex = start
      const match = start >= covered && pattern.exec(text)
      if (!match) continue
      const finding = judge(match, text)
      if (finding) found.push(finding)
      covered = start + match[0].length - (finding ? 0 : REREAD)
    }
    return found
  }

/** A finding that covers `value`, which is the last such text in the match. */
export function findingAt(match: RegExpExecArray, kind: string, label: string, value = match[0]): SensitiveMatch {
  const start = match.index + match[0].lastIndexOf(value)
  return { kind, label, start, end: start + value.length }
}

/** The labels of what is found by its surroundings, and so may have another label in another place. */
export const CONTEXT_LABELS = ['credential', 'url-password', 'authorization']

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const COLOURS_AND_ZEROS = /\x1b\[[\d;]{0,40}[mK]|\0/g

/** The text that a finding covers, as a terminal shows it. */
export const textAt = (text: string, { start, end }: Run): string =>
  text.slice(start, end).replace(COLOURS_AND_ZEROS, '')

/** The secrets that a finding stands for. */
export const valuesAt = (text: string, finding: SensitiveMatch): string[] => finding.values ?? [textAt(text, finding)]
