import { assignments, authorizations, urlCredentials } from './credentials.ts'
import { type Detector, findingAt, type SensitiveMatch } from './detector.ts'
import { privateKeys, vendorKeys } from './keys.ts'
import { emails, ibans, numbers } from './pii.ts'

export type { Detector, SensitiveMatch } from './detector.ts'

/** The more exact come first: of two findings that start together, the first gives the label. */
export const SECRETS: readonly Detector[] = [privateKeys, vendorKeys, urlCredentials, authorizations, ...assignments]
export const PII: readonly Detector[] = [emails, ibans, numbers]

/** A user's own pattern. Give it the kind `secret` to have it treated as one. */
export const customDetector = (kind: string, label: string, source: string): Detector => ({
  pattern: new RegExp(source, 'g'),
  judge: (match) => (match[0] ? findingAt(match, kind, label) : undefined),
})

function findAll(text: string, detectors: readonly Detector[]): SensitiveMatch[] {
  const found: SensitiveMatch[] = []
  for (const { pattern, judge } of detectors) {
    pattern.lastIndex = 0
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const finding = judge(match, text)
      if (finding) found.push(finding)
      if (match[0] === '') pattern.lastIndex++
    }
  }
  return found
}

function joinOverlaps(found: SensitiveMatch[]): SensitiveMatch[] {
  const joined: SensitiveMatch[] = []
  for (const finding of found.sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1)
    if (!last || finding.start >= last.end) {
      joined.push(finding)
      continue
    }
    last.end = Math.max(last.end, finding.end)
    if (finding.kind === 'secret' && last.kind !== 'secret')
      Object.assign(last, { kind: 'secret', label: finding.label })
  }
  return joined
}

const COLOUR_START = '\x1b['
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_CODE = /\x1b\[[\d;]{0,40}[mK]/g

/** Text as a terminal shows it, since a colour code can split a name or run into a key. */
function withoutColours(text: string) {
  const codes = text.matchAll(COLOUR_CODE)
  let code = codes.next().value
  let skipped = 0
  return {
    plain: text.replace(COLOUR_CODE, ''),
    /** Where a character of `plain` is in the text. Call it with rising indexes only. */
    indexInText(index: number): number {
      for (; code && code.index <= index + skipped; code = codes.next().value) skipped += code[0].length
      return index + skipped
    },
  }
}

/** Findings in order of position. Those that overlap are joined, and a secret outranks the rest. */
export function findSensitive(text: string, detectors: readonly Detector[] = SECRETS): SensitiveMatch[] {
  if (!text.includes(COLOUR_START)) return joinOverlaps(findAll(text, detectors))
  const { plain, indexInText } = withoutColours(text)
  return joinOverlaps(findAll(plain, detectors)).map((finding) => ({
    ...finding,
    start: indexInText(finding.start),
    end: indexInText(finding.end - 1) + 1,
  }))
}

/** What a record may hold about findings: how many of each kind. */
export function countKinds(findings: readonly SensitiveMatch[]): Record<string, number> {
  const counts: Record<string, number> = {}
  for (const { kind } of findings) counts[kind] = (counts[kind] ?? 0) + 1
  return counts
}

/** The kinds of credential in some texts. */
export const credentialsIn = (texts: readonly (string | undefined)[]): string[] =>
  texts.flatMap((text) => findSensitive(text ?? '').map(({ label }) => label))
