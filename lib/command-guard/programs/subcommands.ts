import { getOrSet } from '../../values.ts'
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
  /^(?:--?help|[-/]\?|--?dry-?_?run(?!=(?:none|false))(?:=.*)?|--?what-?if|--no-act|--preview-only|--generate-cli-skeleton)$/i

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

interface Pattern {
  fits(words: Values): boolean
  /** Whether a word is one of the options that the pattern needs. */
  needs: Term
}

function compile(pattern: string): Pattern {
  const texts = pattern.split(' ')
  const steps = texts.flatMap((text, at) =>
    /^[-!]|^\.\.\.$/.test(text) ? [] : { term: termOf(text), skipping: texts[at - 1] === '...' },
  )
  const needed = texts.filter((text) => text.startsWith('-')).map(optionTermOf)
  const forbidden = texts.filter((text) => text.startsWith('!')).map((text) => optionTermOf(text.slice(1)))
  return {
    fits: (words) =>
      hasSubcommands(steps, words) &&
      needed.every((term) => words.some(term)) &&
      !forbidden.some((term) => words.some(term)),
    needs: (word) => needed.some((term) => term(word)),
  }
}

/** Patterns are compiled on first use, since most tools never come up. */
const compiled = new Map<string, Pattern>()

const patternOf = (text: string): Pattern => getOrSet(compiled, text, () => compile(text))

export const fits = (pattern: string, words: Values): boolean => patternOf(pattern).fits(words)

const SECRET_OPTION = /^-.*(?:pass|token|secret$|key$|auth)|^-[pau]$/i

/** The call without its secrets, and with only those options that cause its stop. */
export function summary({ program, args }: Call, isCause: Term = () => false): string {
  const words = args.filter((word, at) => (isOption(word) ? isCause(word) : !SECRET_OPTION.test(args[at - 1] ?? '')))
  return [program, ...words.slice(0, 12).map(withoutLogin)].join(' ')
}

/** Letter case tells short options apart, such as `-c` and `-C`. Elsewhere it does not count. */
const folded = (word: string): string => (/^-[a-zA-Z]{1,4}$/.test(word) ? word : word.toLowerCase())

/** A program that is stopped when its arguments fit one of the patterns. */
export function stopsOn(patterns: Patterns): Program {
  const rules = Object.keys(patterns) as GuardRule[]
  return (call) => {
    const words = call.args.map(folded)
    for (const rule of rules) {
      const pattern = patterns[rule]?.find((each) => fits(each, words))
      if (pattern === undefined || isDryRun(call)) continue
      const target = summary(call, (word) => patternOf(pattern).needs(folded(word)))
      return rule === 'read-credentials' ? printsToken(call, target) : call.stop(rule, target)
    }
  }
}

/** A program that is stopped whatever it is given. */
export const always = (rule: GuardRule): Program => stopsOn({ [rule]: ['!--version'] })
