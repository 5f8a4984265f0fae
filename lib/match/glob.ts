/**
 * The one dialect of globs, for paths, tools and hosts: `*`, `**`, `?`, `{a,b}`, `[a-z]`, and a leading `!` that
 * subtracts. Every other character stands for itself. A match takes time in proportion to the glob times the text.
 */
import { isRegex } from '../values.ts'

export type Test<Item> = (item: Item) => boolean

/** Any number of items. */
const STAR = Symbol('star')
type Step<Item> = Test<Item> | typeof STAR

/** Going back to the latest star is enough, so no glob can make this slow. */
function follows<Item>(steps: readonly Step<Item>[], items: ArrayLike<Item>): boolean {
  let next = 0
  let star: { next: number; at: number } | undefined
  for (let at = 0; at < items.length; ) {
    const step = steps[next++]
    if (step === STAR) star = { next, at }
    else if (step?.(items[at] as Item)) at++
    else if (!star) return false
    else [next, at] = [star.next, ++star.at]
  }
  while (steps[next] === STAR) next++
  return next === steps.length
}

const anyCharacter = () => true

function characterStep(token: string): Step<string> {
  if (token === '*') return STAR
  if (token === '?') return anyCharacter
  if (token.length === 1) return (character) => character === token
  const source = token.replace('[!', '[^')
  const listed = isRegex(source) ? new RegExp(source) : undefined
  return (character) => listed?.test(character) ?? false
}

/** A whole name in brackets, as web frameworks name folders: `[id]` and `[...slug]`, but not `[0-9]`. */
const BRACKETED_NAME = /^\[(?![!^]?(?:\w-\w)+\]$)[^\]]+\]\]?$/

export const hasWildcard = (name: string): boolean => /[*?]|\[.+\]/.test(name) && !BRACKETED_NAME.test(name)

/** Tests one name against a glob with no braces. Brackets match both themselves and a character that they list. */
export function nameTest(glob: string): Test<string> {
  if (!hasWildcard(glob)) return (name) => name === glob
  const readings = [glob.split(''), ...(glob.includes('[') ? [glob.match(/\[[^[\]]+\]|[\s\S]/g) ?? []] : [])]
  const stepLists = readings.map((tokens) => tokens.map(characterStep))
  return (name) => stepLists.some((steps) => follows(steps, name))
}

/** Tests the names of a path against those of a glob with no braces. A folder covers its contents. */
export function pathTest(globs: readonly string[]): Test<readonly string[]> {
  const steps = [...globs, '**'].flatMap((glob): Step<string>[] => {
    if (glob === '**') return [STAR]
    // `**.pem` is short for `**/*.pem`.
    return glob.startsWith('**') ? [STAR, nameTest(glob)] : [nameTest(glob)]
  })
  return (names) => follows(steps, names)
}

export const MAX_ALTERNATIVES = 64

/** Innermost braces that hold a comma. Others, such as `{{name}}`, are part of a name. */
const ALTERNATIVES = /\{([^{},]*,[^{}]*)\}/

/** The globs that braces stand for. It stops once there are more than `MAX_ALTERNATIVES`. */
export function expandBraces(glob: string): string[] {
  const open = new Set([glob])
  for (const each of open) {
    const found = ALTERNATIVES.exec(each)
    if (!found) continue
    open.delete(each)
    const [before, after] = [each.slice(0, found.index), each.slice(found.index + found[0].length)]
    for (const word of found[1]?.split(',') ?? []) open.add(before + word.trim() + after)
    if (open.size > MAX_ALTERNATIVES) break
  }
  return [...open].filter(Boolean)
}

export const isExclusion = (glob: string): boolean => glob.startsWith('!')

/** Passes what some glob matches and no `!` glob does, whatever their order. `compile` gets globs with no braces. */
export function listTest<Item>(globs: readonly string[], compile: (glob: string) => Test<Item>): Test<Item> {
  const testsOf = (list: string[]) => list.flatMap(expandBraces).map(compile)
  const included = testsOf(globs.filter((glob) => !isExclusion(glob)))
  const excluded = testsOf(globs.filter(isExclusion).map((glob) => glob.slice(1)))
  return (item) => included.some((test) => test(item)) && !excluded.some((test) => test(item))
}
