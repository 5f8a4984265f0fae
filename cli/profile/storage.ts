/** Where a profile keeps its sessions and its stores. */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { SESSIONS_MODULE } from '../../lib/dsh/stored-sessions.ts'
import { STORAGE_MODULE, STORES, type Store } from '../../lib/dsh/stores.ts'
import { isExpression } from '../../lib/yaml.ts'
import { valueAt } from './keys.ts'
import { enabledRowsOf, type Row, textAt } from './layers.ts'
import type { Profile } from './read.ts'

/** As in `dshHomePath('sessions')`. */
const IN_HOME = /^dshHomePath\((['"])([^'"]+)\1\)$/

function rootOf({ home }: Profile, row: Row): string | undefined {
  const root = valueAt(row.entry.config, ['root'])
  const inHome = isExpression(root) && root.__jsExpr.trim().match(IN_HOME)?.[2]
  return inHome ? join(home, inHome) : textAt(row, 'root')
}

export interface SessionFolder {
  row: Row
  folder: string
  /** Only sdk-minimal does not compress. */
  compressed: boolean
}

/** Undefined where the profile stores no logs, or where only a boot can tell the folder. */
export function sessionFolderOf(profile: Profile): SessionFolder | undefined {
  const [row] = enabledRowsOf(profile, SESSIONS_MODULE)
  const folder = row && rootOf(profile, row)
  return row && folder ? { row, folder, compressed: textAt(row, 'compression') !== 'none' } : undefined
}

export function storageFolderOf(profile: Profile): string | undefined {
  const [row] = enabledRowsOf(profile, STORAGE_MODULE)
  return row && rootOf(profile, row)
}

export interface StoreFile extends Store {
  file: string
}

/** The stores that exist, of those that the profile reads as it boots. */
export function storeFilesOf(profile: Profile): StoreFile[] {
  const folder = storageFolderOf(profile)
  if (!folder) return []
  return STORES.filter(({ line = profile.line }) => line === profile.line)
    .map((store) => ({ ...store, file: join(folder, `${store.name}.json`) }))
    .filter(({ module, file }) => enabledRowsOf(profile, module).length > 0 && existsSync(file))
}
