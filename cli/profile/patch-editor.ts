/**
 * Edits a patch file so that every other byte stays as its user saved it. `yaml` says where each row and comment lies,
 * and the text is spliced there. Each result is then read as dsh reads it, and refused unless it holds the right rows.
 */

import { isDeepStrictEqual } from 'node:util'
import { dump } from 'js-yaml'
import {
  Composer,
  type CST,
  isCollection,
  isMap,
  isPair,
  isScalar,
  isSeq,
  type ParsedNode,
  Parser,
  type YAMLSeq,
} from 'yaml'
import { lineOf, PATCH_SCHEMA } from '../../lib/yaml.ts'
import { Failure } from '../os/failure.ts'
import { BLOCK_END, BLOCK_START, findBlock, ownRows } from './block.ts'
import { type Patch, type PatchFile, parsePatchFile } from './patch-file.ts'
import { lineAt } from './problem.ts'

export const newlineOf = (text: string): string => text.match(/\r\n?|\n/)?.[0] ?? '\n'

/** Throws unless `text` holds exactly `expected`. */
export function confirmed(file: string, text: string, expected: readonly Patch[]): PatchFile {
  const result = parsePatchFile(file, text)
  if (!result.problem && isDeepStrictEqual(result.patches, expected)) return result
  const fix = 'Write the file as a plain list of "- id: …" rows, then run this again.'
  throw new Failure('patch', `${file} is laid out in a way that cannot be edited safely, so it was left alone.`, fix)
}

/** Every token of a syntax tree, at any depth. */
function tokensIn(tree: unknown): CST.Token[] {
  if (typeof tree !== 'object' || tree === null) return []
  const inner = Object.values(tree).flatMap(tokensIn)
  return 'type' in tree ? [tree as CST.Token, ...inner] : inner
}

/** Where a node's last value ends. A block's own range runs on over the comments below it. */
function endOf(node: unknown): number {
  if (isPair(node)) return endOf(node.value ?? node.key)
  return isCollection(node) && !node.flow ? endOf(node.items.at(-1)) : (node as ParsedNode).range[1]
}

/** A patch file's text and layout. Each edit returns new text. */
export class PatchText {
  readonly #text: string
  readonly #newline: string
  /** Has the same offsets, with `\n` in place of a BOM or a lone CR: `yaml` ends no line at a CR. */
  readonly #plain: string
  readonly #tokens: CST.Token[]
  readonly #comments: CST.SourceToken[]
  readonly #contents?: ParsedNode | null
  readonly #list?: YAMLSeq.Parsed

