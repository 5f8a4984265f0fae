// One quick pass finds the few places where a secret could be, and everything else looks only there.

export interface Run {
  start: number
  end: number
}

export interface Landmarks {
  /** The long runs of the characters that keys are made of. */
  runs: Run[]
  /** Where one of `KEYWORDS` starts. */
  keywords: number[]
  /** Where a window ends that the filter may hold, and its hash, by turns. Of two windows in a row, one is tried. */
  windows: number[]
}

const PASSED_OVER = /[\0\t\n\r \\\xa0\xfd\xff]/
const KEY_CHARACTER = /[\w+/.~-]/

const byteTable = (entry: (character: string) => number) =>
  Uint8Array.from({ length: 256 }, (_, byte) => entry(String.fromCharCode(byte)))

const IS_KEY = byteTable((character) => Number(KEY_CHARACTER.test(character)))
const FOLDED = byteTable((character) =>
  PASSED_OVER.test(character) ? 0 : character.toLowerCase().replace('-', '+').replace('_', '/').charCodeAt(0),
)

/**
 * What a character is compared as, by its low byte. Case is ignored, and base64's two alphabets are one. Zero is for
 * what is passed over, so that wrapped lines, spaced hex, UTF-16 and backslash escapes need no handling of their own.
 */
export const foldedAt = (text: string, at: number): number => FOLDED[text.charCodeAt(at) & 0xff] ?? 0

/** A hash is five bits of each of the last five characters. */
export const WINDOW = 5
export const roll = (hash: number, code: number): number => ((hash << 5) | (code & 31)) & 0x1ffffff
const LAST_THREE = 0x7fff

/** One of 2^21 bits. */
const slotOf = (hash: number) => Math.imul(hash, 0x9e3779b1) >>> 11

/** Has each hash that was added, and a few that were not. */
export class WindowFilter {
  readonly bits = new Int32Array(2 ** 21 / 32)

  has(hash: number): boolean {
    const slot = slotOf(hash)
    return (((this.bits[slot >>> 5] ?? 0) >>> slot) & 1) === 1
  }

  add(hash: number): void {
    const slot = slotOf(hash)
    this.bits[slot >>> 5] = (this.bits[slot >>> 5] ?? 0) | (1 << slot)
  }
}

const NO_WINDOWS = new WindowFilter()

/** What a secret's name holds, and what stands before one that has no name: `Bearer`, a URL's login, an option. */
const KEYWORDS = [
  'pass',
  'pw',
  'secret',
  'token',
  'key',
  'auth',
  'cred',
  'sig=',
  '密码',
  '密钥',
  'rer ',
  'fied by',
  '://',
  '-p',
  '-u',
  '-Sec',
]
/** `-p` counts only as a word of its own, since many a package's name holds it. */
const KEYWORD = new RegExp(`(?!(?<! )-p)(?:${KEYWORDS.join('|')})`, 'iy')

/** By the hash of the first three characters. A shorter keyword may be followed by any. */
const STARTS_KEYWORD = new Uint8Array(LAST_THREE + 1)
for (const keyword of KEYWORDS) {
  const hash = [0, 1, 2].reduce((rolled, at) => roll(rolled, foldedAt(keyword, at)), 0)
  STARTS_KEYWORD.fill(1, hash, hash + (keyword.length < 3 ? 32 : 1))
}

/** Says that a pair has a capital or a digit. A run without one is a name. */
const MIXED = 1 << 30

/** What two bytes do at once: their bits of the hash, above how far they shift it, `MIXED`, and the sign if both are a key's. */
function pairEntry(first: number, second: number): number {
  const [a = 0, b = 0] = [FOLDED[first], FOLDED[second]]
  const bits = b === 0 ? a & 31 : roll(a & 31, b)
  const mixed = /[A-Z\d]/.test(String.fromCharCode(first, second)) ? MIXED : 0
  return (((IS_KEY[first] ?? 0) & (IS_KEY[second] ?? 0)) << 31) | mixed | (bits << 8) | ((a && 5) + (b && 5))
}

/** `pairEntry`, for the pairs that have come up, and -1 for the rest. Filling it all would delay dsh's start. */
const PAIRS = new Int32Array(1 << 16).fill(-1)

const CHUNK_LENGTH = 1 << 15
const pairs = new Uint16Array(CHUNK_LENGTH / 2)
const chunk = Buffer.from(pairs.buffer)
/** For each pair of a chunk that may end a landmark: its index, the hash, and 1 if it is in a new run. */
const marks = new Int32Array(pairs.length * 3)

const MIN_RUN = 16

interface Progress {
  hash: number
  /** The pairs of the run so far, plus `MIXED` once one was. Negative once the run has been marked. */
  run: number
}

/**
 * The one loop that all text goes through, two characters at a time. It returns how much of `marks` it filled.
 * It spells out the functions above, because calls slow it.
 */
