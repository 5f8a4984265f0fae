export const COLOUR_START = '\x1b['

// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one
const COLOUR_CODE = /\x1b\[[\d;]{0,40}[mK]/g

/** Text as a terminal shows it, since a colour code can split a name or run into a key. */
export function withoutColours(text: string) {
  const codes = text.matchAll(COLOUR_CODE)
  let code = codes.next().value
  let skipped = 0
  return {
    plain: text.replace(COLOUR_CODE, ''),
    /** Where a character of `plain` is in the text. Ask in rising order. */
    indexInText(index: number): number {
      for (; code && code.index <= index + skipped; code = codes.next().value) skipped += code[0].length
      return index + skipped
    },
  }
}
