import {
  customDetector,
  type Detector,
  findSensitive,
  PII,
  SECRETS,
  type SensitiveMatch,
} from '../../../lib/secrets/detect.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import type { ToolConfig } from './config.ts'
import type { StringSlot } from './strings.ts'

/** The findings in the strings of one value, which are scanned as one text. */
export interface Scan {
  text: string
  findings: SensitiveMatch[]
  /** Each string, and where it starts in the text. */
  spans: { slot: StringSlot; start: number }[]
}

export const isSecret = ({ kind }: SensitiveMatch): boolean => kind === 'secret'

export const secretDetectors = ({ secrets }: ToolConfig): Detector[] => [
  ...SECRETS,
  ...secrets.customPatterns.map(({ name, pattern }) => customDetector('secret', name, pattern)),
]

export const piiDetectors = ({ pii }: ToolConfig): Detector[] => [
  ...PII,
  ...pii.customPatterns.map(({ name, pattern }) => customDetector(name, name, pattern)),
]

/** Under such a key, a value may be a secret only because of the key. */
const TELLING_KEY = /pass|pwd|secret|token|key|auth|credential/i

/** A search result names its file before every line, which would break up a key. */
const pathsLast = (a: StringSlot, b: StringSlot) => Number(a.key === 'path') - Number(b.key === 'path')

/** One string a line, because a private key spans the lines that `read` returns one by one. */
export function scanner(config: ToolConfig, { withPii }: { withPii: boolean }): (slots: StringSlot[]) => Scan {
  const { customPatterns, detectors: chosen } = config.pii
  const detectors = [...secretDetectors(config), ...(withPii ? piiDetectors(config) : [])]
  const kinds = new Set(['secret', ...chosen, ...customPatterns.map(({ name }) => name)])
  return (slots) => {
    let text = ''
    const spans = slots.toSorted(pathsLast).map((slot) => {
      const [before, after] = TELLING_KEY.test(slot.key) ? [`"${slot.key}": "`, '"\n'] : ['', '\n']
      const start = text.length + before.length
      text += before + slot.value + after
      return { slot, start }
    })
    return { text, spans, findings: findSensitive(text, detectors).filter(({ kind }) => kinds.has(kind)) }
  }
}

/** The new text of each string that holds a secret, or part of one. */
export function redactions({ spans, findings }: Scan): Map<StringSlot, string> {
  const secrets = findings.filter(isSecret)
  const replacements = new Map<StringSlot, string>()
  let first = 0
  for (const { slot, start } of spans) {
    const end = start + slot.value.length
    while ((secrets[first]?.end ?? Infinity) <= start) first++
    let last = first
    while ((secrets[last]?.start ?? Infinity) < end) last++
    if (last === first) continue
    const within = secrets.slice(first, last).map((secret) => ({
      ...secret,
      start: Math.max(secret.start, start) - start,
      end: Math.min(secret.end, end) - start,
    }))
    replacements.set(slot, redact(slot.value, within))
  }
  return replacements
}
