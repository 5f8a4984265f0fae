import { keyRuns, type Run, type SensitiveMatch } from './detector.ts'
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

const FORMATS = VENDORS.flatMap(({ label, formats = [] }) => formats.map(([prefix, rest]) => ({ label, prefix, rest })))

const compile = (shapes: string[]) => new RegExp(shapes.join('|').replaceAll('#', '[A-Za-z\\d]'), 'g')

let patterns: Record<'whole' | 'cut', RegExp> | undefined

/** Each format has one group, for its prefix. Compiled on first need. */
function formatPatterns() {
  patterns ??= {
    whole: compile(FORMATS.map(({ prefix, rest }) => `(${prefix})${rest}(?![A-Za-z\\d])`)),
    cut: compile(FORMATS.map(({ prefix }) => `(${prefix})[\\w.-]{6,}$`)),
  }
  return patterns
}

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
  if (isPlaceholder(rest) || isPublishable(key) || /^[a-f\d]+$/.test(key)) return false
  // A short or one-case key may read as words by chance, but no name mixes digits in as it does.
  return rest.length < 3 || isRandom(rest) || (/[a-z]\d+[a-z]{2}|^[A-Z\d]{16,}$/.test(rest) && /[^\W_]{12}/.test(rest))
}

function byFormat(text: string, { start, end }: Run, pattern: RegExp): SensitiveMatch[] {
  const found: SensitiveMatch[] = []
  const piece = text.slice(start, end)
  pattern.lastIndex = 0
  for (let match = pattern.exec(piece); match; match = pattern.exec(piece)) {
    const [key, ...prefixes] = match
    const index = prefixes.findIndex(Boolean)
    const label = FORMATS[index]?.label ?? ''
    const at = start + match.index
    const prefix = prefixes[index] ?? ''
    if (isKey(key, prefix) && !isInsideGenerated(text, at, prefix))
      found.push({ kind: 'secret', label, start: at, end: at + key.length })
  }
  return found
}

const NAME_BEFORE = /([A-Za-z][\w.-]{2,40})["']? ?(?::|:?=) ?["'`]?$/

/** `datadog: "…"`, where nothing but the vendor's name says that the value is a key. */
function byVendorName(text: string, { start, end }: Run): SensitiveMatch | undefined {
  if (!KEY_LENGTHS.has(end - start)) return undefined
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

export function vendorKeys(text: string, runs = keyRuns(text)): SensitiveMatch[] {
  const found = widened(text, runs).flatMap((piece) => {
    const whole = byFormat(text, piece, formatPatterns().whole)
    const end = piece.end - '...'.length
    if (!text.startsWith(CUT, end)) return whole
    return [...whole, ...byFormat(text, { start: Math.max(piece.start, end - MAX_CUT_KEY), end }, formatPatterns().cut)]
  })
  return [...found, ...runs.flatMap((run) => byVendorName(text, run) ?? [])]
}
