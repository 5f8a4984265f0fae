import { byPattern, findingAt, type Guided, type SensitiveMatch } from './detector.ts'
import { looksRandom } from './values.ts'

const MAX_KEY_CHARS = 16_000
/** Room between two lines of a key, for a line number or a file name. */
const MAX_GAP = 200
const DASHES = '-----'
const BASE64_RUN = /[A-Za-z\d+/]{32,}={0,2}/g

/** A shorter run than a full line may be an identifier, in code that handles keys. */
const keyLinesIn = (body: string) =>
  [...body.matchAll(BASE64_RUN)].filter(([run]) => run.length >= 60 || looksRandom(run))

const keyAt = (start: number, end: number): SensitiveMatch => ({ kind: 'secret', label: 'private-key', start, end })

/** Output that was cut short has no footer; the key then ends where its lines stop following each other. */
function fromHeader({ 0: whole, 1: body = '', 2: footer, index }: RegExpExecArray): SensitiveMatch | undefined {
  let length = 0
  for (const line of keyLinesIn(body)) {
    if (line.index - length > MAX_GAP) break
    length = line.index + line[0].length
  }
  const afterKey = footer ? 0 : body.length - length
  return length === 0 ? undefined : keyAt(index, index + whole.length - afterKey)
}

/** The end of a key without its header, as `tail` or a read from an offset shows it. */
function fromFooter({ 0: footer, index }: RegExpExecArray, text: string): SensitiveMatch | undefined {
  const from = Math.max(0, index - MAX_KEY_CHARS, text.lastIndexOf(DASHES, index - DASHES.length))
  let start = index
  for (const line of keyLinesIn(text.slice(from, index)).reverse()) {
    if (start - (from + line.index + line[0].length) > MAX_GAP) break
    start = from + line.index
  }
  return start === index ? undefined : keyAt(start, index + footer.length)
}

const KEY_TYPE = String.raw`[A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?`
const BODY = `(?:[^-]|-(?!----)){0,${MAX_KEY_CHARS}}`

/** A header with its body and perhaps its footer, or a footer alone. */
const armoured = byPattern({
  pattern: new RegExp(`-----(?:BEGIN ${KEY_TYPE}-----(${BODY})(-----END ${KEY_TYPE}-----)?|END ${KEY_TYPE}-----)`, 'g'),
  judge: (match, text) => (match[1] === undefined ? fromFooter(match, text) : fromHeader(match)),
})

/** The private numbers of a key, as `openssl pkey -text` prints them. */
const printed = byPattern({
  pattern:
    /^(?:priv|privateExponent|prime[12]|exponent[12]|coefficient):\r?\n {4}((?:[\da-f]{2}:(?:\r?\n {4})?){8,1100}[\da-f]{2})/gm,
  judge: (match) => findingAt(match, 'secret', 'private-key', match[1]),
})

export const privateKeys: Guided = (text, { keywords }) => [
  ...armoured(text),
  ...(keywords.some((start) => text.startsWith('Key: (', start)) ? printed(text) : []),
]
