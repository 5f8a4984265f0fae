import type { Place } from '../../../lib/command-guard/index.ts'
import { nameTest } from '../../../lib/match/glob.ts'
import { pathMatcher } from '../../../lib/match/paths.ts'
import {
  customDetector,
  type Detector,
  findSensitive,
  PII,
  type SensitiveMatch,
  secretDetector,
  withoutIgnored,
} from '../../../lib/secrets/detect.ts'
import { Knowledge } from '../../../lib/secrets/knowledge.ts'
import { redact, type TagKey } from '../../../lib/secrets/redact.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import type { PolicyConfig } from '../config.ts'

type Container = Record<string, unknown>

/** A place in a JSON value. */
interface Slot<Value = unknown> {
  value: Value
  key: string
  parent: Slot<Container> | undefined
  depth: number
}

export type StringSlot = Slot<string>

/** Every string of a JSON value in document order, and how deep it nests. No nesting can overflow the stack. */
export function stringsIn(root: unknown): { slots: StringSlot[]; depth: number } {
  const slots: StringSlot[] = []
  const pending: Slot[] = [{ value: root, key: '', parent: undefined, depth: 0 }]
  let depth = 0
  for (let slot = pending.pop(); slot; slot = pending.pop()) {
    if (typeof slot.value === 'string') slots.push(slot as StringSlot)
    if (typeof slot.value !== 'object' || slot.value === null) continue
    const parent = slot as Slot<Container>
    depth = Math.max(depth, parent.depth + 1)
    for (const key of Object.keys(parent.value).reverse())
      pending.push({ value: parent.value[key], key, parent, depth: parent.depth + 1 })
  }
  return { slots, depth }
}

/** A copy of `root` with some strings replaced. Only the objects that contain them are copied. */
export function withStrings<Value>(root: Value, replacements: ReadonlyMap<StringSlot, string>): Value {
  const copies = new Map<Slot, Container>()
  let result: unknown = root
  for (const [start, text] of replacements) {
    let slot: Slot = start
    let value: unknown = text
    while (slot.parent && !copies.has(slot.parent)) {
      const original = slot.parent.value
      const copy = (Array.isArray(original) ? [...original] : { ...original }) as Container
      copy[slot.key] = value
      copies.set(slot.parent, copy)
      value = copy
      slot = slot.parent
    }
    const copied = slot.parent && copies.get(slot.parent)
    if (copied) copied[slot.key] = value
    else result = value
  }
  return result as Value
}

/** The findings in the strings of one value, which are scanned as one text. */
export interface StringScan {
  text: string
  findings: SensitiveMatch[]
  /** Each string, and where it starts in the text. */
  spans: { slot: StringSlot; start: number }[]
}

export const isSecret = ({ kind }: SensitiveMatch): boolean => kind === 'secret'

const secretPatterns = ({ secrets }: PolicyConfig): Detector[] =>
  secrets.customPatterns.map(({ name, pattern }) => customDetector('secret', name, pattern))

function ignoredValueTest({ secrets }: PolicyConfig): (value: string) => boolean {
  const tests = secrets.ignoreValues.map(nameTest)
  return (value) => tests.some((test) => test(value))
}

export const piiDetectors = ({ pii }: PolicyConfig): Detector[] => [
  ...PII,
  ...pii.customPatterns.map(({ name, pattern }) => customDetector(name, name, pattern)),
]

const MAX_WORKSPACES = 32

/** What is known of each workspace's secrets. A workspace is first searched when it is first asked about. */
export function knowledgeByPlace(config: PolicyConfig, environment = () => process.env): (place: Place) => Knowledge {
  const known = new BoundedMap<string, Knowledge>(MAX_WORKSPACES)
  function learn(place: Place): Knowledge {
    const isIgnored = pathMatcher(config.secrets.ignorePaths, place)
    return new Knowledge({
      workspace: place.workspace,
      dshHome: place.dshHome,
      environment: environment(),
      patterns: secretPatterns(config),
      isIgnoredPath: (path) => isIgnored(place.windows ? path.replaceAll('\\', '/') : path),
      isIgnoredValue: ignoredValueTest(config),
    })
  }
  return (place) => getOrSet(known, place.workspace, () => learn(place))
}

/** Such a key is scanned along with its value, since it may be all that shows the value to be a secret. */
const SECRET_KEY = /pass|pwd|secret|token|key|auth|credential/i

/** A search result names its file before every line, which would split a private key that spans lines. */
const pathsLast = (a: StringSlot, b: StringSlot) => Number(a.key === 'path') - Number(b.key === 'path')

/** Without `knowledge`, only patterns find secrets. */
type Scanner = (slots: StringSlot[], knowledge?: Knowledge) => StringScan

/** One string a line, because a private key spans the lines that `read` returns one by one. */
export function scanner(config: PolicyConfig, { withPii }: { withPii: boolean }): Scanner {
  const { customPatterns, detectors: chosen } = config.pii
  const personal = withPii ? piiDetectors(config) : []
  const detectors = [secretDetector(secretPatterns(config)), ...personal]
  const isIgnored = ignoredValueTest(config)
  const kinds = new Set(['secret', ...chosen, ...customPatterns.map(({ name }) => name)])
  return (slots, knowledge) => {
    let text = ''
    const spans = slots.toSorted(pathsLast).map((slot) => {
      const [before, after] = SECRET_KEY.test(slot.key) ? [`"${slot.key}": "`, '"\n'] : ['', '\n']
      const start = text.length + before.length
      text += before + slot.value + after
      return { slot, start }
    })
    const findings = knowledge?.find(text, personal) ?? withoutIgnored(text, findSensitive(text, detectors), isIgnored)
    return { text, spans, findings: findings.filter(({ kind }) => kinds.has(kind)) }
  }
}

/** The new text of each string that holds a secret, or part of one. */
export function redactions({ spans, findings }: StringScan, key?: TagKey): Map<StringSlot, string> {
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
    replacements.set(slot, redact(slot.value, within, key))
  }
  return replacements
}
