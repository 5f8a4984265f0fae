import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { isAddedRow, isOwnPackage } from '../../health/owners.ts'
import { recode } from '../../health/repairs.ts'
import { loadBundle } from '../../os/bundles.ts'
import { composeLayers, type Row } from '../../profile/layers.ts'
import { isStockBundle } from '../../profile/locations.ts'
import type { Problem, ProblemKind } from '../../profile/problem.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import type { Repair } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import type * as Edits from './edits.ts'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** The editors load only when a repair is applied. A file in another encoding is refused, not garbled. */
export const edit = (summary: string, file: string, change: (edits: typeof Edits, text: string) => string): Repair => ({
  summary,
  file,
  rewrite: async (bytes) => change(loadBundle('doctor-edits'), utf8.decode(bytes)),
})

export function disableRow({ profile, profiles, existing }: ProfileContext, row: Row): Repair | undefined {
  const { id, origin, origins } = row
  if (!id || !isAddedRow(row)) return undefined
  // The home's patch is applied last, so only a row there can overrule it. That row reaches every profile.
  const isInHome = (origins.disabled ?? origin).layer === 'home'
  if (isInHome && !existing.every((name) => profiles.some((checked) => checked.name === name))) return undefined
  const { file } = isInHome ? profile.homePatch : profile.patch
  return edit(`Disable ${id} with a row at the end of ${file}`, file, ({ withRowDisabled }, text) =>
    withRowDisabled(file, text, id),
  )
}

/** Without ours the profile would run ungoverned, and without dsh's own it would not run. */
export function unlistBundle({ manifest: { file, dependencies } }: Profile, name: string): Repair | undefined {
  if (isOwnPackage(name) || isStockBundle(name)) return undefined
  const stays = name in dependencies ? ' (it stays a dependency)' : ''
  return edit(`Take ${name} out of the bundle list in ${file}${stays}`, file, ({ withBundles }, text) =>
    withBundles(text, (names) => names.filter((listed) => listed !== name)),
  )
}

type RepairFinder = (problem: Problem, context: ProfileContext) => Repair | undefined

/** An insert in the home's patch may be the only one that another profile has. */
function isDuplicateEverywhere({ subject }: Problem, { home, existing, install }: ProfileContext): boolean {
  return existing.every((name) =>
    readProfile(home, name, { dshEntry: install?.entry }).problems.some(
      (problem) => problem.kind === 'duplicate-insert' && problem.subject === subject,
    ),
  )
}

const repairOfDuplicate: RepairFinder = (problem, context) => {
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

const REPAIRS: Partial<Record<ProblemKind, RepairFinder>> = {
  bom: ({ file }) => recode(file),
  'utf-16': ({ file }) => recode(file),
  empty: ({ file }) =>
    edit(`Add the empty list "[]" to ${file}`, file, ({ withEmptyList }, text) => withEmptyList(text)),
  'rows-after-list': ({ file }) =>
    edit(`Join the two lists in ${file}`, file, ({ withListsJoined }, text) => withListsJoined(file, text)),
  'duplicate-insert': repairOfDuplicate,
}

/** The safe repair of a problem in a file, where its kind has one. */
export const repairOf: RepairFinder = (problem, context) => REPAIRS[problem.kind]?.(problem, context)
