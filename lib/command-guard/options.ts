import type { Values } from './scope.ts'
import { isIn } from './tables.ts'

export const isOption = (word: string): boolean => word.length > 1 && word.startsWith('-')

/** A command's arguments, read the way getopt reads them. */
export class Options {
  readonly operands: string[] = []
  /** How many operands came before `--`, if there was one. */
  readonly beforeDashes: number | undefined
  readonly #given: { name: string; value?: string }[] = []

  /** `valued` lists the options that take a value. A wrapper's options end at its first operand. */
  constructor(args: Values, valued: string, end: 'at-dashes' | 'at-operand') {
    let ended = false
    for (let index = 0; index < args.length; index++) {
      const word = args[index] ?? ''
      if (ended || !isOption(word)) {
        this.operands.push(word)
        ended ||= end === 'at-operand'
      } else if (word === '--') {
        ended = true
        this.beforeDashes = this.operands.length
      } else if (isIn(valued, word)) this.#given.push({ name: word, value: args[++index] })
      else if (word.startsWith('--')) {
        const equals = word.indexOf('=')
        this.#given.push(equals < 0 ? { name: word } : { name: word.slice(0, equals), value: word.slice(equals + 1) })
      } else {
        for (let letter = 1; letter < word.length; letter++) {
          const name = `-${word[letter]}`
          const takesValue = isIn(valued, name)
          this.#given.push({ name, value: takesValue ? word.slice(letter + 1) || args[++index] : undefined })
          if (takesValue) break
        }
      }
    }
  }

  has(...names: string[]): boolean {
    for (const { name } of this.#given) if (names.includes(name)) return true
    return false
  }

  count(...names: string[]): number {
    return this.#given.filter(({ name }) => names.includes(name)).length
  }

  values(...names: string[]): string[] {
    const values: string[] = []
    for (const { name, value } of this.#given) if (value !== undefined && names.includes(name)) values.push(value)
    return values
  }

  value(...names: string[]): string | undefined {
    return this.values(...names).at(-1)
  }
}
