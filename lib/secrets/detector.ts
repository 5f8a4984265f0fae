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
  /** How much of the end of a match that is nothing is read again, since another may start in it. */
  rereads?: number
}

export const byPattern =
  ({ pattern, judge, rereads = 0 }: PatternRule): Detector =>
  (text) => {
    const found: SensitiveMatch[] = []
    pattern.lastIndex = 0
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const finding = judge(match, text)
      if (finding) found.push(finding)
      pattern.lastIndex = Math.max(match.index + 1, pattern.lastIndex - (finding ? 0 : rereads))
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

const KEY_CHARACTERS = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[\w+/.~-]/.test(String.fromCharCode(code))),
)
const MIN_RUN = 16

export interface Run {
  start: number
  end: number
}

/** Names and paths have no digit, and few capitals. */
function mayBeGenerated(text: string, { start, end }: Run): boolean {
  let capitals = 0
  for (let at = start; at < end; at++) {
    const code = text.charCodeAt(at)
    if (code >= 48 && code <= 57) return true
    if (code >= 65 && code <= 90) capitals++
  }
  return capitals * 5 > end - start
}

/** The long runs of the characters that keys are made of. Most text has few, so this reads little of it. */
export function keyRuns(text: string): Run[] {
  const isKeyAt = (at: number) => {
    const code = text.charCodeAt(at)
    return code < 128 && KEY_CHARACTERS[code] === 1
  }
  const runs: Run[] = []
  for (let start = 0; start + MIN_RUN <= text.length; ) {
    let gap = start + MIN_RUN - 1
    while (gap >= start && isKeyAt(gap)) gap--
    if (gap < start) {
      gap = start + MIN_RUN
      while (gap < text.length && isKeyAt(gap)) gap++
      const run = { start, end: gap }
      if (mayBeGenerated(text, run)) runs.push(run)
    }
    start = gap + 1
  }
  return runs
}
