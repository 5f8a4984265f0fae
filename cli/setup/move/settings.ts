import { existsSync, readFileSync } from 'node:fs'
import { dump } from 'js-yaml'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { configsOfSection, importedSettingsFile } from '../../../lib/dsh/settings.ts'
import { carriedFile, readCarried, wasCarried } from '../../profile/move-state.ts'
import { withoutRows, withRowsAppended } from '../../profile/patch-editor.ts'
import type { Patch, PatchFile } from '../../profile/patch-file.ts'
import type { Profile } from '../../profile/read.ts'
import { readCredentials } from './credentials.ts'
import { type Edit, type MoveEdits, readMapping } from './files.ts'
import { changedConfigs, digestOf, holds, isUsers, type Sections, settingsOf, storedKeyRows } from './rows.ts'

/** 0.1 keeps settings in `settings.yaml`, for all profiles. 0.2 keeps them as rows in each profile's patch file. */

export const editOf = (saved: PatchFile, { file, text }: PatchFile): Edit[] =>
  text === saved.text ? [] : [{ file, data: text }]

/** The bytes of the file that already says just this, so that its comments stay. */
function textOf(sections: Sections, files: readonly string[]): string | Buffer {
  const same = files.find((file) => existsSync(file) && JSON.stringify(readMapping(file)) === JSON.stringify(sections))
  return same ? readFileSync(same) : dump(sections, { lineWidth: -1 })
}

/** Gives every profile the settings as rows. Left to itself, 0.2 gives them only to the first that boots, too late. */
export function settingsToRows(home: string, profiles: readonly Profile[]): MoveEdits {
  const [file, importedFile] = [settingsFile(home), importedSettingsFile(home)]
  const [current, imported] = [readMapping(file), readMapping(importedFile)]
  const keyNames = Object.keys(readCredentials(home).keys)
  const carried = readCarried(home)
  const homeRows = new Map<unknown, Patch>()
  const first: Edit[] = []
  for (const profile of profiles) {
    const isNew = !wasCarried(home, carried, profile.name)
    const rows = isNew ? storedKeyRows(profile, keyNames) : []
    for (const [{ id, origins }, row] of changedConfigs(profile, isNew ? imported : {}, current)) {
      // A config in the home's patch would hide the profile's.
      if (origins.config?.layer === 'home') homeRows.set(id, row)
      else rows.push(row)
    }
    first.push(...editOf(profile.patch, withRowsAppended(profile.patch, rows)))
    carried.profiles[profile.name] = [...new Set([...(carried.profiles[profile.name] ?? []), ...rows.map(digestOf)])]
  }
  const homePatch = profiles[0]?.homePatch
  if (homePatch) first.push(...editOf(homePatch, withRowsAppended(homePatch, [...homeRows.values()])))
  carried.home.push(...[...homeRows.values()].map(digestOf))
  first.push({ file: carriedFile(home), data: `${JSON.stringify(carried, null, 2)}\n` })
  const renaming = [{ file: importedFile, data: textOf({ ...imported, ...current }, [file]) }, { file }]
  return { first, last: existsSync(file) ? renaming : [] }
}

/** Brings `settings.yaml` back in place of its rows. A section that was changed on 0.2 stays as rows: it would hide them. */
export function rowsToSettings(home: string, profiles: readonly Profile[]): MoveEdits {
  const [file, importedFile] = [settingsFile(home), importedSettingsFile(home)]
  const imported = Object.entries(readMapping(importedFile))
  const carried = readCarried(home)
  const isCarried = ({ name }: Profile) => wasCarried(home, carried, name)
  const differsIn = (profile: Profile, sections: Sections) =>
    settingsOf(profile, sections).some(([row, values]) => (isCarried(profile) || isUsers(row)) && !holds(row, values))
  const changed = imported.filter(([name, values]) =>
    profiles.some((profile) => differsIn(profile, { [name]: values })),
  )
  const restored = { ...Object.fromEntries(imported.filter((each) => !changed.includes(each))), ...readMapping(file) }
  const staying = new Set(changed.flatMap(([name, values]) => Object.keys(configsOfSection(name, values))))
  const cleared = (patch: PatchFile, digests: readonly string[] = []) =>
    editOf(
      patch,
      withoutRows(patch, (row) => digests.includes(digestOf(row)) && !staying.has(String(row.id))),
    )

  const steps: MoveEdits = { first: [], last: [] }
  for (const profile of profiles) {
    const lacking = isCarried(profile) ? [] : changedConfigs(profile, Object.fromEntries(changed), {})
    steps.first.push(
      ...editOf(
        profile.patch,
        withRowsAppended(
          profile.patch,
          lacking.map(([, row]) => row),
        ),
      ),
    )
  }
  if (existsSync(importedFile)) steps.first.push({ file, data: textOf(restored, [file, importedFile]) })
  steps.last.push(...profiles.flatMap(({ name, patch }) => cleared(patch, carried.profiles[name])))
  if (profiles[0]) steps.last.push(...cleared(profiles[0].homePatch, carried.home))
  steps.last.push({ file: importedFile }, { file: carriedFile(home) })
  return steps
}
