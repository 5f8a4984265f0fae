import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { Failure } from '../os/failure.ts'
import { findOnPath } from '../os/search-path.ts'
import { executableBehind, executablesOnPath, outlineOf } from './executable.ts'
import { DSH_PACKAGE, pinOf } from './lock.ts'
import { type InstalledPackage, packageAt, packageBehind } from './packages.ts'
import { lineOfDsh, lineOfTraces } from './release-line.ts'
import { type DshSource, readRemembered } from './remembered.ts'
import { pinnedFolder } from './runtime-folder.ts'

/** dsh's files on this machine. */
export interface Install extends InstalledPackage {
  source: DshSource
  /** The path that led to it; for one of ours, its folder in the runtime folder. */
  location: string
  /** pip's one executable, if it is that. `root` and `entry` then lie in its outline, which can be read but not run. */
  executable?: string
}

/** Where dsh's package lies if a folder is the package, a project, a checkout, an npm prefix or a `node_modules`. */
const LAYOUTS = ['.', `node_modules/${DSH_PACKAGE}`, 'apps/cli', `lib/node_modules/${DSH_PACKAGE}`, DSH_PACKAGE]

/** The unpacked wheel has been run on Linux only. */
const DEFAULT_LINE: Line = process.platform === 'linux' ? '0.2' : '0.1'

export const isOurs = ({ source }: Pick<Install, 'source'>): boolean => source === 'pinned' || source === 'git'

export const releaseLine = ({ entry }: Install): Line => lineOfDsh(entry)

/** Whether it is the very release that its line is tested on. */
export const isPinnedRelease = (install: Install): boolean => install.version === pinOf(releaseLine(install)).version

/** The file that is dsh to its user. */
export const programOf = ({ executable, entry }: Install): string => executable ?? entry

const packageIn = (folder: string) =>
  LAYOUTS.map((layout) => packageAt(join(folder, layout), DSH_PACKAGE)).find(Boolean)

export function installAt(location: string, source: DshSource): Install | undefined {
  const stats = statSync(location, { throwIfNoEntry: false })
  if (!stats) return undefined
  const tree = stats.isFile() ? packageBehind(location, DSH_PACKAGE) : packageIn(location)
  if (tree) return { ...tree, source, location }
  const executable = executableBehind(location)
  const outline = executable && outlineOf(executable)
  const outlined = outline && packageIn(outline)
  return outlined ? { ...outlined, source, location, executable } : undefined
}

/** The line that a home shows use by: that of its last `setup`, unless the user has since replaced that dsh. */
export function lineInUse(home: string): Line | undefined {
  const remembered = readRemembered(home)
  if (!remembered) return lineOfTraces(home)
  const { line = '0.1', location, source } = remembered
  if (isOurs(remembered)) return line
  const own = installAt(location, source)
  if (own && releaseLine(own) === line) return line
  return lineOfTraces(home) ?? line
}

/** The line whose pin a home gets when no `--source` is given. */
export const lineToInstall = (home: string): Line => lineInUse(home) ?? DEFAULT_LINE

function usersOwn(location: string, source: DshSource, home: string): Install {
  const install = installAt(location, source)
  if (install && existsSync(install.entry)) return install
  const orPinned = `or use the pinned dsh: ${supremeCommand(home, 'setup', '--pinned')}`
  if (install) throw new Failure('dsh', `${install.entry} is missing.`, `Build or reinstall that dsh, ${orPinned}`)
  const which = source === 'path' ? `${location}, the dsh on PATH` : `${location}, named by --dsh or DSH_UPSTREAM_ROOT`
  const fix = `Pass --dsh with the install's folder, ${orPinned}`
  if (!existsSync(location)) throw new Failure('dsh', `${which}, does not exist.`, fix)
  throw new Failure('dsh', `${which}, does not lead to an install of ${DSH_PACKAGE} that can be read.`, fix)
}

/** The dsh for a home: the named one, else the last used, else the one on PATH, else its line's pin if it is installed. */
export function findInstall(home: string, named = process.env.DSH_UPSTREAM_ROOT): Install | undefined {
  if (named) return usersOwn(resolve(named), 'named', home)
  const remembered = readRemembered(home)
  const last = remembered && installAt(remembered.location, remembered.source)
  if (last) return last
  // A home that was set up with one of ours never falls back to the user's own.
  const [onPath] = remembered && isOurs(remembered) ? [] : [...findOnPath('dsh'), ...executablesOnPath()]
  return onPath ? usersOwn(onPath, 'path', home) : installAt(pinnedFolder(lineToInstall(home)), 'pinned')
}
