import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { composeLayers } from '../../profile/layers.ts'
import type { Problem, ProblemKind } from '../../profile/problem.ts'
import { readProfile } from '../../profile/read.ts'
import type { Repair } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import { edit, recode, unlistBundle } from './repair.ts'

type Mend = (problem: Problem, context: ProfileContext) => Repair | undefined

/** An insert in the home's patch may be the only one that another profile has. */
function isDuplicateEverywhere({ subject }: Problem, { home, existing, install }: ProfileContext): boolean {
  return existing.every((name) =>
    readProfile(home, name, { dshEntry: install?.entry }).problems.some(
      (problem) => problem.kind === 'duplicate-insert' && problem.subject === subject,
    ),
  )
}

const mendDuplicate: Mend = (problem, context) => {
  const { profile } = context
  const { file, subject: id = '' } = problem
  // Composed for no line, since 0.2 keeps only the last insert.
  const [first, second] = composeLayers(profile.layers)
    .rows.filter((row) => row.id === id)
    .slice(-2)
  if (!first || !second) return undefined
  const { layer, bundle } = second.origin
  if (bundle && bundle !== first.origin.bundle) return unlistBundle(profile, bundle)
  if (bundle) {
    const { file: manifest, bundles } = profile.manifest
    if (bundles.indexOf(bundle) === bundles.lastIndexOf(bundle)) return unlistBundle(profile, bundle)
    return edit(`List ${bundle} once in ${manifest}`, manifest, ({ withBundles }, text) =>
      withBundles(text, (names) => [...new Set(names)]),
    )
  }
  // Two different plugins under one id: only their owner can say which is meant.
  if (first.entry.name !== second.entry.name) return undefined
  if (second.entry.disabled && first.origin.bundle === PACKAGE_NAME) return undefined
  if (layer === 'home' && !isDuplicateEverywhere(problem, context)) return undefined
  return edit(
    `Turn the insert of ${id} at ${file}:${problem.line} into an override`,
    file,
    ({ withInsertAsOverride }, text) => withInsertAsOverride(file, text, id),
  )
}

const MENDS: Partial<Record<ProblemKind, Mend>> = {
  bom: ({ file }) => recode(file),
  'utf-16': ({ file }) => recode(file),
  empty: ({ file }) =>
    edit(`Add the empty list "[]" to ${file}`, file, ({ withEmptyList }, text) => withEmptyList(text)),
  'rows-after-list': ({ file }) =>
    edit(`Join the two lists in ${file}`, file, ({ withListsJoined }, text) => withListsJoined(file, text)),
  'duplicate-insert': mendDuplicate,
}

/** The safe repair of a problem in a file, where its kind has one. */
export const mend: Mend = (problem, context) => MENDS[problem.kind]?.(problem, context)
