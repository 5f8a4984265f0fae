import { isDeepStrictEqual } from 'node:util'
import { dump } from 'js-yaml'
import { Failure } from '../os/failure.ts'
import { BLOCK_END, BLOCK_START, type BlockSpan, findBlock } from './markers.ts'
import { type Patch, type PatchFile, parsePatchFile } from './patch-file.ts'
import { lineAt } from './problem.ts'
import { lineOf, PATCH_SCHEMA } from './yaml.ts'

/**
 * Edits a patch file as text, so that every byte outside our block stays as the user saved it.
 * Each result is parsed again before anyone may write it.
 */

const PREAMBLE = /^\uFEFF?(?:\s+|#.*|%.*|---(?=\s))*/
/** Comments directly above the first row are about that row, so our block goes above them. */
const ROW_COMMENTS = /(?<=^\uFEFF?|[\r\n])(?:[ \t]*#(?! yaml-language-server).*(?:\r\n?|\n))* *$/
const EMPTY_LIST = /^\[\s*\][ \t]*(?:\r\n?|\n)?/

const newlineOf = (text: string) => text.match(/\r\n?|\n/)?.[0] ?? '\n'
const linesOf = (text: string) => text.split(/(?<=\r\n|\r(?!\n)|\n)/)
const listStart = (text: string) => text.match(PREAMBLE)?.[0].length ?? 0
const isFlow = (text: string) => text[listStart(text)] === '['
const indentOf = (text: string) => text.slice(0, listStart(text)).match(/(?:^\uFEFF?|[\r\n])( *)$/)?.[1] ?? ''
const splice = (text: string, start: number, end: number, inserted: string) =>
  text.slice(0, start) + inserted + text.slice(end)
const onOwnLine = (before: string, text: string) => (/(?:^\uFEFF?|[\r\n]) *$/.test(before) ? '' : newlineOf(text))

/** Rows in the style of the list in `text`. */
export function renderRows(rows: readonly Patch[], text: string): string {
  const options = { schema: PATCH_SCHEMA, noRefs: true, lineWidth: -1 }
  const lines = isFlow(text)
    ? rows.map((row) => `  ${dump(row, { ...options, flowLevel: 0 }).trimEnd()},\n`).join('')
    : dump(rows, options).replace(/^(?=.)/gm, indentOf(text))
  return lines.replaceAll('\n', newlineOf(text))
}

/** The comments in some rows: each `#` whose line can be cut there without changing what they say. */
function commentsIn(rowText: string, flow: boolean): string[] {
  const meaning = (text: string) => parsePatchFile('', flow ? `[\n${text}\n]` : text).patches
  const whole = meaning(rowText)
  const comments: string[] = []
  let readUpTo = 0
  for (const { index, 1: comment = '' } of rowText.matchAll(/(?<=^|\s)(?=(#.*))/g)) {
    if (index < readUpTo || !isDeepStrictEqual(whole, meaning(splice(rowText, index, index + comment.length, ''))))
      continue
    comments.push(comment)
    readUpTo = index + comment.length
  }
  return comments
}

/** What a person added between our markers: their rows, and their comments on ours. */
function strays({ text = '', patches }: PatchFile, span: BlockSpan, isOurs: (patch: Patch) => boolean): string {
  const lines = linesOf(text)
  const inside = patches.filter(
    (patch) => span.firstLine < (lineOf(patch) ?? 0) && (lineOf(patch) ?? 0) < span.lastLine,
  )
  const starts = [...inside.map((patch) => lineOf(patch) as number), span.lastLine]
  const between = (from: number, to = from) => lines.slice(from - 1, to - 1).join('')
  const rows = inside.map((patch, index) => {
    const rowText = between(starts[index] as number, starts[index + 1])
    if (!isOurs(patch)) return rowText
    if (rowText === renderRows([patch], text)) return ''
    return commentsIn(rowText, isFlow(text))
      .map((comment) => comment + newlineOf(text))
      .join('')
  })
  return between(span.firstLine + 1, starts[0]) + rows.join('')
}

function insertAtTop(text: string, rows: readonly Patch[]): string {
  const newline = newlineOf(text)
  const start = listStart(text)
  const block = (style: string) => BLOCK_START + newline + renderRows(rows, style) + BLOCK_END + newline
  const before = text.slice(0, start)
  const empty = text.slice(start).match(EMPTY_LIST)?.[0]
  if (empty) return splice(text, start, start + empty.length, onOwnLine(before, text) + block(newline))
  if (isFlow(text)) return splice(text, start + 1, start + 1, newline + block(text))
  if (text[start] !== '-') return splice(text, start, start, onOwnLine(before, text) + block(newline))
  const header = before.search(ROW_COMMENTS)
  return splice(text, header, header, block(text))
}

/** Throws unless `text` holds exactly `expected`. */
export function confirmed(file: string, text: string, expected: readonly Patch[]): PatchFile {
  const result = parsePatchFile(file, text)
  if (!result.problem && isDeepStrictEqual(result.patches, expected)) return result
  const fix = 'Write the file as a plain list of "- id: …" rows, then run this again.'
  throw new Failure('patch', `${file} is laid out in a way that cannot be edited safely, so it was left alone.`, fix)
}

function firstThatHolds(file: string, candidates: readonly string[], expected: readonly Patch[]): PatchFile {
  const fits = (candidate: string) => isDeepStrictEqual(parsePatchFile(file, candidate).patches, expected)
  return confirmed(file, candidates.find(fits) ?? '', expected)
}

/** The patch file with `rows` as our block, ahead of every row of the user's. No rows means no block. */
export function withBlock(patchFile: PatchFile, rows: readonly Patch[], written: readonly Patch[]): PatchFile {
  const { file, text = '', patches } = patchFile
  const span = findBlock(text)
  const opening = text.indexOf(BLOCK_START)
  if (!span && opening >= 0) {
    const problem = `${file}:${lineAt(text, opening)}: our block starts here but has no end, so its rows cannot be told from yours.`
    throw new Failure('patch', problem, `Put the line "${BLOCK_END}" back after our last row.`)
  }
  const ours = ownRows(patchFile, written)
  const theirs = patches.filter((patch) => !ours.includes(patch))
  const isInPlace = isDeepStrictEqual([ours, patches], [rows, [...rows, ...theirs]])
  if (isInPlace && Boolean(span) === rows.length > 0) return patchFile
  if (!span) return confirmed(file, insertAtTop(text, rows), [...rows, ...theirs])

  const kept = strays(patchFile, span, (patch) => ours.includes(patch))
  const standIn = theirs.length === 0 && !isFlow(text) ? `[]${newlineOf(text)}` : ''
  const addedNewline = text.slice(0, span.start).match(/\[(\r\n?|\n)$/)?.[1] ?? ''
  const bare = splice(text, span.start - addedNewline.length, span.end, standIn + (kept && addedNewline) + kept)
  return confirmed(file, rows.length > 0 ? insertAtTop(bare, rows) : bare, [...rows, ...theirs])
}

const rowKey = ({ id, insert }: Patch) => JSON.stringify([id, Array.isArray(insert) && insert.map((row) => row.id)])

/** The rows in the block that we wrote, edited since or not. */
export function ownRows({ text = '', patches }: PatchFile, written: readonly Patch[]): Patch[] {
  const span = findBlock(text)
  const unseen = new Set(written.map(rowKey))
  const isInside = (line = 0) => span !== undefined && span.firstLine < line && line < span.afterOurs
  return patches.filter((patch) => isInside(lineOf(patch)) && unseen.delete(rowKey(patch)))
}

/** The patch file with rows added after all others, where they win. */
export function withRowsAppended({ file, text = '', patches }: PatchFile, rows: readonly Patch[]): PatchFile {
  const start = listStart(text)
  const newline = newlineOf(text)
  const empty = text.slice(start).match(EMPTY_LIST)?.[0]
  const body = empty ? splice(text, start, start + empty.length, '') : text
  const expected = [...patches, ...rows]
  if (!isFlow(body)) {
    const end = body.match(/^\.\.\.(?:\s+|#.*)*(?![\s\S])/m)?.index ?? body.length
    return confirmed(
      file,
      splice(body, end, end, onOwnLine(body.slice(0, end), text) + renderRows(rows, body)),
      expected,
    )
  }
  const candidates = [...body.matchAll(/\]/g)]
    .toReversed()
    .flatMap(({ index }) =>
      ['', ','].map((comma) => splice(body, index, index, comma + newline + renderRows(rows, body))),
    )
  return firstThatHolds(file, candidates, expected)
}

/** The patch file without a row that has its lines to itself. The comments among those lines stay. */
export function withoutRow({ file, text = '', patches }: PatchFile, row: Patch): PatchFile {
  const rest = patches.filter((patch) => patch !== row)
  const lines = linesOf(text)
  const from = (lineOf(row) ?? 1) - 1
  const to = (lineOf(patches[patches.indexOf(row) + 1]) ?? lines.length + 1) - 1
  const isNoPartOfIt = (line: string) => /^\s*(?:#|$)|^(?:\]|\.\.\.)/.test(line)
  const standIn = rest.length === 0 && !isFlow(text) ? [`[]${newlineOf(text)}`] : []
  const kept = lines.toSpliced(from, to - from, ...standIn, ...lines.slice(from, to).filter(isNoPartOfIt))
  return confirmed(file, kept.join(''), rest)
}

/** The patch file with a row's `name` taken out, so that the row applies whichever module its id has. */
export function withoutName({ file, text = '', patches }: PatchFile, row: Patch): PatchFile {
  const { name: _, ...nameless } = row
  const expected = patches.with(patches.indexOf(row), nameless)
  const key = String.raw`["']?name["']?:\s*["']?[\w@/.-]+["']?`
  const candidates = [String.raw`,?\s*${key}`, String.raw`${key},?\s*`]
    .flatMap((pattern) => [...text.matchAll(new RegExp(pattern, 'g'))])
    .filter(([found]) => found.includes(String(row.name)))
    .map(({ index, 0: found }) => splice(text, index, index + found.length, ''))
  return firstThatHolds(file, candidates, expected)
}
