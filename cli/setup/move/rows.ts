import { isDeepStrictEqual } from 'node:util'
import { CREDENTIALS_MODULE, stockModule } from '../../../lib/dsh/boot-rows.ts'
import { configsOfSection } from '../../../lib/dsh/settings.ts'
import { sha256 } from '../../../lib/values.ts'
import { merge } from '../../profile/keys.ts'
import { disabledBy, type Row } from '../../profile/layers.ts'
import { withoutName } from '../../profile/patch-editor.ts'
import type { Patch, PatchFile } from '../../profile/patch-file.ts'
import type { Profile } from '../../profile/read.ts'

/** The contents of a `settings.yaml`. */
export type Sections = Record<string, unknown>

export const digestOf = (row: Patch): string => sha256(JSON.stringify(row))

/** Each of a profile's rows that the sections set, with the values. */
export const settingsOf = ({ byId }: Profile, sections: Sections): [Row, unknown][] =>
  Object.entries(sections)
    .flatMap(([section, values]) => Object.entries(configsOfSection(section, values)))
    .flatMap(([id, values]): [Row, unknown][] => {
      const row = byId.get(id)
      return row ? [[row, values]] : []
    })

export const isUsers = ({ origins }: Row): boolean => ['profile', 'home'].includes(origins.config?.layer ?? '')

export const holds = ({ entry: { config = {} } }: Row, values: unknown): boolean =>
  isDeepStrictEqual(merge(config, values), config)

/**
 * The whole config of each row that the settings change. `current` outranks every row, as it did on 0.1. `imported`
 * has been read by 0.2 already, so a row of the user's may be the later word.
 */
export function changedConfigs(profile: Profile, imported: Sections, current: Sections): [Row, Patch][] {
  const configs = new Map<Row, unknown>()
  const configOf = (row: Row) => configs.get(row) ?? row.entry.config ?? {}
  for (const [row, values] of settingsOf(profile, imported)) {
    configs.set(row, isUsers(row) ? merge(values, configOf(row)) : merge(configOf(row), values))
  }
  for (const [row, values] of settingsOf(profile, current)) configs.set(row, merge(configOf(row), values))
  return [...configs]
    .filter(([row, config]) => !isDeepStrictEqual(config, row.entry.config ?? {}))
    .map(([row, config]) => [row, { id: row.id, config }])
}

/** 0.2's headless app ignores stored keys. With this row it reads them, unless the environment has them all. */
export function storedKeyRows({ rows }: Profile, names: readonly string[]): Patch[] {
  const store = rows.find(({ entry }) => entry.name === stockModule(CREDENTIALS_MODULE))
  if (!store || disabledBy(store)?.layer !== 'bundle' || names.length === 0) return []
  return [{ id: store.id, disabled: { __jsExpr: `${JSON.stringify(names)}.every((name) => process.env[name])` } }]
}

/** A row that names its module is skipped on a line that has renamed the module, and 0.2 saves its rows so. */
export function withoutOldNames(patch: PatchFile, profile: Profile): PatchFile {
  const isStock = (name: unknown) => String(name).startsWith(stockModule(''))
  const stale = patch.patches.find(({ id, name, insert }) => {
    const module = profile.byId.get(String(id))?.entry.name
    return !insert && isStock(name) && isStock(module) && name !== module
  })
  return stale ? withoutOldNames(withoutName(patch, stale), profile) : patch
}
