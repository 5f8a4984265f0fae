import { mkdirSync } from 'node:fs'
import { join, sep } from 'node:path'
import lt from 'semver/functions/lt.js'
import { supremeCommand } from '../../../lib/operator/command-line.ts'
import { isRecord, messageOf } from '../../../lib/values.ts'
import { PACKAGE_NAME, VERSION } from '../../../lib/vocabulary.ts'
import { Failure, isFailure } from '../../os/failure.ts'
import { writeAtomic, writeIfChanged } from '../../os/files.ts'
import { removeFolder } from '../../os/staged-folder.ts'
import { type Dsh, dshCommand, dshEnvironment, findDsh } from '../../runtime/dsh.ts'
import { runStep, type ShowProgress } from '../../runtime/provision/step.ts'
import type { Finding } from '../../terminal/findings.ts'
import { type App, isStockProfile, STOCK_BUNDLES } from '../locations.ts'
import { type Manifest, readManifest } from '../manifest.ts'
import { editablePatch } from '../plan.ts'
import { problemText } from '../problem.ts'
import type { Profile } from '../read.ts'
import { removeRows } from '../removal.ts'
import type { Transaction } from '../transaction.ts'
import { dependencyOn, isUnpackedIn, type Pack, tarballOf } from './pack.ts'

const installedFolder = ({ dir }: Pick<Profile, 'dir'>): string => join(dir, 'node_modules', PACKAGE_NAME)

/** Older releases hand their arguments to a Windows shell as they are. Newer ones would escape our quotes. */
export const shellSafe = (argument: string, dshVersion: string, platform = process.platform): string =>
  platform === 'win32' && /[^\w@=:./-]/.test(argument) && lt(dshVersion, '0.1.6-alpha.2') ? `"${argument}"` : argument

/**
 * Where `add` is the first word that is no option, 0.2 takes our tarball for a package of the registry and runs
 * `pnpm view` on it, which fails after half a second. It judges the package once installed either way.
 */
const PNPM_OPTIONS = ['--reporter', 'append-only']

/** Runs the real `dsh plugin`, which runs pnpm in the profile and then brings its bundle list into line. */
async function dshPlugin(dsh: Dsh, { home, name }: Profile, words: string[], progress: ShowProgress): Promise<void> {
  const args = ['plugin', '--profile', name, ...PNPM_OPTIONS, ...words.map((word) => shellSafe(word, dsh.version))]
  await runStep(...dshCommand(dsh, args), {
    id: 'bundle',
    name: `dsh plugin ${words[0]} (profile ${name})`,
    fix: `Run: ${supremeCommand(home, 'doctor')}`,
    env: { ...dshEnvironment(dsh, home, args), pnpm_config_update_notifier: 'false' },
    progress,
  })
}

/** Saves a profile's manifest with another bundle list, laid out as dsh writes it. */
function saveBundles({ file, json }: Pick<Manifest, 'file' | 'json'>, bundles: readonly string[]): void {
  const dsh = isRecord(json.dsh) ? json.dsh : {}
  const profile = { ...(isRecord(dsh.profile) && dsh.profile), bundles }
  writeAtomic(file, `${JSON.stringify({ ...json, dsh: { ...dsh, profile } }, null, 2)}\n`)
}

interface Addition {
  dsh: Dsh
  pack: Pack
  tarball: string
  progress: ShowProgress
  /** For a step that is soon over. */
  working: ShowProgress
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
  { dsh, pack, tarball, progress, working }: Addition,
): Promise<Finding> {
  const { dir, name, governed, manifest } = profile
  const passed = (state: string): Finding => ({
    id: 'bundle',
    status: 'pass',
    detail: `${PACKAGE_NAME} ${VERSION}, ${state}.`,
    profile: name,
  })
  // The path to the tarball is relative to the folder's real path, so the folder must exist.
  mkdirSync(dir, { recursive: true })
  const dependency = dependencyOn(tarball, dir)
  // On Windows pnpm saves the path with backslashes.
  const isListed = String(manifest.dependencies[PACKAGE_NAME]).replaceAll(sep, '/') === dependency
  const isWhole = () => isUnpackedIn(pack, installedFolder(profile))
  if (governed && isListed && isWhole()) return passed('unchanged')

  working(`${governed ? 'Updating' : 'Installing'} the plugins in profile ${name}`)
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

interface Removal {
  /** `--dsh`. */
  named?: string
  progress: ShowProgress
}

/** pnpm hangs after removing a package that it finds damaged, so such a package is deleted before pnpm runs. */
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
): Promise<Finding[]> {
  const { home, name, manifest } = profile
  const { problem } = manifest
  if (problem && problem.kind !== 'bom') throw new Failure('profile', problemText(problem), problem.fix)
  const bundles = manifest.bundles.filter((bundle) => bundle !== PACKAGE_NAME)
  const { [PACKAGE_NAME]: ours, ...dependencies } = manifest.dependencies
  const check = { id: 'bundle', profile: name }

  // First, since our rows let no agent start without the bundle.
  const lost = removeRows(profile, editablePatch(profile), transaction)
  transaction.trackPackages()
  // dsh would delete the files before it unlists them, and a kill in between would leave a profile that cannot boot.
  saveBundles(manifest, bundles)
  try {
    forgetIfDamaged(profile)
    if (ours) await dshPlugin(findDsh(home, named), profile, ['remove', PACKAGE_NAME], progress)
    return [{ ...check, status: 'pass', detail: `removed; backup in ${transaction.backupDir}` }, ...lost]
  } catch (error) {
    if (!isFailure(error) || error.step === 'interrupted') throw error
    saveBundles({ ...manifest, json: { ...manifest.json, dependencies } }, bundles)
    removeFolder(installedFolder(profile))
    const detail = `removed without pnpm, whose lockfile names it until pnpm next runs there. ${messageOf(error)}`
    return [{ ...check, status: 'warn', detail }, ...lost]
  }
}
