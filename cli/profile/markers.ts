import { lineAt } from './problem.ts'

export const BLOCK_START = '# >>> dsh-supreme: written by "supreme compose". Put your own rows below; they win.'
export const BLOCK_END = '# <<< dsh-supreme'

/** Our last row, the gate, as it stands once dsh has saved the file. */
const AGENT_LOOP_LINES = /^- (?:\{\s*)?id: agent-loop(?![\w-]).*\r?\n(?:[ \t].*\r?\n)*/gm

export interface BlockSpan {
  /** Offsets of the whole lines from the first marker to the second. */
  start: number
  end: number
  firstLine: number
  lastLine: number
  /** The line after our rows. dsh 0.2 adds its own between the gate and the second marker. */
  afterOurs: number
}

/** Where our rows sit in a profile's patch file. */
export function findBlock(text: string): BlockSpan | undefined {
  const opening = /(?<=^\uFEFF?)([ \t]*)# >>> dsh-supreme\b/m.exec(text)
  if (!opening) return undefined
  const after = (pattern: RegExp) => [...text.matchAll(pattern)].filter(({ index }) => index > opening.index)
  const closings = after(/^([ \t]*)# <<< dsh-supreme\b.*(?:\r\n?|\n)?/gm)
  // Indented differently, the same words are more likely a line of some value.
  const closing = closings.find(([, indent]) => indent === opening[1]) ?? closings[0]
  const gate = after(AGENT_LOOP_LINES).find(([lines]) => lines.includes('supremePolicy'))
  const gateEnd = gate && gate.index + gate[0].length
  // When dsh deletes the row below the second marker, the marker goes with it.
  const last = closing?.index ?? gateEnd
  if (last === undefined) return undefined
  return {
    start: opening.index,
    end: last + (closing?.[0].length ?? 0),
    firstLine: lineAt(text, opening.index),
    lastLine: lineAt(text, last),
    afterOurs: lineAt(text, Math.min(last, gateEnd ?? last)),
  }
}
