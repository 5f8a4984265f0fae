import { printable } from '../../lib/text.ts'
import type { Terminal } from './terminal.ts'

/** `1,200`, `$0.50+`, `80%`, `12 ms`, `1.5 s`, or `-` for none. */
const FIGURE = /^(?:\$?[\d,.]+(?:[%+]| m?s)?|-)$/

/** Which columns hold figures, and so align right. The first holds names. */
export const figureColumns = (header: readonly string[], rows: readonly (readonly string[])[]): boolean[] =>
  header.map((_, index) => index > 0 && rows.every((row) => FIGURE.test(row[index] ?? '')))

/** Aligned columns under a header. */
export function renderTable(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  { paint }: Terminal,
): string {
  const body = rows.map((row) => row.map((cell) => printable(cell).replace(/\s+/g, ' ')))
  const columns = figureColumns(header, body).map((alignRight, index) => ({
    alignRight,
    width: [header, ...body].reduce((widest, row) => Math.max(widest, row[index]?.length ?? 0), 0),
  }))
  function line(row: readonly string[]): string {
    const cells = columns.map(({ width, alignRight }, index) => {
      const cell = row[index] ?? ''
      return alignRight ? cell.padStart(width) : cell.padEnd(width)
    })
    return cells.join('  ').trimEnd()
  }
  return [paint('dim', line(header)), ...body.map(line)].join('\n')
}
