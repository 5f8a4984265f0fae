import { isDeepStrictEqual } from 'node:util'
import type { BootError } from '../../../lib/dsh/boot-output.ts'
import { servicesIn } from '../../../lib/dsh/launch.ts'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { isExpression } from '../../../lib/yaml.ts'
import { isAddedRow, isOwnRow, isStockPackage, isStockRow } from '../../health/owners.ts'
import { gist, rowName } from '../../probe/boot-errors.ts'
import { bootErrorsOf, type Probe } from '../../probe/probe.ts'
import { composeLayers, type Origin, type Row } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { type Answer, fail } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { floatedFix, floatedFramework, floatedText } from '../machine.ts'
import { disableRow } from '../repair/repairs.ts'
import { lastResort, type Reboot } from './last-resort.ts'

/** One way in which a profile differs from a stock one. */
interface Suspect {
  row: Row
  /** Set for a row of dsh's or ours: the field that somebody changed, and where. */
  change?: { field: string; origin: Origin }
  /** The patch row that takes the difference away for one boot. */
  undo: object
}

/** The other fields of our own rows are checked in the files, before any boot. */
function fieldsToWatch(row: Row): string[] {
  if (isStockRow(row)) return ['disabled', 'config', 'inject']
  return isOwnRow(row) ? ['inject', ...(isExpression(row.entry.disabled) ? ['disabled'] : [])] : []
}

export function suspectsIn({ rows, layers }: Profile): Suspect[] {
  const isShipped = (bundle = '') => isStockPackage(bundle) || bundle === PACKAGE_NAME
  const stock = composeLayers(layers.filter(({ bundle }) => isShipped(bundle))).byId
  const changed = rows.flatMap((row) =>
    fieldsToWatch(row).flatMap((field) => {
      const origin = row.origins[field]
      const was = stock.get(row.id ?? '')?.entry[field]
      if (!origin || isShipped(origin.bundle) || isDeepStrictEqual(was, row.entry[field])) return []
      const unset = field === 'config' ? {} : null
      return { row, change: { field, origin }, undo: { id: row.id, [field]: was ?? unset } }
    }),
  )
  const added = rows
    .filter((row) => row.id && isAddedRow(row))
    .map((row) => ({ row, undo: { id: row.id, disabled: true } }))
  return [...changed, ...added]
}

/**
 * Finds the suspect that causes a symptom, in about log2(n) + 2 boots. Each boot keeps the first few suspects and undoes
 * the rest; the cause is the one whose addition brings the symptom on. Undefined if no such one is found.
 */
export async function bisect(
  suspects: readonly Suspect[],
  showsSymptom: (undoRows: object[]) => Promise<boolean>,
): Promise<Suspect | undefined> {
  const showsWithFirst = (count: number) => showsSymptom(suspects.slice(count).map(({ undo }) => undo))
  if (suspects.length === 0 || (await showsWithFirst(0))) return undefined
  let good = 0
  let bad = suspects.length
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2)
    if (await showsWithFirst(middle)) bad = middle
    else good = middle
  }
  // A symptom that came once by chance would otherwise be put down to the last suspect.
  const isConfirmed = bad < suspects.length || (await showsWithFirst(bad))
  return isConfirmed ? suspects[bad - 1] : undefined
}

type Cause = Omit<Suspect, 'undo'>

function describeChange(
  context: ProfileContext,
  row: Row,
  { field, origin }: NonNullable<Cause['change']>,
  harm: string,
): Answer {
  const state = row.entry.disabled ? 'is disabled' : 'is enabled'
  const changed = `${rowTitle(row)} ${field === 'disabled' ? state : `has its "${field}" set`}`
  if (origin.bundle) {
    const fix = `Update that bundle, or run: ${pluginCommand(context, 'remove', origin.bundle)}`
    return fail(`${changed} by the bundle ${origin.bundle} at ${fileLineText(origin)}, and ${harm}`, fix)
  }
  const fix =
    field === 'config'
      ? 'Correct "config" there, or take it out. It replaces the whole stock config.'
      : `Correct "${field}" there, or take it out.`
  return fail(`${changed} at ${fileLineText(origin)}, and ${harm}`, fix)
}

const rowTitle = ({ id, entry }: Row) => `Row ${id ?? 'without an id'} (${entry.name})`

/** Names the row, its package, and the line that put it there or changed it. */
export function describeCause(context: ProfileContext, { row, change }: Cause, harm: string): Answer {
  if (change) return describeChange(context, row, change, harm)
  const { origin, origins } = row
  const checkConfig =
    origins.config && !origins.config.bundle ? `Check its config at ${fileLineText(origins.config)}. ` : ''
  if (!origin.bundle) {
    return fail(
      `${rowTitle(row)}, from ${fileLineText(origin)}, ${harm}`,
      `${checkConfig}Fix the plugin, or take the row out.`,
    )
  }
  return fail(
    `${rowTitle(row)}, from the bundle ${origin.bundle} at ${fileLineText(origin)}, ${harm}`,
    `${checkConfig}Update ${origin.bundle}, or run: ${pluginCommand(context, 'remove', origin.bundle)}`,
  )
}