function markChunk(length: number, filter: Int32Array, progress: Progress): number {
  let hash = progress.hash | 0
  let run = progress.run | 0
  let count = 0
  for (let at = 0; at < length; at++) {
    const pair = pairs[at] as number
    let entry = PAIRS[pair] as number
    if (entry === -1) entry = PAIRS[pair] = pairEntry(pair & 0xff, pair >> 8)
    hash = ((hash << entry) | ((entry >> 8) & 0x3ff)) & 0x1ffffff
    run = ((run + 1) & (entry >> 31)) | (entry & MIXED)
    // A run of `MIN_RUN` characters holds seven whole pairs, wherever it starts.
    const isNew = run >= MIXED + 7
    const slot = Math.imul(hash, 0x9e3779b1) >>> 11
    const keyword = (STARTS_KEYWORD[hash & 0x7fff] as number) | (STARTS_KEYWORD[(hash >> 5) & 0x7fff] as number)
    if ((isNew || keyword !== 0 || ((filter[slot >>> 5] as number) >>> slot) & 1) && entry !== 0) {
      marks[count++] = at
      marks[count++] = hash
      marks[count++] = isNew ? 1 : 0
      if (isNew) run = 1 << 31
    }
  }
  Object.assign(progress, { hash, run })
  return count
}

/** One more than the index in this list; 0 for what no key holds. */
const KINDS = byteTable(
  (character) => [/[a-z]/, /[A-Z]/, /\d/, KEY_CHARACTER].findIndex((kind) => kind.test(character)) + 1,
)

/** How much it speaks for a key that one kind follows another, in rows by the first: none, a, A, 1, a sign. */
// biome-ignore format: a table
const ODDNESS = Int8Array.of(
  0, 0, 0, 0, 0,
  0, 0, 2, 4, 0,
  0, 0, 1, 4, -6,
  0, 5, 5, 2, 0,
  0, 0, 0, 0, 0,
)
/** Names, paths and versions stay below this. */
const MIN_ODDNESS = 8

/** Adds the run that starts at `start`, if it is long and odd enough. Returns where it ends. */
function addRun(text: string, start: number, runs: Run[]): number {
  let [end, last, oddness] = [start, 0, 0]
  for (; end < text.length; end++) {
    const code = text.charCodeAt(end)
    const kind = code < 128 ? (KINDS[code] as number) : 0
    if (kind === 0) break
    oddness += ODDNESS[last * 5 + kind] as number
    last = kind
  }
  // A lock file's hash is no key.
  if (end - start >= MIN_RUN && oddness >= MIN_ODDNESS && !text.startsWith('sha512-', start)) runs.push({ start, end })
  return end
}

/** Adds the runs of the stretch that `at` is in. */
function addRuns(text: string, at: number, runs: Run[]): void {
  let start = at
  while (IS_KEY[text.charCodeAt(start - 1) & 0xff]) start--
  let end = addRun(text, start, runs)
  // A character of another script may pass for a key's by its low byte, so a stretch may hold several runs.
  while (IS_KEY[text.charCodeAt(end) & 0xff]) end = addRun(text, end + 1, runs)
}

/** The last character at or before `from` that is not passed over. */
function countedAt(text: string, from: number): number {
  let at = Math.max(0, from)
  while (at > 0 && foldedAt(text, at) === 0) at--
  return at
}

/** Adds the keyword, if it is one, that starts `back` characters before `at`. */
function addKeyword(text: string, at: number, back: number, keywords: number[]): void {
  let start = at
  for (let steps = 0; steps < back; steps++) start = countedAt(text, start - 1)
  KEYWORD.lastIndex = start
  if (KEYWORD.test(text) && start !== keywords.at(-1)) keywords.push(start)
}

export function landmarksOf(text: string, filter = NO_WINDOWS): Landmarks {
  const landmarks: Landmarks = { runs: [], keywords: [], windows: [] }
  const progress = { hash: 0, run: 0 }
  for (let start = 0; start < text.length; start += CHUNK_LENGTH) {
    const length = chunk.write(text.slice(start, start + CHUNK_LENGTH), 'latin1')
    chunk[length] = 0
    const count = markChunk(Math.ceil(length / 2), filter.bits, progress)
    for (let index = 0; index < count; index += 3) {
      const at = countedAt(text, start + (marks[index] ?? 0) * 2 + 1)
      const hash = marks[index + 1] ?? 0
      if (marks[index + 2]) addRuns(text, at, landmarks.runs)
      if (filter.has(hash)) landmarks.windows.push(at, hash)
      if (STARTS_KEYWORD[(hash >> 5) & LAST_THREE]) addKeyword(text, at, 3, landmarks.keywords)
      if (STARTS_KEYWORD[hash & LAST_THREE]) addKeyword(text, at, 2, landmarks.keywords)
    }
  }
  return landmarks
}
