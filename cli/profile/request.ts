import { resolve } from 'node:path'
import { suggest } from '../../lib/text.ts'
import type { CompositionName } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import type { Finding } from '../terminal/findings.ts'
import { parseAssignment, parseKey } from './assignment.ts'
import { type Choices, withValue } from './choices.ts'
import { keyText, leaves, startsWith } from './keys.ts'
import { readPatchFile } from './patch-file.ts'
import { problemText } from './problem.ts'

/** The flags that `setup` and `compose` share. */
export interface ChoiceFlags {
  composition?: CompositionName
  with?: readonly string[]
  set?: readonly string[]
  unset?: readonly string[]
}

function forget(choices: Choices, name: string, warnings: Finding[]): Choices {
  const { path } = parseKey(name)
  const files = choices.with.filter(({ file }) => file !== resolve(name))
  const namesFile = files.length < choices.with.length
  const set = namesFile ? choices.set : choices.set.filter((each) => !startsWith(each.path, path))
  const known = [...choices.set.map((each) => keyText(each.path)), ...choices.with.map(({ file }) => file)]
  if (files.length + set.length === known.length) {
    const detail = `--unset ${name} matches no earlier --set or --with.`
    warnings.push({ id: 'unset', status: 'warn', detail, fix: known.length > 0 ? suggest(name, known) : undefined })
  }
  return { ...choices, with: files, set }
}

function assign(set: Choices['set'], text: string): Choices['set'] {
  const { path, value } = parseAssignment(text)
  return leaves(value, path).reduce((all, [leaf, each]) => withValue(all, { path: [...leaf], value: each }), set)
}

/** Files are read afresh, so that a team's edits arrive. One that has since gone keeps its last rows. */
function readFiles(remembered: Choices['with'], named: readonly string[], warnings: Finding[]): Choices['with'] {
  const given = [...new Set(named.map((file) => resolve(file)))]
  const earlier = remembered.filter(({ file }) => !given.includes(file))
  // Files that are given again fill their earlier positions in the new order, and the rest follow.
  const queue = [...given]
  const order = [...remembered.map(({ file }) => (given.includes(file) ? (queue.shift() as string) : file)), ...queue]
  return order.map((file) => {
    const { patches, problem } = readPatchFile(file)
    const last = earlier.find((each) => each.file === file)
    if (!problem) return { file, patches }
    if (!last || problem.kind !== 'missing') {
      throw new Failure('with', problemText(problem), problem.kind === 'missing' ? 'Check the path.' : problem.fix)
    }
    const detail = `${file} is gone, so its rows stay as they were last read.`
    warnings.push({ id: 'with', status: 'warn', detail, fix: 'Restore the file, or pass its path to --unset.' })
    return last
  })
}

/** The remembered choices changed as the flags ask. */
export function revise(remembered: Choices, flags: ChoiceFlags): { choices: Choices; warnings: Finding[] } {
  const warnings: Finding[] = []
  const kept = (flags.unset ?? []).reduce((choices, name) => forget(choices, name, warnings), remembered)
  const choices = {
    ...kept,
    composition: flags.composition ?? kept.composition,
    with: readFiles(kept.with, flags.with ?? [], warnings),
    set: (flags.set ?? []).reduce(assign, kept.set),
  }
  return { choices, warnings }
}
