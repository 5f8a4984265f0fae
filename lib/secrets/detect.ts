import { CREDENTIALS } from './credentials.ts'
import { byPattern, type Detector, findingAt, type Guided, type SensitiveMatch, valuesAt } from './detector.ts'
import { hexDumps, inBase64 } from './encoded.ts'
import type { KnownValues } from './known.ts'
import { kubernetesSecrets } from './kubernetes.ts'
import { landmarksOf } from './landmarks.ts'
import { emails, ibans, numbers } from './pii.ts'
import { privateKeys } from './private-keys.ts'
import { vendorKeys } from './vendor-keys.ts'

export type { Detector, SensitiveMatch } from './detector.ts'

/**
 * Finds secrets by the built-in patterns, by `custom` ones and by their `known` values, in a text and in what it holds
 * in base64 or as a hex dump.
 */
export function secretDetector(custom: readonly Detector[] = [], known?: KnownValues): Detector {
  const byValue: Guided = (text, landmarks) => known?.find(text, landmarks) ?? []
  // The more exact come first: of two findings that start together, the first gives the label.
  const detectors: Guided[] = [privateKeys, vendorKeys, ...custom, byValue, ...CREDENTIALS, kubernetesSecrets]
  const inPlainText = (text: string, landmarks = landmarksOf(text, known?.filter)) =>
    detectors.flatMap((detector) => detector(text, landmarks))
  const inDecoded = (text: string) => findSensitive(text, [inPlainText])
  return (text) => {
    const landmarks = landmarksOf(text, known?.filter)
    return [...inPlainText(text, landmarks), ...inBase64(text, landmarks.runs, inDecoded), ...hexDumps(text, inDecoded)]
  }
}

export const SECRETS: readonly Detector[] = [secretDetector()]
export const PII: readonly Detector[] = [emails, ibans, numbers]

/** A user's own pattern. Give it the kind `secret` to have it treated as one. */
export const customDetector = (kind: string, label: string, source: string): Detector =>
  byPattern({
    pattern: new RegExp(source, 'g'),
    judge: (match) => (match[0] ? findingAt(match, kind, label) : undefined),
  })

const findAll = (text: string, detectors: readonly Detector[]) => detectors.flatMap((detector) => detector(text))

function joinOverlaps(found: SensitiveMatch[]): SensitiveMatch[] {
  const joined: SensitiveMatch[] = []
  for (const finding of found.sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1)
    if (!last || finding.start >= last.end) {
      joined.push(finding)
      continue
    }
    last.end = Math.max(last.end, finding.end)
    last.name ??= finding.name
    last.values ??= finding.values
    if (finding.kind === 'secret' && last.kind !== 'secret')
      Object.assign(last, { kind: 'secret', label: finding.label })
  }
  return joined
}

/** A colour code, or the zero byte beside a letter in UTF-16. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const UNSEEN = /\x1b\[[\d;]{0,40}[mK]|\0(?:(?=[^\0]\0)|(?<=\0[^\0]\0))/g

/** Text as a terminal shows it, since what it does not show can split a name or run into a key. */
function asShown(text: string) {
  const codes = text.matchAll(UNSEEN)
  let code = codes.next().value
  let skipped = 0
  return {
    plain: text.replace(UNSEEN, ''),
    /** Where a character of `plain` is in the text. Call it with rising indexes only. */
    indexInText(index: number): number {
      for (; code && code.index <= index + skipped; code = codes.next().value) skipped += code[0].length
      return index + skipped
    },
  }
}

/** Findings in order of position. Those that overlap are joined, and a secret outranks the rest. */
export function findSensitive(text: string, detectors: readonly Detector[] = SECRETS): SensitiveMatch[] {
  if (!text.includes('\x1b[') && !text.includes('\0')) return joinOverlaps(findAll(text, detectors))
  const { plain, indexInText } = asShown(text)
  return joinOverlaps(findAll(plain, detectors)).map((finding) => ({
    ...finding,
    start: indexInText(finding.start),
    end: indexInText(finding.end - 1) + 1,
  }))
}

export const withoutIgnored = (text: string, findings: SensitiveMatch[], isIgnored: (value: string) => boolean) =>
  findings.filter((finding) => finding.kind !== 'secret' || !valuesAt(text, finding).every(isIgnored))

/** What a record may hold about findings: how many of each kind. */
export function countKinds(findings: readonly SensitiveMatch[]): Record<string, number> {
  const counts: Record<string, number> = {}
  for (const { kind } of findings) counts[kind] = (counts[kind] ?? 0) + 1
  return counts
}

/** The kinds of credential in some texts. */
export const credentialsIn = (texts: readonly (string | undefined)[]): string[] =>
  texts.flatMap((text) => findSensitive(text ?? '').map(({ label }) => label))
