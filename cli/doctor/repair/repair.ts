import { dirname, join, relative } from 'node:path'
import { PACKAGE_NAME } from '../../../lib/vocabulary.ts'
import { realPath } from '../../os/folders.ts'
import { disabledBy, type Row } from '../../profile/layers.ts'
import { isStockBundle } from '../../profile/locations.ts'
import type { Profile } from '../../profile/read.ts'
import type { Repair } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import type * as Edits from './edits.ts'

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** The editors load only when a repair is applied. A file in another encoding is refused, not garbled. */
export const edit = (summary: string, file: string, change: (edits: typeof Edits, text: string) => string): Repair => ({
  summary,
  file,
  rewrite: async (bytes) => change(await import('./edits.ts'), utf8.decode(bytes)),
})

export const recode = (file: string): Repair => ({
  summary: `Save ${file} as UTF-8 without a byte order mark`,
  file,
  async rewrite(bytes) {
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)]
    if (!encoding && bytes.includes(0)) throw new Error('it has no byte order mark to say how it is encoded.')
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  },
})

/** Not offered behind a link, where it would take files from somewhere else. */
export function moveAside(home: string, paths: string[]): Repair | undefined {
  const isDirect = (folder: string) => realPath(folder) === join(realPath(home), relative(home, folder))
  if (!paths.map(dirname).every(isDirect)) return undefined
  const more = paths.length > 1 ? ` and ${paths.length - 1} more like it` : ''
  return { summary: `Move ${paths[0]}${more} to the backup folder`, moveAside: paths }
}

export const isStockPackage = (name: string): boolean => name.startsWith('@deepseek-ai/')

const isOwnPackage = (name: string) => name === PACKAGE_NAME || name.startsWith(`${PACKAGE_NAME}/`)

export const isStockRow = ({ origin }: Row): boolean => isStockPackage(origin.bundle ?? '')

export const isOwnRow = ({ entry, origin }: Row): boolean =>
  isOwnPackage(String(entry.name)) || origin.bundle === PACKAGE_NAME

/** A plugin that is on, and that neither dsh nor we brought: the only kind that a repair may turn off. */
export const isAddedRow = (row: Row): boolean =>
  !isStockRow(row) && !isOwnRow(row) && !row.entry.group && !disabledBy(row)

export function disableRow({ profile, profiles, existing }: ProfileContext, row: Row): Repair | undefined {
  const { id, origin, origins } = row
  if (!id || !isAddedRow(row)) return undefined
  // The home's patch is applied last, so only a row there can overrule it. That row reaches every profile.
  const isInHome = (origins.disabled ?? origin).layer === 'home'
  if (isInHome && !existing.every((name) => profiles.some((examined) => examined.name === name))) return undefined
  const { file } = isInHome ? profile.homePatch : profile.patch
  return edit(`Disable ${id} with a row at the end of ${file}`, file, ({ withRowDisabled }, text) =>
    withRowDisabled(file, text, id),
  )
}

/** Without ours the profile would run ungoverned, and without dsh's own it would not run. */
export function unlistBundle({ manifest: { file, dependencies } }: Profile, name: string): Repair | undefined {
  if (isOwnPackage(name) || isStockBundle(name)) return undefined
  const stays = name in dependencies ? ' (it stays a dependency)' : ''
  return edit(`Take ${name} out of the bundle list in ${file}${stays}`, file, ({ withBundles }, text) =>
    withBundles(text, (names) => names.filter((listed) => listed !== name)),
  )
}
