import { styleText } from 'node:util'
import { printable, withoutWorkflowCommands } from '../../lib/text.ts'
import { columnsOf, wrap } from './wrap.ts'

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow'

export interface Terminal {
  /** The columns of stdout. Infinite for a file or a pipe, unless COLUMNS is set. */
  width: number
  /** Whether to show the findings that are fine too. */
  verbose: boolean
  paint(style: Style, text: string): string
  /** A message on stderr, so that stdout holds only the result. An indented one is a count that the next replaces. */
  progress(message: string): void
  /** Shows a short step on a terminal, in place of the last one; in a log, only under `--verbose`. No message clears it. */
  working(message?: string): void
  /** False without asking when nobody is there to answer. */
  confirm(question: string): Promise<boolean>
}

interface TerminalOptions {
  plain?: boolean
  /** The result goes to a file, so it is neither coloured nor wrapped. */
  toFile?: boolean
  verbose?: boolean
}

const CLEAR_ROW = '\r\x1b[K'

const widthOf = ({ columns }: NodeJS.WriteStream) => columns || Number(process.env.COLUMNS) || Infinity

export function createTerminal({ plain, toFile, verbose = false }: TerminalOptions): Terminal {
  let isRowInUse = false
  function write(text: string): void {
    process.stderr.write((isRowInUse ? CLEAR_ROW : '') + withoutWorkflowCommands(text))
    isRowInUse = false
  }
  const canRedraw = () => process.stderr.isTTY && process.env.TERM !== 'dumb'
  function working(message?: string): void {
    if (message === undefined && isRowInUse) write('')
    if (message && verbose && !canRedraw()) progress(message)
    if (message === undefined || !canRedraw()) return
    let row = printable(message).replaceAll('\n', ' ')
    // Only a text that stays in one row can be cleared.
    while (columnsOf(row) >= widthOf(process.stderr)) row = row.slice(0, -1)
    write(row)
    isRowInUse = true
  }
  function progress(message: string): void {
    if (message.startsWith(' ') && canRedraw()) working(message)
    else write(`${wrap(printable(message), widthOf(process.stderr))}\n`)
  }
  return {
    // A getter, because opening stdout costs a millisecond that `supreme dsh` need not pay.
    get width() {
      return toFile ? Infinity : widthOf(process.stdout)
    },
    verbose,
    paint: (style, text) => (plain || toFile ? text : styleText(style, text, { stream: process.stdout })),
    progress,
    working,
    async confirm(question) {
      if (!process.stdin.isTTY || !process.stderr.isTTY) return false
      const { createInterface } = await import('node:readline')
      write(`${wrap(`${printable(question)} [y/N]`, widthOf(process.stderr))} `)
      const lines = createInterface({ input: process.stdin, terminal: false })
      const { value: answer, done } = await lines[Symbol.asyncIterator]().next()
      lines.close()
      // Ctrl-D ends the input without ending the line.
      if (done) process.stderr.write('\n')
      return !done && /^y(es)?$/i.test(answer.trim())
    },
  }
}