  constructor(text = '') {
    this.#text = text
    this.#newline = newlineOf(text)
    this.#plain = text.replace(/^\uFEFF|\r(?!\n)/g, '\n')
    const tree = [...new Parser().parse(this.#plain)]
    const [document] = new Composer({ logLevel: 'silent' }).compose(tree)
    this.#tokens = tokensIn(tree).sort((a, b) => a.offset - b.offset)
    this.#comments = this.#tokens.filter((token): token is CST.SourceToken => token.type === 'comment')
    this.#contents = document?.contents
    this.#list = isSeq(this.#contents) ? this.#contents : undefined
  }

  /** Whether the list is in brackets. */
  get isFlow(): boolean {
    return Boolean(this.#list?.flow)
  }

  /** Adds rows ahead of all others, between two comment lines. */
  prepend(rows: readonly Patch[], above: string, below: string): string {
    const lines = above + this.#newline + this.#render(rows) + below + this.#newline
    const list = this.#listInUse()
    if (!list) return this.replaceEmptyList(lines)
    if (list.flow) return this.#insert(list.range[0] + 1, this.#newline + lines)
    // The comments directly above the first row are about that row, unless they are meant for an editor.
    let start = this.#lineStart(list.range[0])
    for (const { offset, source } of this.#commentsIn(0, start).reverse()) {
      const isDirectlyAbove = this.#lineEnd(offset) === start && this.#startsLine(offset)
      if (isDirectlyAbove && !source.startsWith('# yaml-language-server')) start = this.#lineStart(offset)
    }
    return this.#insert(start, lines)
  }

  /** Adds rows after all others. `note` ends their last line. */
  append(rows: readonly Patch[], note = ''): string {
    const lines = this.#render(rows).slice(0, -this.#newline.length) + note + this.#newline
    const list = this.#listInUse()
    if (!list) return this.replaceEmptyList(lines)
    if (!list.flow) return this.#addAtEnd(lines)
    const last = list.items.at(-1)
    const needsComma = last && !this.#tokens.some(({ type, offset }) => type === 'comma' && offset >= endOf(last))
    return this.#insert(list.range[1] - 1, (needsComma ? ',' : '') + this.#newline + lines)
  }

  /** Puts lines in the place of `[]` or `null`. A file with neither gets them at its end. */
  replaceEmptyList(lines: string): string {
    const empty = this.#contents
    const isWritten = isSeq(empty) ? empty.items.length === 0 : isScalar(empty) && empty.value === null && empty.source
    if (!empty || !isWritten) return this.#addAtEnd(lines)
    const [start, end] = empty.range
    const before = this.#startsLine(start)
      ? this.#text.slice(0, this.#lineStart(start))
      : this.#text.slice(0, start).trimEnd() + this.#newline
    return before + lines + this.#text.slice(end).replace(/^[ \t]*\r?\n?/, '')
  }

  /** dsh refuses a file that holds no list. */
  withList(): string {
    return this.#list ? this.#text : this.replaceEmptyList(`[]${this.#newline}`)
  }

  /** Takes out a row's lines, but not the comments in them. If no row will be left, a `[]` stands in for it. */
  withoutRow(index: number, leavesNone: boolean): string {
    const row = this.#list?.items[index]
    if (!row) return this.#text
    const from = this.#lineStart(row.range[0])
    const afterRow = this.#lineEnd(endOf(row) - 1)
    // To dsh, though not to `yaml`, lines of spaces may be the end of a block scalar.
    const to = afterRow + (this.#plain.slice(afterRow).match(/^\s* \r?\n/)?.[0].length ?? 0)
    const kept = this.#commentsIn(from, to).map(({ source }) => source + this.#newline)
    if (leavesNone && !this.isFlow) kept.unshift(`[]${this.#newline}`)
    return this.#text.slice(0, from) + kept.join('') + this.#text.slice(to)
  }

  /** Takes one key and its value out of a row. */
  withoutKey(index: number, name: string): string {
    const row = this.#list?.items[index] ?? this.#contents
    const pairs = isMap(row) ? row.items : []
    const pair = pairs.find(({ key }) => isScalar(key) && key.value === name)
    if (!pair) return this.#text
    const before = this.#text.slice(0, pair.key.range[0])
    const after = this.#text.slice(endOf(pair))
    return pair === pairs.at(-1) ? before.trimEnd().replace(/,$/, '') + after : before + after.replace(/^[\s,]+/, '')
  }

  /** The list, unless it is a bare `[]`, which gives way to rows. */
  #listInUse(): YAMLSeq.Parsed | undefined {
    const list = this.#list
    return list && list.items.length + this.#commentsIn(list.range[0], list.range[1]).length > 0 ? list : undefined
  }

  /** As whole lines, in the style of the list. */
  #render(rows: readonly Patch[]): string {
    const options = { schema: PATCH_SCHEMA, noRefs: true, lineWidth: -1 }
    const list = this.#listInUse()
    const indent = list ? list.range[0] - this.#lineStart(list.range[0]) : 0
    const lines = list?.flow
      ? rows.map((row) => `  ${dump(row, { ...options, flowLevel: 0 }).trimEnd()},\n`).join('')
      : dump(rows, options).replace(/^(?=.)/gm, ' '.repeat(indent))
    return lines.replaceAll('\n', this.#newline)
  }

  #commentsIn(from: number, to: number): CST.SourceToken[] {
    return this.#comments.filter(({ offset }) => from <= offset && offset < to)
  }

  #lineStart(offset: number): number {
    return this.#plain.slice(0, offset).lastIndexOf('\n') + 1
  }

  #lineEnd(offset: number): number {
    return this.#plain.indexOf('\n', offset) + 1 || this.#text.length
  }

