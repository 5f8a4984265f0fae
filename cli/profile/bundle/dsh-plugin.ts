import { join } from 'node:path'
import lt from 'semver/functions/lt.js'
import { supremeCommand } from '../../../lib/command-line.ts'
import { isRecord } from '../../../lib/values.ts'
import { PACKAGE_NAME } from '../../../lib/version.ts'
import { writeAtomic } from '../../os/write-atomic.ts'
import { type Dsh, dshCommand, dshEnvironment } from '../../runtime/dsh.ts'
import { type Progress, runStep } from '../../runtime/provision/step.ts'
import type { Manifest } from '../manifest.ts'
import type { Profile } from '../read.ts'

export const installedFolder = ({ dir }: Pick<Profile, 'dir'>): string => join(dir, 'node_modules', PACKAGE_NAME)

/** Older releases hand their arguments to a Windows shell as they are. Newer ones would escape our quotes. */
export const shellSafe = (argument: string, dshVersion: string, platform = process.platform): string =>
  platform === 'win32' && /[^\w@=:./-]/.test(argument) && lt(dshVersion, '0.1.6-alpha.2') ? `"${argument}"` : argument

/** Runs the real `dsh plugin`, which runs pnpm in the profile and then brings its bundle list into line. */
export async function dshPlugin(dsh: Dsh, { home, name }: Profile, words: string[], progress: Progress): Promise<void> {
  const args = ['plugin', '--profile', name, ...words.map((word) => shellSafe(word, dsh.version))]
  await runStep(...dshCommand(dsh, args), {
    id: 'bundle',
    name: `dsh plugin ${words[0]} (profile ${name})`,
    fix: `Run: ${supremeCommand(home, 'doctor')}`,
    env: { ...dshEnvironment(dsh, home, args), pnpm_config_update_notifier: 'false' },
    progress,
  })
}

/** Saves a profile's manifest with another bundle list, laid out as dsh writes it. */
export function saveBundles({ file, json }: Pick<Manifest, 'file' | 'json'>, bundles: readonly string[]): void {
  const dsh = isRecord(json.dsh) ? json.dsh : {}
  const profile = { ...(isRecord(dsh.profile) && dsh.profile), bundles }
  writeAtomic(file, `${JSON.stringify({ ...json, dsh: { ...dsh, profile } }, null, 2)}\n`)
}
