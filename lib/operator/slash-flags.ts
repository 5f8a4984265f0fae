import { parseArgs } from 'node:util'
import { suggest } from '../text.ts'
import type { Problem } from './allow-request.ts'
import { slashCommand } from './command-line.ts'

/** Each flag of an action, and a use of it to show. One that takes no value has `true`. */
type Examples = Record<string, string | true>

type FlagsOf<Known extends Examples> = { [Name in keyof Known]?: Known[Name] extends string ? string : boolean }

/** Reads what follows an action of `/supreme`. Node's own messages about flags are not for people. */
export function readFlags<Known extends Examples>(
  args: string[],
  known: Known,
): { words: string[]; flags: FlagsOf<Known> } | Problem {
  const names = Object.keys(known)
  const typeOf = (name: string) => (known[name] === true ? 'boolean' : 'string')
  const options = Object.fromEntries(names.map((name) => [name, { type: typeOf(name) }] as const))
  const { tokens, positionals, values } = parseArgs({ args, options, strict: false, tokens: true })
  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const { name, rawName, value } = token
    const example = names.includes(name) ? known[name] : undefined
    const flags = names.map((each) => `--${each}`)
    if (!example) return { problem: `Unknown flag ${rawName}.`, fix: suggest(rawName, flags) }
    if (example === true && value !== undefined) return { problem: `${rawName} takes no value.`, fix: 'Give it alone.' }
    if (example !== true && (!value || value.startsWith('--')))
      return { problem: `${rawName} needs a value.`, fix: `For example: ${slashCommand(example)}` }
  }
  return { words: positionals, flags: values as FlagsOf<Known> }
}
