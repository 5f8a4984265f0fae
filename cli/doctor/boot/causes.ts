import type { BootError } from '../../../lib/dsh/boot-output.ts'
import { gist, rowName } from '../../probe/boot-errors.ts'
import type { Probe } from '../../probe/probe.ts'
import { bootErrorsOf } from '../../probe/probe.ts'
import { fileLineText } from '../../profile/problem.ts'
import { type Answer, fail } from '../../terminal/findings.ts'
import { type ProfileContext, pluginCommand } from '../context.ts'
import { floatedFix, floatedFramework, reinstallFix } from '../machine/programs.ts'
import { disableRow, isAddedRow, isOwnRow, isStockRow } from '../repair/repair.ts'
import { bisect, type Suspect, suspectsIn } from './suspects.ts'

/** Boots the profile again, with further patch rows. */
export type Reboot = (rows: object[]) => Promise<Probe>

/** Names the row, its package, and the line that put it there or changed it. */
export function describeCause(context: ProfileContext, { row, change }: Omit<Suspect, 'undo'>, harm: string): Answer {
  const named = `Row ${row.id ?? 'without an id'} (${row.entry.name})`
  if (change) {
    const { field, origin } = change
    const by = origin.bundle ? ` by the bundle ${origin.bundle}` : ''
    const what = field === 'disabled' ? `is ${row.entry.disabled ? 'disabled' : 'enabled'}` : `has its "${field}" set`
    const fix = origin.bundle
      ? `Update that bundle, or run: ${pluginCommand(context, 'remove', origin.bundle)}`
      : `Correct "${field}" there, or take it out.${field === 'config' ? ' It replaces the whole stock config.' : ''}`
    return fail(`${named} ${what}${by} at ${fileLineText(origin)}, and ${harm}`, fix)
  }
  const { bundle } = row.origin
  const config =
    row.origins.config && !row.origins.config.bundle ? `Check its config at ${fileLineText(row.origins.config)}. ` : ''
  const fix = bundle
    ? `Update ${bundle}, or run: ${pluginCommand(context, 'remove', bundle)}`
    : 'Mend the plugin, or take the row out.'
  return fail(
    `${named}, from ${bundle ? `the bundle ${bundle} at ` : ''}${fileLineText(row.origin)}, ${harm}`,
    config + fix,
  )
}

const stopper = (context: ProfileContext, suspect: Omit<Suspect, 'undo'>, harm: string): Answer => ({
  ...describeCause(context, suspect, harm),
  repair: disableRow(context, suspect.row),
})

const rowOf = ({ profile }: ProfileContext, { id, module }: BootError) =>
  profile.rows.findLast((row) => (id && row.id ? row.id === id : row.entry.name === module))

/** The complaints that point straight at something of the user's. dsh's rows and ours also fail for what others did. */
function directCauses(context: ProfileContext, bootErrors: BootError[], harm: string, suspects: Suspect[]): Answer[] {
  const waitingRows = bootErrors.flatMap((bootError) => (bootError.missing && rowOf(context, bootError)) || [])
  const stockIsWaiting = waitingRows.some(isStockRow)
  return bootErrors.flatMap((bootError) => {
    const { reason, missing } = bootError
    const row = rowOf(context, bootError)
    if (!row) return []
    const isSuspect = (field: string) => suspects.find((each) => each.row === row && each.change?.field === field)
    if (missing) {
      const injected = JSON.stringify(row.entry.inject ?? '')
      const changed = missing.some((service) => injected.includes(`"${service}"`)) && isSuspect('inject')
      if (changed) return stopper(context, changed, `${harm}: ${reason}.`)
      return isAddedRow(row) && !stockIsWaiting ? stopper(context, { row }, `${harm}: ${reason}.`) : []
    }
    const suspect = isAddedRow(row) ? { row } : (isSuspect('config') ?? isSuspect('disabled'))
    return suspect ? stopper(context, suspect, `${harm}: ${reason}`) : []
  })
}

function describe({ outcome, child, error }: Probe, [first, ...more]: BootError[]): string {
  if (first) return `row ${rowName(first)}: ${first.reason}${more.length > 0 ? ` (and ${more.length} more)` : ''}`
  const said = error ?? gist(child.output)
  const early = outcome === 'failed' && child.code === 0 ? ' before it had booted' : ''
  return `dsh ${child.ending}${early}${said ? `: ${said}` : ' and printed nothing.'}`
}

/** What is left to say when no suspect was found guilty. */
function unexplained(context: ProfileContext, bootErrors: BootError[], detail: string, suspects: Suspect[]): Answer {
  const { rows, name } = context.profile
  const ours = bootErrors
    .map((each) => (each.missing ? undefined : rowOf(context, each)))
    .find((row) => row && isOwnRow(row))
  if (ours) {
    const place = fileLineText(ours.origins.config ?? ours.origin)
    return fail(
      detail,
      `Check the config of ${ours.id} at ${place}, or run: ${context.command('setup', '--profile', name)}`,
    )
  }
  const untried = rows.filter((row) => !row.id && isAddedRow(row))
  if (untried.length > 0) {
    const places = untried.map(({ entry, origin }) => `${entry.name} at ${fileLineText(origin)}`).join(', ')
    return fail(
      `${detail} A row without an id cannot be ruled out: ${places}.`,
      'Take it out, or give it an id and run this again.',
    )
  }
  const cleared = suspects.length > 0 ? ' Undoing your plugins and overrides pinned it on none of them.' : ''
  return fail(detail + cleared, `Correct what that names. If it is in dsh's own files: ${reinstallFix(context)}`)
}

const symptomOf = (probe: Probe) =>
  [
    probe.outcome,
    probe.child.code,
    probe.inactive.length > 0,
    bootErrorsOf(probe).some(({ missing }) => missing),
  ].join()

const STOPS = 'stops the boot'
const INACTIVE = 'did not activate'

/** Who stopped a boot, or kept a row out of it: whoever dsh names, else whoever it boots well without. */
export async function explainBoot(context: ProfileContext, probe: Probe, reboot: Reboot): Promise<Answer[]> {
  const floated = floatedFramework(context).filter((each) => /-(?:hmr|loader) /.test(each))
  const bootErrors = bootErrorsOf(probe)
  const reason = describe(probe, bootErrors)
  if (floated.length > 0 && /HMR service|registerConfig/.test(probe.child.output)) {
    return [fail(`dsh cannot boot on ${floated.join(', ')}: ${gist(probe.child.output)}`, floatedFix(context))]
  }
  const hasBooted = probe.outcome === 'booted'
  const suspects = suspectsIn(context.profile)
  const direct = directCauses(context, bootErrors, hasBooted ? INACTIVE : STOPS, suspects)
  if (direct.length > 0) return direct
  const culprit = await bisect(suspects, async (rows) => symptomOf(await reboot(rows)) === symptomOf(probe))
  if (culprit) return [stopper(context, culprit, `${hasBooted ? 'keeps a plugin from activating' : STOPS}: ${reason}`)]
  const summary = hasBooted ? 'dsh boots, but a plugin did not activate' : 'The profile does not boot'
  return [unexplained(context, bootErrors, `${summary}: ${reason}`, suspects)]
}
