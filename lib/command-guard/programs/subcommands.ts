import type { Call, Program } from '../call.ts'
import { isOption } from '../options.ts'
import { hasWildcard, matches } from '../paths/wildcards.ts'
import type { GuardRule } from '../rules.ts'
import type { Values } from '../scope.ts'
import { printsToken } from '../tokens.ts'
import { withoutLogin } from '../words.ts'

/**
 * A pattern is a list of terms. A plain term matches the next subcommand word, `...` skips words,
 * `-x` needs that option anywhere, and `!x` forbids that word anywhere. `a|b` is either; `*` is a wildcard.
 */
type Patterns = Partial<Record<GuardRule, readonly string[]>>

const DRY_RUN_OPTION =
  /^(?:--?help|[-/]\?|--?dry-?_?run(?!=(?:none|false))(?:=.*)?|--?what-?if|--no-act|--preview-only|--generate-cli-skeleton)$/

/** Whether the call only prints help, or what it would do. */
export const isDryRun = ({ args }: Call): boolean =>
  args[0] === 'help' || args.at(-1) === 'help' || args.at(-1) === '-h' || args.some((word) => DRY_RUN_OPTION.test(word))

/** One term of a pattern: the words that it accepts. */
type Term = (word: string) => boolean

function termOf(text: string): Term {
  const choices = text.split('|')
  const plain = new Set(choices)
  const globs = choices.filter(hasWildcard)
  return (word) => plain.has(word) || globs.some((glob) => matches(glob, word))
}

/** An option also counts with a value, as `--out=x`, and in a cluster, as `-fv`. */
function optionTermOf(text: string): Term {
  const accepts = termOf(text)
  return (word) =>
    accepts(word) ||
    accepts(word.replace(/=(?!false$).*/s, '')) ||
    (/^-[a-zA-Z]{2,4}$/.test(word) && [...word.slice(1)].some((letter) => accepts(`-${letter}`)))
}

interface Step {
  term: Term
  /** Whether other words may come before it. */
  skipping: boolean
}

/** We do not know each tool's options, so a word after one may be its value or a subcommand. Both readings are kept. */
function hasSubcommands(steps: readonly Step[], words: Values): boolean {
  let matched = new Set([0])
  for (const [at, word] of words.entries()) {
    if (word === '--' || matched.size === 0 || matched.has(steps.length)) break
    if (isOption(word)) continue
    const before = words[at - 1] ?? ''
    const mayBeValue = isOption(before) && !before.includes('=')
    const next = new Set<number>()
    for (const count of matched) {
      if (steps[count]?.term(word)) next.add(count + 1)
      if (mayBeValue || steps[count]?.skipping) next.add(count)
    }
    matched = next
  }
  return matched.has(steps.length)
}

function compile(pattern: string): (words: Values) => boolean {
  const texts = pattern.split(' ')
  const steps = texts.flatMap((text, at) =>
    /^[-!]|^\.\.\.$/.test(text) ? [] : { term: termOf(text), skipping: texts[at - 1] === '...' },
  )
  const needed = texts.filter((text) => text.startsWith('-')).map(optionTermOf)
  const forbidden = texts.filter((text) => text.startsWith('!')).map((text) => optionTermOf(text.slice(1)))
  return (words) =>
    hasSubcommands(steps, words) &&
    needed.every((term) => words.some(term)) &&
    !forbidden.some((term) => words.some(term))
}

/** Patterns are compiled on first use, since most tools never come up. */
const compiled = new Map<string, ReturnType<typeof compile>>()

export function fits(pattern: string, words: Values): boolean {
  const test = compiled.get(pattern) ?? compile(pattern)
  compiled.set(pattern, test)
  return test(words)
}

const SECRET_OPTION = /^-.*(?:pass|token|secret$|key$|auth)|^-[pau]$/i

/** The call without its options and their secrets, so that rewordings of it have one target. */
export function summary({ program, args }: Call): string {
  const operands = args.filter((word, index) => !isOption(word) && !SECRET_OPTION.test(args[index - 1] ?? ''))
  return [program, ...operands.slice(0, 12).map(withoutLogin)].join(' ')
}

/** A program that is stopped when its arguments fit one of the patterns, in any letter case. */
export function stopsOn(patterns: Patterns): Program {
  const rules = Object.keys(patterns) as GuardRule[]
  return (call) => {
    const words = call.args.map((word) => word.toLowerCase())
    const rule = rules.find((id) => patterns[id]?.some((pattern) => fits(pattern, words)))
    if (!rule || isDryRun(call)) return undefined
    return rule === 'read-credentials' ? printsToken(call, summary(call)) : call.stop(rule, summary(call))
  }
}

/** A program that is stopped whatever it is given. */
export const always = (rule: GuardRule): Program => stopsOn({ [rule]: ['!--version'] })
