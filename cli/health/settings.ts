/** A plugin's settings as dsh takes them, and the ones that it drops or cannot follow. */
import { join } from 'node:path'
import { settingsFile } from '../../lib/dsh/boot-rows.ts'
import { SHIPPED_PRESETS } from '../../lib/dsh/settings.ts'
import { entriesOf } from '../../lib/paths.ts'
import { suggest } from '../../lib/text.ts'
import { lineOf } from '../../lib/yaml.ts'
import { tidy } from '../probe/boot-errors.ts'
import { type KeyPath, keyText, merge, valueAt } from '../profile/keys.ts'
import { disabledBy, enabledRowsOf, keyOrigin, textAt } from '../profile/layers.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { readDocument } from '../profile/read-file.ts'
import { type Answer, fail, pass, stopping, warn } from '../terminal/findings.ts'
import type { Check, TurnSubject } from './check.ts'

export interface RowSettings {
  config: unknown
  /** Where a key is set, in words. */
  sourceOf(...path: KeyPath): string
}

/** Undefined where the row is off or absent. On 0.1 its section of `settings.yaml` outranks every patch. */
export function settingsOf(profile: Profile, id: string): RowSettings | undefined {
  const row = profile.byId.get(id)
  if (row ? disabledBy(row) : profile.complete) return undefined
  const file = settingsFile(profile.home)
  const saved = profile.line === '0.2' ? {} : readDocument(file).values
  return {
    config: merge(row?.entry.config ?? {}, saved[id] ?? {}),
    sourceOf(...path) {
      if (valueAt(saved[id], path) !== undefined) return fileLineText({ file, line: lineOf(saved, [id, ...path]) })
      const origin = row && (keyOrigin(row, path) ?? row.origin)
      return !origin || origin.bundle ? `the bundle ${origin?.bundle ?? 'of dsh'}` : fileLineText(origin)
    },
  }
}

/** The presets that the files name. Only a boot shows which of them load. */
function presetsInFiles(profile: Profile): { id: string; broken?: string }[] {
  if (profile.line === '0.2') {
    return enabledRowsOf(profile, 'dsh-agent-preset').map((row) => ({ id: textAt(row, 'id') ?? '' }))
  }
  const own = entriesOf(join(profile.home, '.agent-presets')).filter((entry) => entry.isDirectory())
  return [...SHIPPED_PRESETS, ...own.map(({ name }) => name)].map((id) => ({ id }))
}

/** The preset of a new chat, and where it is chosen. */
function defaultPreset(profile: Profile): { id: string; setting: string } | undefined {
  const row = profile.line === '0.2' ? 'agent-preset-registry' : 'agent-presets'
  const settings = profile.byId.has(row) ? settingsOf(profile, row) : undefined
  const key = valueAt(settings?.config, ['selectedDefault']) === undefined ? 'default' : 'selectedDefault'
  const id = valueAt(settings?.config, [key])
  if (!settings || typeof id !== 'string') return undefined
  return { id, setting: `${keyText([row, key])} (${settings.sourceOf(key)})` }
}

export const preset: Check<TurnSubject> = {
  id: 'preset',
  proves: 'The preset of a new chat exists and loads',
  run({ profile, probe }) {
    const chosen = defaultPreset(profile)
    if (!chosen) return []
    const booted = probe?.home?.presets ?? []
    const presets = booted.length > 0 ? booted : presetsInFiles(profile)
    const ids = presets.map(({ id }) => id)
    const noChat = `No chat can be made, because ${chosen.setting} names the preset ${chosen.id}`
    const answers = presets.flatMap(({ id, broken }): Answer | [] => {
      if (!broken) return []
      if (id !== chosen.id) return warn(`The preset ${id} does not load: ${tidy(broken)}`, 'Correct it, or delete it.')
      return stopping(fail(`${noChat}, which does not load: ${tidy(broken)}`, 'Correct it, or name another there.'))
    })
    if (!ids.includes(chosen.id))
      answers.unshift(stopping(fail(`${noChat}, which does not exist.`, suggest(chosen.id, ids))))
    return answers.length > 0 ? answers : pass(`A new chat gets the preset ${chosen.id}.`)
  },
}

/** On 0.1 a plugin drops its whole section over one fault. A permission that is dropped is one that does not hold. */
export const droppedSettings: Check<TurnSubject> = {
  id: 'settings',
  proves: 'dsh takes every section of settings.yaml',
  run: ({ home, probe }) =>
    (probe?.home?.refusedSettings ?? []).map(({ row, reason }) =>
      warn(
        `dsh ignores all the settings of ${row} in ${settingsFile(home)}, because it refuses one: ${tidy(reason)}`,
        'Correct that setting, or take it out.',
      ),
    ),
}
