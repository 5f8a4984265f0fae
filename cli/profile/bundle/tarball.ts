import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { supremeDir } from '../../../lib/store/locations.ts'
import { PACKAGE_NAME } from '../../../lib/version.ts'
import { writeAtomic } from '../../os/write-atomic.ts'
import { listProfiles, profileDir } from '../locations.ts'
import { readManifest } from '../manifest.ts'
import { type Pack, tarballOf } from './pack.ts'

const packagesFolder = (home: string) => join(supremeDir(home), 'packages')

/** pnpm reads the tarball again whenever it changes a profile, so it stays in the home. Returns its path. */
export function keepTarball(home: string, pack: Pack): string {
  const file = join(packagesFolder(home), `${pack.id}.tgz`)
  if (!existsSync(file)) writeAtomic(file, tarballOf(pack))
  return file
}

/** Relative, so that the home can move, and so that its name never passes through dsh's unescaped Windows shell. */
export const dependencyOn = (tarball: string, profileFolder: string): string =>
  `file:${relative(realpathSync(profileFolder), realpathSync(tarball)).replaceAll(sep, '/')}`

export function removeUnusedTarballs(home: string): void {
  const folder = packagesFolder(home)
  const manifests = listProfiles(home).map((name) => readManifest(profileDir(home, name)))
  // A manifest that cannot be read may need any of them once it is repaired.
  if (!existsSync(folder) || manifests.some(({ problem }) => problem && problem.kind !== 'missing')) return
  const used = manifests.map(({ dependencies }) => String(dependencies[PACKAGE_NAME]))
  for (const name of readdirSync(folder)) {
    if (name.startsWith(PACKAGE_NAME) && !used.some((spec) => spec.endsWith(name))) rmSync(join(folder, name))
  }
}
