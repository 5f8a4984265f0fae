import type { SensitiveMatch } from './detector.ts'
import type { Landmarks, Run } from './landmarks.ts'
import { wordsOf } from './names.ts'
import { isPlaceholder, isPublishable, isRandom } from './values.ts'
import { VENDORS, vendorsNamed } from './vendors.ts'

const JOINS = '=:|%'
const JOINED = /[\w=:|%.-]/
/** The most that is taken in before a run, as for Telegram's `12345678:A…`. */
const LEAD = 40
/** How dsh ends a line that it cuts. */
const CUT = '... (line truncated'

const MAX_CUT_KEY = 300
const HASH = /^[a-f\d]+$/

const compile = (source: string, flags: string) => new RegExp(source.replaceAll('#', '[A-Za-z\\d]'), flags)

/** Finds keys by one pattern without groups, which would make it several times slower, and then tells which it found. */
function searchFor(shapeOf: (rest: string) => string) {
  const formats = VENDORS.flatMap(({ label, formats = [] }) =>
    formats.map(([prefix, rest]) => ({ label, prefix: `(?:${prefix})`, rest: shapeOf(rest) })),
  )
  return {
    any: compile(formats.map(({ prefix, rest }) => prefix + rest).join('|'), 'g'),
    each: formats.map(({ label, prefix, rest }) => ({ label, prefix: compile(`${prefix}(?=${rest})`, 'y') })),
  }
}

type Search = ReturnType<typeof searchFor>

// Compiled on first need.
let wholeKeys: Search | undefined
let cutKeys: Search | undefined

/** In escaped text a key can follow a letter, as in `\nsk-…` or `%3Dsk-…`. */
const ESCAPE = /\\[nrt]|%[\dA-F]{2}/

/** A prefix turns up by chance in the middle of other generated text, such as base64. */
function isInsideGenerated(text: string, start: number, prefix: string): boolean {
  const before =
    text
      .slice(Math.max(0, start - 32), start)
      .split(ESCAPE)
      .at(-1) ?? ''
  const touching = (/[_.-]/.test(prefix) ? /[\w-]*$/ : /[\w+/-]*$/).exec(before)?.[0] ?? ''
  return touching.length >= 12 && isRandom(touching)
}

/** Prefixes such as `sk-` also start CSS classes and package names, and a commit's hash may start with any digits. */
function isKey(key: string, prefix: string): boolean {
  const rest = key.slice(prefix.length, 200)
  if (isPlaceholder(rest) || isPublishable(key) || HASH.test(key)) return false
  // A short or one-case key may read as words by chance, but no name mixes digits in as it does.
  return rest.length < 3 || isRandom(rest) || (/[a-z]\d+[a-z]{2}|^[A-Z\d]{16,}$/.test(rest) && /[^\W_]{12}/.test(rest))
}

function byFormat(text: string, { start, end }: Run, { any, each }: Search): SensitiveMatch[] {
  const found: SensitiveMatch[] = []
  const piece = text.slice(start, end)
  if (HASH.test(piece)) return found
  any.lastIndex = 0
  for (let match = any.exec(piece); match; match = any.exec(piece)) {
    const { 0: key, index } = match
    const format = each.find(({ prefix }) => {
      prefix.lastIndex = index
      return prefix.test(piece)
    })
    const prefix = piece.slice(index, format?.prefix.lastIndex)
    if (format && isKey(key, prefix) && !isInsideGenerated(text, start + index, prefix))
      found.push({ kind: 'secret', label: format.label, start: start + index, end: start + index + key.length })
  }
  return found
}

const NAME_BEFORE = /([A-Za-z][\w.-]{2,40})(?:["']? ?(?::|:?=) ?["'`]?|["'], ?["'])$/

/** `datadog: "…"`, where nothing but the vendor's name says that the value is a key. */
function byVendorName(text: string, { start, end }: Run): SensitiveMatch | undefined {
  if (!KEY_LENGTHS.has(end - start) || !/[:=,]/.test(text.slice(Math.max(0, start - 3), start))) return undefined
  const name = NAME_BEFORE.exec(text.slice(Math.max(0, start - 24), start))?.[1] ?? ''
  const words = wordsOf(name)
  const isNamed = words.length === 1 && vendorsNamed(words).some(({ lengths }) => lengths?.includes(end - start))
  const value = text.slice(start, end)
  if (!isNamed || name.length < 4 || !isRandom(value) || isPlaceholder(value)) return undefined
  return { kind: 'secret', label: 'credential', name, start, end }
}

const KEY_LENGTHS = new Set(VENDORS.flatMap(({ lengths = [] }) => lengths))

/** The runs, each with the short pieces beside it that a rare sign joins to it: a key may hold `=`, `:`, `|` or `%`. */
function widened(text: string, runs: readonly Run[]): Run[] {
  const pieces: Run[] = []
  for (const run of runs) {
    let { start, end } = run
    if (JOINS.includes(text.charAt(start - 1) || ' ')) {
      while (run.start - start < LEAD && JOINED.test(text.charAt(start - 1))) start--
    }
    if (text[end] === '=') while (end - run.end < MAX_CUT_KEY && JOINED.test(text.charAt(end))) end++
    const last = pieces.at(-1)
    if (last && start <= last.end) last.end = Math.max(last.end, end)
    else pieces.push({ start, end })
  }
  return pieces
}

function keysIn(text: string, piece: Run): SensitiveMatch[] {
  wholeKeys ??= searchFor((rest) => `${rest}(?!#)`)
  const whole = byFormat(text, piece, wholeKeys)
  const end = piece.end - '...'.length
  if (!text.startsWith(CUT, end)) return whole
  cutKeys ??= searchFor(() => '[\\w.-]{6,}$')
  return [...whole, ...byFormat(text, { start: Math.max(piece.start, end - MAX_CUT_KEY), end }, cutKeys)]
}

/** The keys that have a vendor's shape or name, also with text touching them, and at the end of a line that was cut. */
export const vendorKeys = (text: string, { runs }: Landmarks): SensitiveMatch[] => [
  ...widened(text, runs).flatMap((piece) => keysIn(text, piece)),
  ...runs.flatMap((run) => byVendorName(text, run) ?? []),
]
