import { copyFileSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import {
  BOOT_OVERRIDES,
  CREDENTIALS_MODULE,
  credentialsFile,
  type RowChange,
  SETTINGS_IMPORTER,
  settingsFile,
} from '../../lib/dsh/boot-rows.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { isMapping } from '../profile/keys.ts'
import { composeLayers, type Row, rowsOf, textAt } from '../profile/layers.ts'
import type { Profile } from '../profile/read.ts'
import { PROBE_ROW, type ProbeConfig } from './evidence.ts'

/** A patch replaces a row's whole config, so the keys that stay are repeated. */
function patchOf({ id, entry }: Pick<Row, 'id' | 'entry'>, { config, ...fields }: RowChange): object {
  const kept = isMapping(entry.config) ? entry.config : {}
  return { id, ...fields, config: config && { ...kept, ...config } }
}

function standIns(profile: Profile, root: string): object[] {
  return Object.entries(BOOT_OVERRIDES).flatMap(([module, { stockId, change }]) => {
    const unread = stockId && !profile.byId.has(stockId) ? [{ id: stockId, entry: {} }] : []
    return [...rowsOf(profile, module), ...unread].map((row, index) =>
      patchOf(row, change(join(root, `${module}-${index}`))),
    )
  })
}

/** dsh gets a copy of each credentials file, with its mode, so that it judges the file and rewrites the copy. */
export function copyCredentials(profile: Profile, root: string) {
  return rowsOf(profile, CREDENTIALS_MODULE).map((row, index) => {
    const file = textAt(row, 'path') ?? credentialsFile(textAt(row, 'dshHome') ?? profile.home)
    const copy = join(root, `credentials-${index}.yaml`)
    try {
      if (existsSync(file)) copyFileSync(file, copy)
    } catch {
      // dsh cannot read it either, and so can only say why.
      return { file, copy: file, patch: patchOf(row, {}) }
    }
    return { file, copy, patch: patchOf(row, { config: { path: copy } }) }
  })
}

/** The rows that would move the home's `settings.yaml` away. */
export const settingsImporters = (profile: Profile): Row[] =>
  existsSync(settingsFile(profile.home)) ? rowsOf(profile, SETTINGS_IMPORTER.module) : []

function injectsWithoutBundle({ layers }: Profile): ProbeConfig['unbundled'] {
  const { rows } = composeLayers(layers.filter(({ bundle }) => bundle !== PACKAGE_NAME))
  return Object.fromEntries(rows.flatMap(({ id, entry }) => (id && entry.inject ? [[id, entry.inject]] : [])))
}

/** The patch rows that turn a boot into a probe. With `gates`, it runs their scenarios too. */
export function overlayFor(profile: Profile, root: string, gates?: string[]): object[] {
  const name = pathToFileURL(join(packageRoot, 'dist', 'plugins', gates ? 'gates.js' : 'probe.js')).href
  const config: ProbeConfig = { root, gates: gates ?? [], unbundled: gates ? injectsWithoutBundle(profile) : {} }
  return [
    ...standIns(profile, root),
    ...settingsImporters(profile).map((row) => patchOf(row, { disabled: true })),
    { insert: [{ id: PROBE_ROW, name, config }] },
  ]
}