const withRepair = (context: ProfileContext, cause: Cause, harm: string): Answer => ({
  ...describeCause(context, cause, harm),
  repair: disableRow(context, cause.row),
})

const rowOf = ({ profile }: ProfileContext, { id, module }: BootError) =>
  profile.rows.findLast((row) => (id && row.id ? row.id === id : row.entry.name === module))

/** The errors that name something of the user's. A row of dsh's or ours may have failed for what another row did. */
function directCauses(context: ProfileContext, bootErrors: BootError[], harm: string, suspects: Suspect[]): Answer[] {
  const waitingRows = bootErrors.filter(({ missing }) => missing).flatMap((each) => rowOf(context, each) ?? [])
  const isStockWaiting = waitingRows.some(isStockRow)
  return bootErrors.flatMap((bootError) => {
    const { reason, missing } = bootError
    const row = rowOf(context, bootError)
    if (!row) return []
    const changeOf = (field: string) => suspects.find((each) => each.row === row && each.change?.field === field)
    if (missing) {
      const changed = servicesIn(row.entry.inject).some((service) => missing.includes(service)) && changeOf('inject')
      if (changed) return withRepair(context, changed, `${harm}: ${reason}.`)
      return isAddedRow(row) && !isStockWaiting ? withRepair(context, { row }, `${harm}: ${reason}.`) : []
    }
    const cause = isAddedRow(row) ? { row } : (changeOf('config') ?? changeOf('disabled'))
    return cause ? withRepair(context, cause, `${harm}: ${reason}`) : []
  })
}

function describeFailure({ outcome, child, error }: Probe, [first, ...more]: BootError[]): string {
  if (first) return `row ${rowName(first)}: ${first.reason}${more.length > 0 ? ` (and ${more.length} more)` : ''}`
  const ending = outcome === 'failed' && child.code === 0 ? `${child.ending} before it had booted` : child.ending
  const printed = error ?? gist(child.output)
  return printed ? `dsh ${ending}: ${printed}` : `dsh ${ending} and printed nothing.`
}

/** What is left to say of the rows when the search found no cause among them. */
function unexplained(context: ProfileContext, bootErrors: BootError[], detail: string): Answer | undefined {
  const { rows, name } = context.profile
  const failedRows = bootErrors.filter(({ missing }) => !missing).flatMap((each) => rowOf(context, each) ?? [])
  const ours = failedRows.find(isOwnRow)
  if (ours) {
    const place = fileLineText(ours.origins.config ?? ours.origin)
    const setup = context.command('setup', '--profile', name)
    return fail(detail, `Check the config of ${ours.id} at ${place}, or run: ${setup}`)
  }
  const untried = rows.filter((row) => !row.id && isAddedRow(row))
  if (untried.length > 0) {
    const places = untried.map(({ entry, origin }) => `${entry.name} at ${fileLineText(origin)}`).join(', ')
    const fix = 'Take it out, or give it an id and run this again.'
    return fail(`${detail} A row without an id cannot be ruled out: ${places}.`, fix)
  }
  return undefined
}

/** What two boots have in common when they fail in the same way. */
const symptomOf = (probe: Probe) => ({
  outcome: probe.outcome,
  code: probe.child.code,
  hasInactiveRows: probe.inactive.length > 0,
  hasWaitingRows: bootErrorsOf(probe).some(({ missing }) => missing),
})

/** Finds what stopped a boot, or kept a row out of it: the row that dsh names, or else the one that it boots without. */
export async function explainBoot(context: ProfileContext, probe: Probe, reboot: Reboot): Promise<Answer[]> {
  const floated = floatedFramework(context).filter(({ name }) => /-(?:hmr|loader)$/.test(name))
  if (floated.length > 0 && /HMR service|registerConfig/.test(probe.child.output)) {
    return [fail(`dsh cannot boot on ${floatedText(floated)}: ${gist(probe.child.output)}`, floatedFix(context))]
  }
  const hasBooted = probe.outcome === 'booted'
  const bootErrors = bootErrorsOf(probe)
  const suspects = suspectsIn(context.profile)
  const direct = directCauses(context, bootErrors, hasBooted ? 'did not activate' : 'stops the boot', suspects)
  if (direct.length > 0) return direct

  const failure = describeFailure(probe, bootErrors)
  const failsAlike = (again: Probe) => isDeepStrictEqual(symptomOf(again), symptomOf(probe))
  const cause = await bisect(suspects, async (rows) => failsAlike(await reboot(rows)))
  const harm = hasBooted ? 'keeps a plugin from activating' : 'stops the boot'
  if (cause) return [withRepair(context, cause, `${harm}: ${failure}`)]
  const summary = hasBooted ? 'dsh boots, but a plugin did not activate' : 'The profile does not boot'
  const detail = `${summary}: ${failure}`
  const searched =
    suspects.length > 0 ? ' Booting without your plugins and overrides showed none of them to be the cause.' : ''
  return [
    unexplained(context, bootErrors, detail) ?? fail(detail + searched, await lastResort(context, reboot, failsAlike)),
  ]
}
