import { resolve } from 'node:path'
import { namesText, suggest } from '../../lib/text.ts'
import type { CompositionName } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { type Finding, pass, warn } from '../terminal/findings.ts'
import { parseAssignment, parseKey } from './assignment.ts'
import { type Choices, withValue } from './choices.ts'
import { keyText, leaves, startsWith } from './keys.ts'
import { isRemoval } from './merge.ts'
import type { Patch } from './patch-file.ts'
import { problemText } from './problem.ts'
import type { Profile } from './read.ts'
import { mergeRows, originsOf, settingsOf, sourcesOf, valuesOf } from './rows.ts'
import { changeText, isUnchanged, lagWarning, readTeamFile, type TeamFile } from './team-files.ts'

/** The flags that `setup` and `compose` share, and what the person agreed to. */
export interface ChoiceFlags {
  composition?: CompositionName
  with?: readonly string[]
  set?: readonly string[]
  unset?: readonly string[]
  /** Whether to apply the changes to files that `with` does not name. */
  takesChanges?: boolean
  /** Whether a profile that `remove` emptied starts from the choices that it had. */
  restores?: boolean
}

type Named = Pick<Profile, 'home' | 'name'>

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

/** A file that was not named keeps the rows that were last applied, unless its change was agreed to. */
function readFiles(profile: Named, remembered: TeamFile[], flags: ChoiceFlags, findings: Finding[]): TeamFile[] {
  const given = [...new Set(flags.with?.map((file) => resolve(file)))]
  // Files that are given again fill their earlier positions in the new order, and the rest follow.
  const queue = [...given]
  const order = [...remembered.map(({ file }) => (given.includes(file) ? (queue.shift() as string) : file)), ...queue]
  return order.map((file) => {
    const now = readTeamFile(file)
    const { patches, problem } = now
    const last = remembered.find((each) => each.file === file)
    if (last && isUnchanged(last, now)) return { file, patches }
    const isWanted = given.includes(file) || (flags.takesChanges && problem?.kind !== 'missing')
    if (last && !isWanted) {
      findings.push({ id: 'with', ...lagWarning(profile, last, now) })
      return last
    }
    if (problem) {
      throw new Failure('with', problemText(problem), problem.kind === 'missing' ? 'Check the path.' : problem.fix)
    }
    if (last) findings.push({ id: 'with', ...pass(`${file} changed: it ${changeText(last.patches, patches)}.`) })
    return { file, patches }
  })
}

const entriesIn = (rows: readonly Patch[]) => settingsOf(rows).filter(({ isEntry }) => isEntry)

const setRows = (choices: Choices) => sourcesOf(choices).at(-1)?.patches ?? []

/** A `--set` takes the place of an earlier one of the same key, so their lists do not merge. */
function replacedEntries(before: Choices, after: Choices): Finding[] {
  const kept = valuesOf(setRows(after))
  const lost = entriesIn(setRows(before)).flatMap(({ name }) => (kept.has(name) ? [] : name))
  if (lost.length === 0) return []
  const detail = `This --set replaces an earlier one, which had ${namesText(lost)}.`
  return [{ id: 'set', ...warn(detail, 'To keep those, give them in the same --set, or in a --with file.') }]
}

/** An id that was misspelt, or has since been renamed, leaves in force what was meant to go. */
function idleRemovals(choices: Choices): Finding[] {
  const sources = sourcesOf(choices)
  return sources.flatMap((source, index) => {
    const earlier = valuesOf(mergeRows(sources.slice(0, index)))
    const idle = entriesIn(source.patches).filter(({ name, value }) => isRemoval(value) && !earlier.has(name))
    return idle.map(({ name }) => {
      const detail = `${originsOf([source]).get(name)} takes out ${name}, which no earlier file has.`
      return { id: 'merged', ...warn(detail, 'Correct the id, or delete that entry.') }
    })
  })
}

/** Before 0.2.0 a later list replaced an earlier one, and the rows that were written then show it. */
function returningEntries(remembered: Choices, revised: Choices): Finding[] {
  const written = valuesOf(remembered.written)
  const chosen = valuesOf(mergeRows(sourcesOf(revised)))
  const hidden = entriesIn(mergeRows(sourcesOf(remembered))).filter(({ name }) => !written.has(name))
  const returning = hidden.flatMap(({ name }) => (chosen.has(name) ? name : []))
  if (returning.length === 0) return []
  const detail = `Lists now merge by id, which brings back what a later list had replaced: ${namesText(returning)}.`
  return [{ id: 'merged', ...warn(detail, 'To take one out, add "{id: ID, remove: true}" to the later list.') }]
}

/** The remembered choices changed as the flags ask. */
export function revise(profile: Named, remembered: Choices, flags: ChoiceFlags) {
  const warnings: Finding[] = []
  const kept = (flags.unset ?? []).reduce((choices, name) => forget(choices, name, warnings), remembered)
  const choices: Choices = {
    ...kept,
    composition: flags.composition ?? kept.composition,
    with: readFiles(profile, kept.with, flags, warnings),
    set: (flags.set ?? []).reduce(assign, kept.set),
  }
  warnings.push(...replacedEntries(kept, choices), ...idleRemovals(choices), ...returningEntries(remembered, choices))
  return { choices, warnings }
}