  #startsLine(offset: number): boolean {
    return this.#plain.slice(this.#lineStart(offset), offset).trim() === ''
  }

  /** Above the `...` that ends a document, if there is one. */
  #addAtEnd(lines: string): string {
    const end = this.#tokens.find(({ type }) => type === 'doc-end')?.offset ?? this.#text.length
    return this.#insert(end, this.#startsLine(end) ? lines : this.#newline + lines)
  }

  #insert(offset: number, inserted: string): string {
    return this.#text.slice(0, offset) + inserted + this.#text.slice(offset)
  }
}

type RowEdit = (part: PatchText, indexInPart: number, row: Patch) => string

/**
 * Edits rows one by one, giving `yaml` only that row's lines unless the list is in brackets. dsh accepts continuation
 * lines that are indented too little, and `yaml` would lose every row after such a line.
 */
function editRows(patchFile: PatchFile, rows: readonly Patch[], edit: RowEdit): string {
  const { text = '', patches } = patchFile
  const { isFlow } = new PatchText(text)
  const lines = text.split(/(?<=\r\n|\r(?!\n)|\n)/)
  const firstLineOf = (index: number) => (lineOf(patches[index]) ?? Infinity) - 1
  // Last first, so that the lines of those still to come stay where they are.
  for (const row of rows.toReversed()) {
    const index = patches.indexOf(row)
    const [from, to] = isFlow ? [0, Infinity] : [firstLineOf(index), firstLineOf(index + 1)]
    const part = new PatchText(lines.slice(from, to).join(''))
    lines.splice(from, to - from, edit(part, isFlow ? index : 0, row))
  }
  return lines.join('')
}

function textWithout(patchFile: PatchFile, rows: readonly Patch[]): string {
  const leavesNone = rows.length === patchFile.patches.length
  return editRows(patchFile, rows, (part, index, row) => part.withoutRow(index, leavesNone && row === rows[0]))
}

/** The patch file with `rows` as our block, ahead of every row of the user's. No rows means no block. */
export function withBlock(patchFile: PatchFile, rows: readonly Patch[], written: readonly Patch[]): PatchFile {
  const { file, text = '', patches } = patchFile
  const block = findBlock(patchFile)
  if (!block && text.includes(BLOCK_START)) {
    const problem = `${file}:${lineAt(text, text.indexOf(BLOCK_START))}: our block starts here but has no end, so its rows cannot be told from yours.`
    throw new Failure('patch', problem, `Put the line "${BLOCK_END}" back after our last row.`)
  }
  const ours = ownRows(patchFile, written)
  const expected = [...rows, ...patches.filter((patch) => !ours.includes(patch))]
  const isInPlace = isDeepStrictEqual(ours, rows) && isDeepStrictEqual(patches, expected)
  if (rows.length === 0 ? !block : isInPlace) return patchFile

  const { opening = '', closing = '' } = block ?? {}
  // In brackets, the line break before an emptied block is ours too.
  const inBrackets = `[${newlineOf(text)}${opening}${closing}`
  const emptied = block ? textWithout(patchFile, ours).replace(inBrackets, '[') : text
  const bare = new PatchText(emptied.replace(opening, '').replace(closing, ''))
  return confirmed(file, rows.length > 0 ? bare.prepend(rows, BLOCK_START, BLOCK_END) : bare.withList(), expected)
}

/** The patch file with rows added after all others, where they win. */
export function withRowsAppended(patchFile: PatchFile, rows: readonly Patch[], note?: string): PatchFile {
  const { file, text, patches } = patchFile
  return rows.length > 0 ? confirmed(file, new PatchText(text).append(rows, note), [...patches, ...rows]) : patchFile
}

/** The patch file without some rows, each of which has its lines to itself. */
export function withoutRows(patchFile: PatchFile, shouldGo: (row: Patch) => boolean): PatchFile {
  const { file, patches } = patchFile
  const rest = patches.filter((row) => !shouldGo(row))
  if (rest.length === patches.length) return patchFile
  return confirmed(file, textWithout(patchFile, patches.filter(shouldGo)), rest)
}

/** The patch file with a row's `name` taken out, so that the row applies whichever module its id has. */
export function withoutName(patchFile: PatchFile, row: Patch): PatchFile {
  const { file, patches } = patchFile
  const { name: _, ...nameless } = row
  const text = editRows(patchFile, [row], (part, index) => part.withoutKey(index, 'name'))
  return confirmed(file, text, patches.with(patches.indexOf(row), nameless))
}
