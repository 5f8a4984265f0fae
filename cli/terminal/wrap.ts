/** Fitting text to a terminal. A row breaks between words, and never inside something that is there to be pasted. */

/** Chinese, Japanese and Korean characters and their punctuation take two columns. */
const WIDE = /[\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60]/g

export const columnsOf = (text: string): number => text.length + (text.match(WIDE)?.length ?? 0)

/** What is there to be pasted follows a colon, and runs to the end of its line. */
const PASTED = new RegExp(
  [
    // Run: chmod 600 file
    /(?<=\b[Rr]un: )/,
    // Or use the pin: '/a home/supreme/bin/supreme' setup --pinned
    /(?<=: )(?=(?:(?!: ).)*?\bsupreme(?:-dsh)?(?:\.cmd|\.cjs)?['"]? .*[^.]$)/,
    // Add to file: - { id: row }
    /(?<=: )(?=- \{|--\w)/,
  ]
    .map(({ source }) => source)
    .join('|'),
)

/** Each word with the spaces before it. A command counts as one word, and so does a line that is indented. */
function wordsOf(line: string): string[] {
  if (/^\s/.test(line)) return [line]
  const pastedAt = line.search(PASTED)
  const prose = pastedAt < 0 ? line : line.slice(0, pastedAt - 1)
  const words = prose.match(/ *[^ ]+/g) ?? []
  return pastedAt < 0 ? words : [...words, line.slice(prose.length)]
}

export interface Margins {
  /** The columns that the first row already holds. */
  used?: number
  /** The spaces that start each later row. */
  indent?: number
}

/** A word longer than a row is left whole, for the terminal to fold, so that it can still be copied. */
export function wrap(text: string, width: number, { used = 0, indent = 0 }: Margins = {}): string {
  const newRow = `\n${' '.repeat(indent)}`
  const wrapLine = (line: string, index: number) => {
    let column = index === 0 ? used : indent
    let rows = ''
    for (const word of wordsOf(line)) {
      const startsRow = rows === '' && column <= indent
      const staysInRow = startsRow || column + columnsOf(word) <= width
      const placed = staysInRow ? word : word.trimStart()
      rows += staysInRow ? placed : newRow + placed
      column = (staysInRow ? column : indent) + columnsOf(placed)
    }
    return rows
  }
  return text.split('\n').map(wrapLine).join(newRow)
}
