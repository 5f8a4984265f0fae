import { mkdirSync } from 'node:fs'
import { sep } from 'node:path'
import { PACKAGE_NAME, VERSION } from '../../../lib/version.ts'
import { Failure } from '../../os/failure.ts'
import { removeFolder } from '../../os/staged-folder.ts'
import { writeIfChanged } from '../../os/write-if-changed.ts'
import type { Dsh } from '../../runtime/dsh.ts'
import type { Progress } from '../../runtime/provision/step.ts'
import type { Finding } from '../../terminal/findings.ts'
import { type App, isStockProfile, STOCK_BUNDLES } from '../locations.ts'
import { readManifest } from '../manifest.ts'
import type { Profile } from '../read.ts'
import type { Transaction } from '../transaction.ts'
import { dshPlugin, installedFolder, saveBundles } from './dsh-plugin.ts'
import { isUnpackedIn, type Pack, tarballOf } from './pack.ts'
import { dependencyOn } from './tarball.ts'

export interface Addition {
  dsh: Dsh
  pack: Pack
  tarball: string
  progress: Progress
}

/** dsh gives a profile of any other name than its stock ones no app, and such a profile would idle for ever. */
export async function addApp(profile: Profile, app: App, transaction: Transaction, addition: Addition): Promise<void> {
  const isNew = profile.manifest.problem?.kind === 'missing'
  if (isNew ? isStockProfile(profile.name, profile.line) : profile.app) return
  transaction.trackPackages()
  // Any `dsh plugin` command creates the profile.
  if (isNew) await dshPlugin(addition.dsh, profile, ['root'], addition.progress)
  const manifest = readManifest(profile.dir)
  saveBundles(manifest, [...new Set([...STOCK_BUNDLES[app], ...manifest.bundles])])
}

/** Makes a profile hold exactly this package. A profile that already does is not touched. */
export async function addBundle(
  profile: Profile,
  transaction: Transaction,
  { dsh, pack, tarball, progress }: Addition,
): Promise<Finding> {
  const { dir, name, governed, manifest } = profile
  const passed = (state: string): Finding => ({
    id: 'bundle',
    status: 'pass',
    detail: `${PACKAGE_NAME} ${VERSION}, ${state}.`,
    profile: name,
  })
  // The path to the tarball starts from the folder's real place.
  mkdirSync(dir, { recursive: true })
  const dependency = dependencyOn(tarball, dir)
  // On Windows pnpm saves the path with backslashes.
  const isListed = String(manifest.dependencies[PACKAGE_NAME]).replaceAll(sep, '/') === dependency
  const isWhole = () => isUnpackedIn(pack, installedFolder(profile))
  if (governed && isListed && isWhole()) return passed('unchanged')

  progress(`${governed ? 'Updating' : 'Installing'} the plugins in profile ${name}`)
  transaction.trackPackages()
  if (isListed) {
    // Something was damaged, and pnpm would take what is left for a good copy.
    removeFolder(installedFolder(profile))
    writeIfChanged(tarball, tarballOf(pack))
  }
  // With the name in front, dsh does not turn the path into an absolute one.
  await dshPlugin(dsh, profile, ['add', `${PACKAGE_NAME}@${dependency}`, '--prefer-offline'], progress)
  if (isWhole()) {
    const saved = readManifest(dir)
    // dsh 0.2 leaves a bundle off that was switched off.
    if (!saved.bundles.includes(PACKAGE_NAME)) saveBundles(saved, [...saved.bundles, PACKAGE_NAME])
    return passed(governed ? 'updated' : 'installed')
  }
  const problem = `dsh plugin add exited with code 0, but the bundle is not in profile ${name}.`
  throw new Failure('bundle', problem, `Check that ${dsh.entry} runs on Node ${dsh.nodeVersion}.`)
}
