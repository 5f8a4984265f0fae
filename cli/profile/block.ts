/** Finds our block in a profile's patch file. Reading needs no editor, so the quick commands load none. */
import { AGENT_LOOP_ROW } from '../../lib/dsh/launch.ts'
import { lineOf } from '../../lib/yaml.ts'
import { waitsForPolicy } from './fail-closed.ts'
import type { Patch, PatchFile } from './patch-file.ts'
import { lineAt } from './problem.ts'

export const BLOCK_START = '# >>> dsh-supreme: written by "supreme compose". Put your own rows below; they win.'
export const BLOCK_END = '# <<< dsh-supreme'

/** A whole line that holds either marker: its indentation, then `>>>` or `<<<`. */
const MARKER_LINE = /(?<=^\uFEFF?)([ \t]*)# (>>>|<<<) dsh-supreme\b.*\r?\n?/gm

interface Block {
  /** The whole lines of the markers. The second may be empty: dsh deletes it along with the row below it. */
  opening: string
  closing: string
  /** The indexes of its first row and of the first row after it. */
  start: number
  end: number
}

export function findBlock({ text = '', patches }: PatchFile): Block | undefined {
  const markers = [...text.matchAll(MARKER_LINE)]
  const opening = markers.find(([, , arrows]) => arrows === '>>>')
  if (!opening) return undefined
  const closings = markers.filter(({ index, 2: arrows }) => arrows === '<<<' && index > opening.index)
  // Indented differently, the same words are more likely a line of some value.
  const closing = closings.find(([, indent]) => indent === opening[1]) ?? closings[0]
  const rowsAbove = ({ index }: RegExpExecArray) => {
    const line = lineAt(text, index)
    return patches.filter((patch) => (lineOf(patch) ?? 0) < line).length
  }
  const start = rowsAbove(opening)
  // Our last row is the gate. dsh 0.2 adds its own rows between that and the second marker.
  const gate = patches.findIndex((row, index) => index >= start && row.id === AGENT_LOOP_ROW && waitsForPolicy(row))
  const ends = [...(closing ? [rowsAbove(closing)] : []), ...(gate >= 0 ? [gate + 1] : [])]
  if (ends.length === 0) return undefined
  return { opening: opening[0], closing: closing?.[0] ?? '', start, end: Math.min(...ends) }
}

const rowKey = ({ id, insert }: Patch) => JSON.stringify([id, Array.isArray(insert) && insert.map((row) => row.id)])

/** The rows in the block that we wrote, edited since or not. */
export function ownRows(patchFile: PatchFile, written: readonly Patch[]): Patch[] {
  const { start = 0, end = 0 } = findBlock(patchFile) ?? {}
  // A second row with the same id is the user's.
  const unseen = new Set(written.map(rowKey))
  return patchFile.patches.slice(start, end).filter((patch) => unseen.delete(rowKey(patch)))
}
