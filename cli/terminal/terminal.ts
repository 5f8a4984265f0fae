import { styleText } from 'node:util'
import { printable } from '../../lib/text.ts'

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow'

export interface Terminal {
  paint(style: Style, text: string): string
  /** One line on stderr, so that stdout holds only the result. */
  progress(message: string): void
  /** False without asking when nobody is there to answer. */
  confirm(question: string): Promise<boolean>
}

export function createTerminal(options: { plain: boolean }): Terminal {
  return {
    paint: (style, text) => (options.plain ? text : styleText(style, text, { stream: process.stdout })),
    progress: (message) => void process.stderr.write(`${printable(message)}\n`),
    async confirm(question) {
      if (!process.stdin.isTTY || !process.stderr.isTTY) return false
      const { createInterface } = await import('node:readline')
      process.stderr.write(`${printable(question)} [y/N] `)
      const lines = createInterface({ input: process.stdin, terminal: false })
      const { value: answer, done } = await lines[Symbol.asyncIterator]().next()
      lines.close()
      // Ctrl-D ends the input without ending the line.
      if (done) process.stderr.write('\n')
      return !done && /^y(es)?$/i.test(answer.trim())
    },
  }
}
