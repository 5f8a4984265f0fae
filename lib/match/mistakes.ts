/** Globs and regular expressions that would be accepted, and then not match what their author meant. */
import { messageOf } from '../values.ts'
import { expandBraces, isExclusion, MAX_ALTERNATIVES } from './glob.ts'

type Mistake = readonly [sign: Pick<RegExp, 'test'>, cause: string]

const MAX_GLOB_LENGTH = 1024

const CONTROL_CHARACTER =
  'holds a control character. Between double quotes, YAML makes one of a backslash and a letter, as in "\\b". Use single quotes.'

const CONTROLS: Mistake[] = [
  [/[\u00a0\u200b\u2060\ufeff]/, 'holds a no-break or invisible space, as text from a web page can. Type it again.'],
  [/\n$/, 'ends in a line break, which a YAML block adds. Write it on one line, in single quotes.'],
  [/[\p{Cc}\p{Zl}\p{Zp}]/u, CONTROL_CHARACTER],
]

const IN_ANY_GLOB: Mistake[] = [
  [{ test: (glob) => glob.length > MAX_GLOB_LENGTH }, `is longer than ${MAX_GLOB_LENGTH} characters.`],
  ...CONTROLS,
  [/^!?\s|\s$/, 'starts or ends with a space. Take it out.'],
  [/^!+$|^!!/, 'needs a glob after one "!".'],
  [/\||^!?\^|\.\w+\$$|\.\*\\\./, 'is written as a regular expression, but is a glob. Use * and {a,b}.'],
  [/\/!\(/, 'is an extended glob, which is not supported. Use {a,b}, or a second glob that starts with "!".'],
  [/\{\w+\.\.\w+\}/, 'has a range in braces. Write it in brackets, as in [1-9].'],
  [/\[\[:\w+:\]\]/, 'has a POSIX class. List the characters, as in [0-9].'],
  [/\{[^{}]*,[^{}]*$/, 'has a "{" that is never closed.'],
  [{ test: (glob) => expandBraces(glob).length > MAX_ALTERNATIVES }, `stands for more than ${MAX_ALTERNATIVES} globs.`],
]

const isSeveral = (sign: RegExp): Mistake => [
  { test: (glob) => expandBraces(glob).some((each) => sign.test(each)) },
  'holds several names. Give each its own entry in the list.',
]

const IN_GLOBS = {
  path: [
    ...IN_ANY_GLOB,
    [
      /^!?(?:\$\{?[A-Z_]+\}?|\$env:\w+|%\w+%)(?:[\\/]|$)/,
      'starts with a variable, which is not expanded. Write ~ for the home folder.',
    ],
    [/[*?].*[\\/]\.\.?(?:[\\/]|$)/, 'has "." or ".." after a wildcard, which no resolved path has.'],
    isSeveral(/, |,\*/),
  ],
  tool: [
    ...IN_ANY_GLOB,
    [/[()]/, 'holds more than the name of a tool. What it runs or touches goes in `commands` or `paths`.'],
    [/\.[*+]/, 'is written as a regular expression, but is a glob. Write * in place of .*'],
    isSeveral(/[\s,]/),
  ],
  host: [
    ...IN_ANY_GLOB,
    [/^!?[\d.]+\/\d+$/, 'is a network with a mask. Write it as a glob, such as 10.0.*'],
    [/[/@\\]|^[^:]*:[\d*]+$|\]:/, 'must be a host alone, with no scheme, user, port or path.'],
    [/^!?\./, 'starts with a dot. Write *.example.com for the hosts below example.com.'],
    isSeveral(/[\s,]/),
  ],
} satisfies Record<string, Mistake[]>

export type GlobKind = keyof typeof IN_GLOBS

const firstOf = (mistakes: readonly Mistake[], text: string) => mistakes.find(([sign]) => sign.test(text))?.[1]

export const globProblem = (kind: GlobKind, glob: string): string | undefined => firstOf(IN_GLOBS[kind], glob)

/** What is wrong with how the `!` globs of a list subtract from the others. */
export function exclusionProblem(globs: readonly string[]): string | undefined {
  const included = globs.filter((glob) => !isExclusion(glob))
  if (globs.length > 0 && included.length === 0) {
    return '"!" subtracts from the other globs of a list, and there are none. For all but these, add "**".'
  }
  const folders = globs.filter(isExclusion).map((glob) => glob.slice(1).replace(/(?:\/\*\*|\/)?$/, '/'))
  const isLost = included.some((glob) => folders.some((folder) => `${glob}/`.startsWith(folder)))
  return isLost
    ? 'one glob lies wholly within a "!" glob. That subtracts whatever the order, so it never matches.'
    : undefined
}

/** Each follows an even number of backslashes, so that `\\A` is not taken for `\A`. */
const escaped = (letters: string) => new RegExp(String.raw`(?<!\\)(?:\\\\)*\\(?:${letters})`)

const IN_ANY_REGEX: Mistake[] = [
  // A tab or a line break matches just as its escape would.
  [/(?![\t\n\r])[\p{Cc}\p{Zl}\p{Zp}]/u, CONTROL_CHARACTER],
  [
    /^\/\^.*\/[a-z]*$|^\/.*(?:\$\/[a-z]*|\/[gi]{1,2})$/,
    'is written between slashes. Leave out the slashes and the flags.',
  ],
  [/^\(\?[a-z]+\)/, 'starts with flags, which JavaScript does not have. For either case, write [Aa].'],
  [escaped('[AZz]'), 'has \\A, \\Z or \\z, which JavaScript reads as letters. Write ^ and $.'],
  [escaped('[hQRK]|[pP]\\{'), 'has an escape of another dialect, which JavaScript reads as a letter.'],
  [/\[:[a-z]+:\]/, 'has a POSIX class, which JavaScript does not know. Write \\s, \\d, \\w or [a-z].'],
  [/(?<!\\)\\\\(?:[sdw][+*]|b$)/, 'has a doubled backslash, which matches a backslash. In single quotes, write one.'],
]

export function regexProblem(source: string): string | undefined {
  const mistake = firstOf(IN_ANY_REGEX, source)
  if (mistake) return mistake
  try {
    return void new RegExp(source)
  } catch (error) {
    // The engine's message quotes the pattern before its cause.
    return `not a valid regular expression: ${messageOf(error).split(': ').at(-1)?.toLowerCase()}.`
  }
}

/** A part of a command is one line, so a tab or a line break in its pattern is a mistake too. */
export const commandPatternProblem = (source: string): string | undefined =>
  firstOf(CONTROLS, source) ?? regexProblem(source)
