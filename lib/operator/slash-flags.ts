import { parseArgs } from 'node:util'
import { routeName, STOCK_ROUTE } from '../dsh/model.ts'
import { type Language, say } from '../stop-message.ts'
import { suggest } from '../text.ts'
import { forExample, type Problem } from './allow-request.ts'
import { slashCommand } from './command-line.ts'

/** Each flag of an action, and a use of it to show. One that takes no value has `true`. */
type Examples = Record<string, string | true>

type FlagsOf<Known extends Examples> = { [Name in keyof Known]?: Known[Name] extends string ? string : boolean }

export const ALLOW_FLAGS = {
  'daily-usd': `allow route ${routeName(STOCK_ROUTE)} --daily-usd 10`,
  'daily-tokens': `allow route ${routeName(STOCK_ROUTE)} --daily-tokens 2000000`,
  usd: 'allow today --usd 2',
  tokens: 'allow today --tokens 500000',
  free: true,
} as const

/** Reads what follows an action of `/supreme`. Node's own messages about flags are not for people. */
export function readFlags<Known extends Examples>(
  args: string[],
  known: Known,
  language?: Language,
): { words: string[]; flags: FlagsOf<Known> } | Problem {
  const request = { language, command: slashCommand }
  const names = Object.keys(known)
  const typeOf = (name: string) => (known[name] === true ? 'boolean' : 'string')
  const options = Object.fromEntries(names.map((name) => [name, { type: typeOf(name) }] as const))
  const { tokens, positionals, values } = parseArgs({ args, options, strict: false, tokens: true })
  for (const token of tokens) {
    if (token.kind !== 'option') continue
    const { name, rawName, value } = token
    const example = names.includes(name) ? known[name] : undefined
    const flags = names.map((each) => `--${each}`)
    if (!example)
      return {
        problem: say(request, { en: `Unknown flag ${rawName}.`, 'zh-CN': `未知选项 ${rawName}。` }),
        fix: suggest(rawName, flags, language),
      }
    if (example === true && value !== undefined)
      return {
        problem: say(request, { en: `${rawName} takes no value.`, 'zh-CN': `${rawName} 不接受值。` }),
        fix: say(request, { en: 'Give it alone.', 'zh-CN': '请单独使用它。' }),
      }
    if (example !== true && (!value || value.startsWith('--')))
      return {
        problem: say(request, { en: `${rawName} needs a value.`, 'zh-CN': `${rawName} 需要一个值。` }),
        fix: forExample(request, example),
      }
  }
  return { words: positionals, flags: values as FlagsOf<Known> }
}
