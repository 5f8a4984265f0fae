import { type Context, createContext, Script } from 'node:vm'
import { codeOf } from './values.ts'

let sandbox: { script: Script; context: Context } | undefined

/** Undefined if `work` takes longer. A timeout of `vm` is the one thing that interrupts a regular expression. */
export function withinTime<Result extends {}>(timeoutMs: number, work: () => Result): Result | undefined {
  sandbox ??= { script: new Script('work()'), context: createContext() }
  const { script, context } = sandbox
  context.work = work
  try {
    return script.runInContext(context, { timeout: timeoutMs })
  } catch (error) {
    if (codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined
    throw error
  } finally {
    context.work = undefined
  }
}

/** A few tenths of a second. */
const AFFORDABLE_STEPS = 1e8

const countOf = (characters: RegExp, source: string) => source.match(characters)?.length ?? 0

/** A repeated group, as in `(a+)+`, or a reference to one. */
const UNBOUNDED = /\)[*+{]|\\[1-9k]/

/** At least as many steps as a regular expression can take on a text of this length. */
function mostSteps(source: string, length: number): number {
  if (UNBOUNDED.test(source)) return Infinity
  return source.length * 2 ** countOf(/[|?]/g, source) * length ** (1 + countOf(/[*+{]/g, source))
}

/**
 * A length of text up to which these patterns and globs are sure to be quick together. A time limit starts a thread,
 * which costs more than matching an ordinary call does.
 */
export function quickLength(patterns: readonly string[], globs: readonly string[]): number {
  const globLength = globs.reduce((sum, glob) => sum + glob.length, 0)
  const stepsAt = (length: number) =>
    patterns.reduce((sum, source) => sum + mostSteps(source, length), globLength * length ** 2)
  return [4096, 2048, 1024, 512, 256, 128, 64].find((length) => stepsAt(length) <= AFFORDABLE_STEPS) ?? -1
}
