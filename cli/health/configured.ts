import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PACKAGE_NAME, POLICY_ROW } from '../../lib/vocabulary.ts'
import type { Evidence } from '../probe/evidence.ts'
import type { Probe } from '../probe/probe.ts'
import { readChoices } from '../profile/choices.ts'
import { compositionOf, ownBundleLayers, stockComposition } from '../profile/compositions.ts'
import { type Composed, composeLayers, type Origin } from '../profile/layers.ts'
import { type PluginSettings, pluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { isExpression } from '../profile/yaml.ts'
import { type Answer, fail, skip } from '../terminal/findings.ts'

/** What a profile's files say. */
export interface Configured {
  profile: Profile
  settings: PluginSettings[]
  /** The plugins that may be off. */
  chosenOff: string[]
}

/** With what was seen inside it. */
export interface Booted extends Configured {
  probe: Probe
  evidence: Evidence
}

/** A gate that is judged from what is already known, with no scenario of its own. */
export interface Reading<Subject = Booted> {
  id: string
  proves: string
  /** The plugin that it is about. */
  row?: string
  read(subject: Subject): Answer
}

export const UNGOVERNED = `The profile does not list ${PACKAGE_NAME}, so nothing governs it.`

const commandFor = ({ home, name }: Profile, ...args: string[]) => supremeCommand(home, ...args, '--profile', name)

export const runFor = (profile: Profile, ...args: string[]): string => `Run: ${commandFor(profile, ...args)}`

/** What `compose` last wrote or, in a profile that it never wrote to, the composition that the execution class names. */
function asComposed(profile: Profile): Composed {
  const { written } = readChoices(profile)
  const composition = compositionOf(profile)
  if (composition && written.length === 0) return stockComposition(composition)
  return composeLayers([...ownBundleLayers(), { layer: 'supreme', file: profile.patch.file, patches: written }])
}

export function configurationOf(profile: Profile): Configured {
  const off = asComposed(profile).rows.filter(({ id, entry }) => entry.disabled && id !== POLICY_ROW)
  return { profile, settings: pluginSettings(profile), chosenOff: off.map(({ id }) => String(id)) }
}

/** Only a boot shows which way a `!!js` condition on a row's `disabled` went. */
export const withConditionsSettled = (settings: readonly PluginSettings[], services: readonly string[]) =>
  settings.map((plugin): PluginSettings => {
    const { row, service } = plugin
    const isOff = row && isExpression(row.entry.disabled) && !services.includes(service)
    return isOff ? { ...plugin, enabled: false, disabledBy: row.origins.disabled } : plugin
  })

function layerText({ layer, bundle }: Origin): string {
  if (bundle) return `the bundle ${bundle}`
  return layer === 'supreme' ? 'a hand edit inside our block of the profile patch' : `the ${layer} patch`
}

/** The verdict on every gate of a plugin that is off. Only `compose` may turn one off. */
export function verdictIfOff({ profile, chosenOff }: Configured, plugin?: PluginSettings): Answer | undefined {
  if (!plugin || plugin.enabled) return undefined
  const { id, disabledBy } = plugin
  if (!disabledBy) return fail(profile.governed ? `No layer has the row ${id}.` : UNGOVERNED, runFor(profile, 'setup'))
  if (chosenOff.includes(id)) return skip(`${id} is turned off through compose.`)
  const choose =
    id === POLICY_ROW ? '' : ` To do without it: ${commandFor(profile, 'compose', '--set', `${id}.disabled=true`)}`
  return fail(
    `${id} is disabled by ${layerText(disabledBy)}, at ${fileLineText(disabledBy)}.`,
    `Take "disabled" out of that row.${choose}`,
  )
}

/** Several verdicts as one: the worst ones, or `otherwise` when there are none. */
export function worstOf(verdicts: readonly (Answer | undefined)[], otherwise: Answer): Answer {
  for (const status of ['fail', 'warn'] as const) {
    const found = verdicts.filter((verdict) => verdict?.status === status) as Answer[]
    if (found[0]) return { ...found[0], detail: found.map(({ detail }) => detail).join('\n') }
  }
  return otherwise
}
