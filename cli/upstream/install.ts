import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { LINE_MARKER, type Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../plugins/shared/command-line.ts'
import { Failure } from '../failure.ts'
import { findPackage } from '../profile/bundles.ts'
import { BASE_BUNDLE } from '../profile/locations.ts'
import { findOnPath } from '../system/search-path.ts'
import { DSH_PACKAGE, readLock } from './lock.ts'
import { type InstalledPackage, packageAt, packageBehind } from './package-behind.ts'
import { readRemembered } from './remembered.ts'
import { pinnedFolder } from './runtime-folder.ts'

/** `named` by `--dsh` or DSH_UPSTREAM_ROOT, and `path`, are the user's own. `pinned` and `git` are ours. */
export type DshSource = 'named' | 'path' | 'pinned' | 'git'

/** dsh's files on this machine. */
export interface Install extends InstalledPackage {
  source: DshSource
  /** The path that led to it; for one of ours, its folder in the runtime folder. */
  location: string
}

/** Where dsh's package sits in: itself, a project, a checkout, a global npm prefix, a `node_modules`. */
const LAYOUTS = ['.', `node_modules/${DSH_PACKAGE}`, 'apps/cli', `lib/node_modules/${DSH_PACKAGE}`, DSH_PACKAGE]

export const isOurs = ({ source }: Pick<Install, 'source'>): boolean => source === 'pinned' || source === 'git'

export const releaseLine = ({ entry }: Install): Line =>
  findPackage(LINE_MARKER, findPackage(BASE_BUNDLE, entry) ?? entry) ? '0.2' : '0.1'

export function installAt(location: string, source: DshSource): Install | undefined {
  const stats = statSync(location, { throwIfNoEntry: false })
  if (!stats) return undefined
  if (stats.isFile()) {
    const found = packageBehind(location, DSH_PACKAGE)
    return found && { ...found, source, location }
  }
  for (const layout of LAYOUTS) {
    const found = packageAt(join(location, layout), DSH_PACKAGE)
    if (found) return { ...found, source, location }
  }
  return undefined
}

function usersOwn(location: string, source: DshSource, home: string): Install {
  const install = installAt(location, source)
  if (install && existsSync(install.entry)) return install
  const pinned = `use the pinned dsh: ${supremeCommand(home, 'setup', '--pinned')}`
  if (install) throw new Failure('dsh', `${install.entry} is missing.`, `Build or reinstall that dsh, or ${pinned}`)
  const problem = existsSync(location) ? `does not lead to an install of ${DSH_PACKAGE}` : 'does not exist'
  const origin = source === 'path' ? 'the dsh on PATH' : 'named by --dsh or DSH_UPSTREAM_ROOT'
  throw new Failure('dsh', `${location}, ${origin}, ${problem}.`, `Pass --dsh with the install's folder, or ${pinned}`)
}

/** The dsh for a home: the named one, else the last used, else the one on PATH, else the pin if it is installed. */
export function findInstall(home: string, named = process.env.DSH_UPSTREAM_ROOT): Install | undefined {
  if (named) return usersOwn(resolve(named), 'named', home)
  const remembered = readRemembered(home)
  const last = remembered && installAt(remembered.location, remembered.source)
  if (last) return last
  const [onPath] = remembered && isOurs(remembered) ? [] : findOnPath('dsh')
  return onPath ? usersOwn(onPath, 'path', home) : installAt(pinnedFolder(readLock()), 'pinned')
}
