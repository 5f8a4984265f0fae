import { join } from 'node:path'
import { messageOf } from '../../../lib/values.ts'
import { PACKAGE_NAME } from '../../../lib/version.ts'
import { Failure, isFailure } from '../../os/failure.ts'
import { removeFolder } from '../../os/staged-folder.ts'
import { findDsh } from '../../runtime/dsh.ts'
import type { Progress } from '../../runtime/provision/step.ts'
import type { Finding } from '../../terminal/findings.ts'
import { removeRows } from '../apply.ts'
import { readManifest } from '../manifest.ts'
import { problemText } from '../problem.ts'
import type { Profile } from '../read.ts'
import type { Transaction } from '../transaction.ts'
import { dshPlugin, installedFolder, saveBundles } from './dsh-plugin.ts'

export interface Removal {
  /** `--dsh`. */
  named?: string
  progress: Progress
}

/** pnpm never exits after removing a package that it finds damaged, so it must not know that one was installed. */
function forgetIfDamaged(profile: Profile): void {
  if (readManifest(installedFolder(profile)).json.name === PACKAGE_NAME) return
  removeFolder(installedFolder(profile))
  for (const path of ['.pnpm/lock.yaml', '.bin/supreme']) removeFolder(join(profile.dir, 'node_modules', path))
}

/** Takes our bundle and our rows out of a profile, even where dsh or pnpm no longer works. */
export async function uninstall(
  profile: Profile,
  transaction: Transaction,
  { named, progress }: Removal,
): Promise<Finding> {
  const { home, name, manifest } = profile
  const { problem } = manifest
  if (problem && problem.kind !== 'bom') throw new Failure('profile', problemText(problem), problem.fix)
  const bundles = manifest.bundles.filter((bundle) => bundle !== PACKAGE_NAME)
  const { [PACKAGE_NAME]: ours, ...dependencies } = manifest.dependencies
  const check = { id: 'bundle', profile: name }

  // First, since our rows let no agent start without the bundle.
  removeRows(profile, transaction)
  transaction.trackPackages()
  // dsh would delete the files before it unlists them, and a kill in between would leave a profile that cannot boot.
  saveBundles(manifest, bundles)
  try {
    forgetIfDamaged(profile)
    if (ours) await dshPlugin(findDsh(home, named), profile, ['remove', PACKAGE_NAME], progress)
    return { ...check, status: 'pass', detail: `removed; backup in ${transaction.backupDir}` }
  } catch (error) {
    if (!isFailure(error) || error.step === 'interrupted') throw error
    saveBundles({ ...manifest, json: { ...manifest.json, dependencies } }, bundles)
    removeFolder(installedFolder(profile))
    const detail = `removed without pnpm, whose lockfile names it until pnpm next runs there. ${messageOf(error)}`
    return { ...check, status: 'warn', detail }
  }
}
