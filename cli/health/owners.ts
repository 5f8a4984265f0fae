/** Whose a row is, dsh's, ours or the user's own, and where its code is. */
import { dirname, isAbsolute, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { disabledBy, type Row } from '../profile/layers.ts'
import type { Profile } from '../profile/read.ts'

export const isStockPackage = (name: string): boolean => name.startsWith('@deepseek-ai/')

export const isOwnPackage = (name: string) => name === PACKAGE_NAME || name.startsWith(`${PACKAGE_NAME}/`)

export const isStockRow = ({ origin }: Row): boolean => isStockPackage(origin.bundle ?? '')

export const isOwnRow = ({ entry, origin }: Row): boolean =>
  isOwnPackage(String(entry.name)) || origin.bundle === PACKAGE_NAME

/** A plugin that is on, and that neither dsh nor we brought: the only kind that a repair may turn off. */
export const isAddedRow = (row: Row): boolean =>
  !isStockRow(row) && !isOwnRow(row) && !row.entry.group && !disabledBy(row)

/** The added rows that load code other than dsh's. */
export const foreignRows = ({ rows }: Profile): Row[] =>
  rows.filter((row) => isAddedRow(row) && !isStockPackage(String(row.entry.name)))

/** The file that a row names, or else its package: that of `@scope/name/file` or of `name/file`. */
export function sourceOfRow({ entry, origin }: Row, profile: Profile): { file: string } | { packageName: string } {
  const name = String(entry.name)
  if (name.startsWith('file:')) return { file: fileURLToPath(name) }
  // 0.2 looks from the file that holds the row, and 0.1 from the profile.
  const folder = profile.line === '0.2' ? dirname(origin.file) : profile.dir
  if (name.startsWith('.') || isAbsolute(name)) return { file: resolve(folder, name) }
  return { packageName: name.match(/^(?:@[^/]+\/)?[^/]*/)?.[0] ?? name }
}
