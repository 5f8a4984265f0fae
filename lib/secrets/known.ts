// Finds values that are known to be secrets, whole or in part, as they are or encoded, in one pass over a text.
import type { SensitiveMatch } from './detector.ts'
import { isWords, looksRandom } from './values.ts'

export interface Secret {
  value: string
  label: string
  name?: string | undefined
}

/** One way of writing a secret. */
interface Form {
  secret: Secret
  text: string
  /** Its characters, as `FOLDED` gives them. */
  codes: Uint8Array
  /** The fewest characters of it that count as a part. */
  minPart: number
}

/**
 * What a character is compared as. Case is ignored, and base64's two alphabets are one. Zero is for what is passed
 * over, so that wrapped lines, spaced hex, UTF-16 and backslash escapes need no forms of their own.
 */
const FOLDED = new Uint8Array(0x10000).fill(128, 128)
for (let code = 33; code < 0x3000; code++) FOLDED[code] = code < 128 ? code : 128 | code
for (let code = 0x3000; code < 0x10000; code += 0x1000) FOLDED.copyWithin(code, 0x1000, 0x2000)
for (const [index, character] of [...'ABCDEFGHIJKLMNOPQRSTUVWXYZ-_\\\ufeff\ufffd'].entries())
  FOLDED[character.charCodeAt(0)] = 'abcdefghijklmnopqrstuvwxyz+/\0\0\0'.charCodeAt(index)

const foldedAt = (text: string, at: number) => FOLDED[text.charCodeAt(at)] ?? 0

/** The hash holds the last six characters: each is shifted out five bits at a time. */
const WINDOW = 6
const roll = (hash: number, code: number) => ((hash << 5) + code) & 0x3fffffff

const FILTER_BITS = 21
const slotOf = (hash: number) => Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS)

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
  const bytes = Buffer.from(secret.value)
  const scale = secret.value.length > LONG_VALUE ? 2 : 1
  const texts = new Map([
    ...[...base64Forms(bytes), bytes.toString('hex')].map((text) => [text, MIN_PART * 2] as const),
    ...(scale > 1 ? [] : escapedForms(secret.value, bytes)).map((text) => [text, MIN_PART * 2] as const),
    [secret.value, MIN_PART],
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

/** A short word or number counts only as it was written. One of only letters, or only digits, must also stand alone. */
function isWhole(text: string, { start, end }: Overlap, { secret, text: form }: Form): boolean {
  const { value } = secret
  const isWord = /^(?:[A-Z]?[a-z]+|[A-Z]+|\d+)$/.test(value) && !looksRandom(value.replace(/\d/g, ''))
  if (form !== value || value.length >= 16 || !(isWord || isWords(value))) return true
  const isGlued = /[A-Za-z\d]/.test((text[start - 1] ?? '') + (text[end] ?? ''))
  return text.slice(start, end) === value && !(isWord && isGlued && value.length < 12)
}

/**
 * A part counts where it was cut. One that runs on into other characters belongs to another value: tokens share their
 * headers, and a key pair its modulus.
 */
function isPart(text: string, { start, end, from, to }: Overlap, { codes, minPart }: Form): boolean {
  if (to - from < minPart) return false
  const part = text.slice(start, end)
  if (to - from >= Math.max(16, codes.length * 0.75)) return true
  if ((from > 0 && !isCutAt(text, start)) || (to < codes.length && !isCutAt(text, end))) return false
  const isPrefix = from === 0 && /^[A-Za-z][\w-]{0,16}[_-]\w{0,2}$/.test(part)
  return !isPrefix && !isWords(part) && (looksRandom(part) || /[^\w\s./:-]/.test(part))
}

/** Values that share a window, as keys of one vendor do, are told apart by their other windows. */
const MAX_SHARING = 16
/** A longer stretch is compared with a form only once. */
const LONG_OVERLAP = 32

export class KnownValues {
  readonly #values = new Set<string>()
  readonly #forms: Form[] = []
  /** By the hash of a window: each form that has it, and where it ends there, as one number. */
  readonly #places = new Map<number, number[]>()
  /** One bit for each of those hashes, which spares nearly every character a look in the map. */
  readonly #filter = new Int32Array(2 ** FILTER_BITS / 32)
  /** How many windows are kept: the measure of its memory and of the time that adding took. */
  size = 0

  has(value: string): boolean {
    return this.#values.has(value)
  }

  add(secret: Secret): void {
    if (this.has(secret.value)) return
    this.#values.add(secret.value)
    for (const form of formsOf(secret)) this.#index(form)
  }

  /** Keeps enough of a form's windows for every part that counts to hold one. */
  #index(form: Form): void {
    const { codes, minPart } = form
    const first = (this.#forms.push(form) - 1) * (MAX_FORM + 1)
    const step = minPart - WINDOW + 1
    let hash = 0
    let isFindable = false
    for (let at = 0; at < codes.length; at++) {
      hash = roll(hash, codes[at] ?? 0)
      const isLast = at === codes.length - 1
      if (at < WINDOW - 1 || ((at - WINDOW + 1) % step > 0 && !isLast)) continue
      const places = this.#places.get(hash)
      if (!places) this.#places.set(hash, [first + at])
      else if (places.length < MAX_SHARING || (isLast && !isFindable)) places.push(first + at)
      else continue
      const slot = slotOf(hash)
      this.#filter[slot >>> 5] = (this.#filter[slot >>> 5] ?? 0) | (1 << slot)
      isFindable = true
      this.size++
    }
  }

  find(text: string): SensitiveMatch[] {
    const found: SensitiveMatch[] = []
    if (this.size === 0) return found
    const comparedUntil = new Map<Form, number>()
    eachCandidate(text, this.#filter, (hash, at) => {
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
    })
    return found
  }
}

/** The one loop that every character goes through. It has no branch on the character, which would halve its speed. */
function eachCandidate(text: string, filter: Int32Array, visit: (hash: number, at: number) => void): void {
  const folded = FOLDED
  let hash = 0
  for (let at = 0; at < text.length; at++) {
    const code = folded[text.charCodeAt(at)] as number
    const shift = (-code >> 31) & 5
    hash = ((hash << shift) + code) & 0x3fffffff
    const slot = slotOf(hash)
    if (((filter[slot >>> 5] as number) >>> slot) & 1 && code !== 0) visit(hash, at)
  }
}
