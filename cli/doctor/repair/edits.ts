import { isMap, isSeq, parseDocument } from 'yaml'
import { isRecord } from '../../../lib/values.ts'
import { confirmed, newlineOf, PatchText, withRowsAppended } from '../../profile/patch-editor.ts'
import { type Patch, parsePatchFile } from '../../profile/patch-file.ts'

/** Each takes a file's text and gives the repaired text, with its comments, `!!js` values and line ends. */

function restyled(text: string, change: (list: unknown) => void): string {
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : ''
  const document = parseDocument(text.slice(mark.length), { logLevel: 'silent' })
  change(document.contents)
  const written = document.toString({ lineWidth: 0, flowCollectionPadding: /[[{] /.test(text) })
  return mark + written.replace(/\r?\n/g, newlineOf(text))
}

export const withEmptyList = (text: string): string => new PatchText(text).withList()

function withoutBrackets(head: string, isEmpty: boolean): string {
  if (isEmpty) return new PatchText(head).replaceEmptyList('')
  return restyled(head, (list) => {
    if (isSeq(list)) list.flow = false
  })
}

/** Makes one list of a list in brackets and the `- ` rows that follow it. */
export function withListsJoined(file: string, text: string): string {
  const lines = text.split(/(?<=\n)/)
  const firstRow = (parsePatchFile(file, text).problem?.line ?? 1) - 1
  const head = lines.slice(0, firstRow).join('')
  const indent = new RegExp(`^ {0,${lines[firstRow]?.indexOf('-')}}`)
  const tail = lines
    .slice(firstRow)
    .map((line) => line.replace(indent, ''))
    .join('')
  const [before = [], after = []] = [head, tail].map((part) => parsePatchFile(file, part).patches)
  const joined = withoutBrackets(head, before.length === 0) + tail
  // Rows with a fault of their own are still better off without the brackets, and the next round names their line.
  if (after.length > 0) confirmed(file, joined, [...before, ...after])
  return joined
}

export function withRowDisabled(file: string, text: string, id: string): string {
  const patchFile = parsePatchFile(file, text)
  if (patchFile.problem && patchFile.problem.kind !== 'empty') throw new Error(patchFile.problem.message)
  const note = ' # It stopped the boot. Added by "supreme doctor --fix"; delete this row to undo.'
  return withRowsAppended(patchFile, [{ id, disabled: true }], note).text ?? ''
}

/** Turns the last insert of `id` into an override that sets the same fields. */
export function withInsertAsOverride(file: string, text: string, id: string): string {
  const { patches } = parsePatchFile(file, text)
  const isTheRow = (row: unknown) => isRecord(row) && String(row.id) === id
  const index = patches.findLastIndex(({ insert }) => Array.isArray(insert) && insert.some(isTheRow))
  const inserted = patches[index]?.insert
  if (!Array.isArray(inserted)) throw new Error(`row ${id} is nested too deeply to be moved.`)
  const position = inserted.findLastIndex(isTheRow)
  const rest = inserted.toSpliced(position, 1)
  const kept: Patch[] = rest.length > 0 ? [{ ...patches[index], insert: rest }] : []

  const edited = restyled(text, (list) => {
    const patch = isSeq(list) && list.items[index]
    const rows = isMap(patch) && patch.get('insert')
    if (!isSeq(list) || !isMap(patch) || !isSeq(rows)) return
    const [row] = rows.items.splice(position, 1)
    if (isMap(row) && kept.length === 0) {
      const comments = [patch.commentBefore, rows.commentBefore, row.commentBefore, rows.comment, patch.comment]
      Object.assign(row, { commentBefore: comments.filter(Boolean).join('\n'), spaceBefore: patch.spaceBefore })
    }
    list.items.splice(index, 1, ...kept.map(() => patch), row)
  })
  confirmed(file, edited, patches.toSpliced(index, 1, ...kept, inserted[position]))
  return edited
}

export function withBundles(text: string, change: (names: string[]) => string[]): string {
  const manifest = JSON.parse(text.replace(/^\uFEFF/, ''))
  manifest.dsh.profile.bundles = change(manifest.dsh.profile.bundles)
  return `${JSON.stringify(manifest, null, text.match(/^[ \t]+/m)?.[0] ?? 2)}\n`.replaceAll('\n', newlineOf(text))
}
