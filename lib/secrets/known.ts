// Finds values that are known to be secrets, whole or in part, as they are or encoded, in one pass over a text.
import type { SensitiveMatch } from './detector.ts'
import { foldedAt, landmarksOf, roll, WINDOW, WindowFilter } from './landmarks.ts'
import { kindOfName } from './names.ts'
import { isPlainWords } from './values.ts'

export interface Secret {
  value: string
  label: string
  name?: string | undefined
}

/** One way of writing a secret. */
interface Form {
  secret: Secret
  text: string
  /** Its characters, as `foldedAt` gives them. */
  codes: Uint8Array
  /** The fewest characters of it that count as a part. */
  minPart: number
}

/** Where in a group of three bytes a value may start. Characters that depend on its neighbours are left off. */
function base64Forms(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64')
    return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3))
  })
}

const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, '0')
const percent = (character: string) => `%${hex(character, 2)}`
const unicode = (character: string) => `\\u${hex(character, 4)}`
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' }

/** Libraries differ in which signs they escape. */
function escapedForms(value: string, bytes: Buffer): string[] {
  if (/^[\w.-]+$/.test(value)) return []
  const component = encodeURIComponent(value.toWellFormed())
  const strict = component.replace(/[!'()*]/g, percent)
  const form = component.replace(/[!'()~]/g, percent)
  return [
    ...[component, strict, form].flatMap((url) => [url, url.replaceAll('%20', '+')]),
    strict.replaceAll('%2F', '/'),
    encodeURI(value.toWellFormed()),
    JSON.stringify(value).slice(1, -1),
    ...[/[^ -~]/g, /[&<>]/g, /[^ -~]|[&<>'"+`]/g].map((signs) => value.replace(signs, unicode)),
    ...[/[&<>]/g, /[&<>"']/g].map((signs) => value.replace(signs, (sign) => ENTITIES[sign] ?? sign)),
    // As a spill file is read.
    bytes.toString('latin1'),
  ]
}

const MIN_PART = 8
/** Of a longer value, such as a private key, only longer parts are looked for. */
const LONG_VALUE = 400
const MAX_FORM = 0xffff

function formsOf(secret: Secret): Form[] {
  // Public keys and code share a private key's first and last lines.
  const value = secret.value.replace(/\s*-----(?:BEGIN|END) [A-Z\d ]+-----\s*/g, '')
  const bytes = Buffer.from(value)
  const scale = value.length > LONG_VALUE ? 2 : 1
  const texts = new Map([
    ...[...base64Forms(bytes), bytes.toString('hex')].map((text) => [text, MIN_PART * 2] as const),
    ...(scale > 1 ? [] : escapedForms(value, bytes)).map((text) => [text, MIN_PART * 2] as const),
    [value, MIN_PART],
  ])
  return [...texts].map(([text, minPart]) => {
    const codes = new Uint8Array(Math.min(text.length, MAX_FORM))
    let length = 0
    for (let at = 0; at < codes.length; at++) {
      codes[length] = foldedAt(text, at)
      if (codes[length]) length++
    }
    return { secret, text, codes: codes.subarray(0, length), minPart: minPart * scale }
  })
}

/** The stretch of a text that agrees with a form, and the characters of the form that it holds. */
interface Overlap {
  start: number
  end: number
  from: number
  to: number
}

/** No form goes on after this many characters that are passed over. */
const MAX_GAP = 64

/** Compares outwards from one place where they may agree. */
function overlapAt(text: string, at: number, codes: Uint8Array, offset: number): Overlap {
  const overlap = { start: at + 1, end: at + 1, from: offset + 1, to: offset + 1 }
  for (let next = at; next >= 0 && overlap.from > 0 && overlap.start - next < MAX_GAP; next--) {
    const code = foldedAt(text, next)
    if (code === 0) continue
    if (code !== codes[overlap.from - 1]) break
    overlap.start = next
    overlap.from--
  }
  for (let next = at + 1; next < text.length && overlap.to < codes.length && next - overlap.end < MAX_GAP; next++) {
    const code = foldedAt(text, next)
    if (code === 0) continue
    if (code !== codes[overlap.to]) break
    overlap.end = next + 1
    overlap.to++
  }
  return overlap
}

const KEY_RUN = /^[A-Za-z\d+/]{6}$/
/** The next line may start with the character that the value goes on with, so the cut is looked for a little way around. */
const isCutAt = (text: string, at: number) => at < 3 || !KEY_RUN.test(text.slice(at - 3, at + 3))

/** A short word counts only as it was written. A bare word must not be part of a longer one, nor a number. */
function isWhole(text: string, { start, end }: Overlap, { secret: { value }, text: form }: Form): boolean {
  if (form !== value || value.length >= 16) return true
  const neighbours = text.charAt(start - 1) + text.charAt(end)
  const isExact = text.slice(start, end) === value
  if (/^\d+$/.test(value)) return isExact && !/\d/.test(neighbours)
  if (!isPlainWords(value)) return true
  return isExact && !(/^[A-Za-z]{1,9}$/.test(value) && /[A-Za-z]/.test(neighbours))
}

/** Without regard to case and spaces, a few characters agree by chance. */
const isAsWritten = (part: string, form: string) =>
  [...part.slice(MIN_PART - 1)].some((_, at) => form.includes(part.slice(at, at + MIN_PART)))

/**
 * A part counts where it was cut. One that runs on into other characters belongs to another value: tokens share their
 * headers, and a key pair its modulus.
 */
function isPart(text: string, { start, end, from, to }: Overlap, form: Form): boolean {
  const { codes, minPart } = form
  if (to - from < minPart) return false
  const part = text.slice(start, end)
  if (to - from >= Math.max(16, codes.length * 0.75)) return true
  if ((from > 0 && !isCutAt(text, start)) || (to < codes.length && !isCutAt(text, end))) return false
  if (isPlainWords(part) || isPlainWords(form.text)) return to - from >= Math.max(16, codes.length / 2)
  if (to - from < 16 && !isAsWritten(part, form.text)) return false
  const isPrefix = from === 0 && /^(?:[a-z\d_-]{1,16}|[A-Z_-]{1,16})[_-]\w{0,2}$/.test(part)
  return !isPrefix && new Set(part).size > 4
}

/** A shorter value turns up in ordinary text, so it counts only after a password's name. */
export const MIN_SECRET_LENGTH = 6
const MAX_SHORT_VALUES = 100
const NAME_BEFORE = /(?<=([\w.-]{2,60})["']?[ \t]{0,8}[=:][ \t]{0,8}["']?)/y

function afterItsName(text: string, { value, label }: Secret): SensitiveMatch[] {
  const found: SensitiveMatch[] = []
  for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
    const end = start + value.length
    NAME_BEFORE.lastIndex = start
    const name = NAME_BEFORE.exec(text)?.[1]
    if (name && kindOfName(name) === 'password' && !/\w/.test(text.charAt(end)))
      found.push({ kind: 'secret', label, name, start, end, values: [value] })
  }
  return found
}

/** Values that share a window, as keys of one vendor do, are told apart by their other windows. */
const MAX_SHARING = 16
/** A longer stretch is compared with a form only once. */
const LONG_OVERLAP = 32

export class KnownValues {
  readonly #values = new Set<string>()
  readonly #forms: Form[] = []
  readonly #short: Secret[] = []
  /** By the hash of a window: each form that has it, and where it ends there, as one number. */
  readonly #places = new Map<number, number[]>()
  /** Those hashes, for the pass that finds a text's landmarks. */
  readonly filter = new WindowFilter()
  /** How many windows are kept: the measure of its memory and of the time that adding took. */
  size = 0

  has(value: string): boolean {
    return this.#values.has(value)
  }

  add(secret: Secret): void {
    if (this.has(secret.value)) return
    this.#values.add(secret.value)
    if (secret.value.length >= MIN_SECRET_LENGTH) for (const form of formsOf(secret)) this.#index(form)
    else if (this.#short.length < MAX_SHORT_VALUES) this.#short.push(secret)
  }

  /** Keeps enough of a form's windows for every part that counts to hold two in a row. */
  #index(form: Form): void {
    const { codes, minPart } = form
    const first = (this.#forms.push(form) - 1) * (MAX_FORM + 1)
    const step = minPart - WINDOW
    let hash = 0
    for (let at = 0; at < codes.length; at++) {
      hash = roll(hash, codes[at] ?? 0)
      const isAtEnd = at >= codes.length - 2
      if (at < WINDOW - 1 || ((at - WINDOW + 1) % step > 1 && !isAtEnd)) continue
      const places = this.#places.get(hash)
      if (!places) this.#places.set(hash, [first + at])
      else if (places.length < MAX_SHARING * (isAtEnd ? 16 : 1)) places.push(first + at)
      this.filter.add(hash)
      this.size++
    }
  }

  find(text: string, { windows } = landmarksOf(text, this.filter)): SensitiveMatch[] {
    const found = this.#short.flatMap((secret) => afterItsName(text, secret))
    const comparedUntil = new Map<Form, number>()
    for (let index = 0; index < windows.length; index += 2) {
      const [at = 0, hash = 0] = [windows[index], windows[index + 1]]
      for (const place of this.#places.get(hash) ?? []) {
        const form = this.#forms[Math.floor(place / (MAX_FORM + 1))] as Form
        if (at < (comparedUntil.get(form) ?? 0)) continue
        const overlap = overlapAt(text, at, form.codes, place % (MAX_FORM + 1))
        const { start, end, from, to } = overlap
        const isSecret = to - from === form.codes.length ? isWhole(text, overlap, form) : isPart(text, overlap, form)
        if (isSecret || to - from > LONG_OVERLAP) comparedUntil.set(form, end)
        const { label, name, value } = form.secret
        if (isSecret) found.push({ kind: 'secret', label, name, values: [value], start, end })
      }
    }
    return found
  }
}
