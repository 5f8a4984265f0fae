/** 0.1 keeps settings in `settings.yaml`, for all profiles. 0.2 keeps them as rows in each profile's patch file. */

import { existsSync, readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { CREDENTIALS_MODULE, settingsFile, stockModule } from '../../../lib/dsh/boot-rows.ts'
import { configsOfSection, importedSettingsFile } from '../../../lib/dsh/settings.ts'
import { sha256 } from '../../../lib/values.ts'
import { merge } from '../../profile/keys.ts'
import { disabledBy, type Row } from '../../profile/layers.ts'
import { carriedFile, readCarried, wasCarried } from '../../profile/move-state.ts'
import { withoutName, withoutRows, withRowsAppended } from '../../profile/patch-editor.ts'
import type { Patch, PatchFile } from '../../profile/patch-file.ts'
import type { Profile } from '../../profile/read.ts'
import { readCredentials } from './credentials.ts'
import { editOf, type FileEdit, type MoveEdits, readMapping, yamlText } from './files.ts'

/** The contents of a `settings.yaml`. */
type Sections = Record<string, unknown>

const rowDigest = (row: Patch) => sha256(JSON.stringify(row))

const isSetByUser = ({ origins }: Row) => origins.config?.layer === 'profile' || origins.config?.layer === 'home'

const hasValues = ({ entry: { config = {} } }: Row, values: unknown) => isDeepStrictEqual(merge(config, values), config)

const appending = (patch: PatchFile, rows: readonly Patch[]) => editOf(patch, withRowsAppended(patch, rows))

/** Each of a profile's rows that the sections set, with the values. */
const rowsSetBy = ({ byId }: Profile, sections: Sections): [Row, unknown][] =>
  Object.entries(sections)
    .flatMap(([section, values]) => Object.entries(configsOfSection(section, values)))
    .flatMap(([id, values]): [Row, unknown][] => {
      const row = byId.get(id)
      return row ? [[row, values]] : []
    })

/**
 * The rows that give a profile these settings, each with its whole config. `current` wins over every row, as it did on
 * 0.1. 0.2 has read `imported` already, so a row of the user's may be newer, and wins over that.
 */
function rowsFor(profile: Profile, imported: Sections, current: Sections): Patch[] {
  const configs = new Map<Row, unknown>()
  const configOf = (row: Row) => configs.get(row) ?? row.entry.config ?? {}
  for (const [row, values] of rowsSetBy(profile, imported)) {
    configs.set(row, isSetByUser(row) ? merge(values, configOf(row)) : merge(configOf(row), values))
  }
  for (const [row, values] of rowsSetBy(profile, current)) configs.set(row, merge(configOf(row), values))
  return [...configs]
    .filter(([row, config]) => !isDeepStrictEqual(config, row.entry.config ?? {}))
    .map(([{ id }, config]) => ({ id, config }))
}

/** 0.2's headless app ignores stored keys. With this row it reads them, unless the environment has them all. */
function storedKeyRows({ rows }: Profile, names: readonly string[]): Patch[] {
  const store = rows.find(({ entry }) => entry.name === stockModule(CREDENTIALS_MODULE))
  if (!store || disabledBy(store)?.layer !== 'bundle' || names.length === 0) return []
  return [{ id: store.id, disabled: { __jsExpr: `${JSON.stringify(names)}.every((name) => process.env[name])` } }]
}

/** Where one of `files` already holds just these sections, its own bytes, so that its comments stay. */
function textOf(sections: Sections, files: readonly string[]): string | Buffer {
  const same = files.find((file) => existsSync(file) && JSON.stringify(readMapping(file)) === JSON.stringify(sections))
  return same ? readFileSync(same) : yamlText(sections)
}

/** Gives every profile the settings as rows. Left to itself, 0.2 gives them only to the first that boots, too late. */
export function settingsToRows(home: string, profiles: readonly Profile[]): MoveEdits {
  const [file, importedFile] = [settingsFile(home), importedSettingsFile(home)]
  const [current, imported] = [readMapping(file), readMapping(importedFile)]
  const keyNames = Object.keys(readCredentials(home).keys)
  const carried = readCarried(home)
  const homeRowsById = new Map<unknown, Patch>()
  const prepare: FileEdit[] = []
  for (const profile of profiles) {
    const isNew = !wasCarried(home, carried, profile.name)
    const rows = isNew ? storedKeyRows(profile, keyNames) : []
    for (const row of rowsFor(profile, isNew ? imported : {}, current)) {
      // A config in the home's patch would hide one in the profile's.
      const isSetInHome = profile.byId.get(String(row.id))?.origins.config?.layer === 'home'
      if (isSetInHome) homeRowsById.set(row.id, row)
      else rows.push(row)
    }
    prepare.push(...appending(profile.patch, rows))
    const addedEarlier = carried.profiles[profile.name] ?? []
    carried.profiles[profile.name] = [...new Set([...addedEarlier, ...rows.map(rowDigest)])]
  }
  const homeRows = [...homeRowsById.values()]
  if (profiles[0]) prepare.push(...appending(profiles[0].homePatch, homeRows))
  carried.home.push(...homeRows.map(rowDigest))
  prepare.push({ file: carriedFile(home), data: `${JSON.stringify(carried, null, 2)}\n` })
  if (!existsSync(file)) return { prepare, finish: [] }
  // The file is renamed as 0.2 would rename it.
  return { prepare, finish: [{ file: importedFile, data: textOf({ ...imported, ...current }, [file]) }, { file }] }
}

/** Brings `settings.yaml` back in place of its rows. A section that was changed on 0.2 stays as rows, which it would hide. */
export function rowsToSettings(home: string, profiles: readonly Profile[]): MoveEdits {
  const [file, importedFile] = [settingsFile(home), importedSettingsFile(home)]
  const carried = readCarried(home)
  const notCarried = profiles.filter(({ name }) => !wasCarried(home, carried, name))
  // In a profile that was never given the settings, only a row of the user's counts as a change.
  const wasChangedIn = (profile: Profile, section: Sections) =>
    rowsSetBy(profile, section)
      .filter(([row]) => !notCarried.includes(profile) || isSetByUser(row))
      .some(([row, values]) => !hasValues(row, values))

  const changed: Sections = {}
  const unchanged: Sections = {}
  for (const [name, values] of Object.entries(readMapping(importedFile))) {
    if (profiles.some((profile) => wasChangedIn(profile, { [name]: values }))) changed[name] = values
    else unchanged[name] = values
  }
  const prepare = notCarried.flatMap((profile) => appending(profile.patch, rowsFor(profile, changed, {})))
  const restored = { ...unchanged, ...readMapping(file) }
  if (existsSync(importedFile)) prepare.push({ file, data: textOf(restored, [file, importedFile]) })

  const idsThatStay = Object.entries(changed).flatMap(([name, values]) => Object.keys(configsOfSection(name, values)))
  function removingAdded(patch: PatchFile, digests: readonly string[] = []): FileEdit[] {
    const shouldGo = (row: Patch) => digests.includes(rowDigest(row)) && !idsThatStay.includes(String(row.id))
    return editOf(patch, withoutRows(patch, shouldGo))
  }
  const finish = profiles.flatMap(({ name, patch }) => removingAdded(patch, carried.profiles[name]))
  if (profiles[0]) finish.push(...removingAdded(profiles[0].homePatch, carried.home))
  return { prepare, finish: [...finish, { file: importedFile }, { file: carriedFile(home) }] }
}

/** dsh skips a row that names a module by the other line's name, and 0.2 saves every row with its module's name. */
export function withoutOldNames(patch: PatchFile, profile: Profile): PatchFile {
  const isStock = (name: unknown) => String(name).startsWith(stockModule(''))
  const stale = patch.patches.find(({ id, name, insert }) => {
    const module = profile.byId.get(String(id))?.entry.name
    return !insert && isStock(name) && isStock(module) && name !== module
  })
  return stale ? withoutOldNames(withoutName(patch, stale), profile) : patch
}
