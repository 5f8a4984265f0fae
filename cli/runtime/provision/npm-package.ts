import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../../lib/store/locations.ts'
import { Failure } from '../../os/failure.ts'
import { findOnPath } from '../../os/search-path.ts'
import type { PinnedPackage } from '../lock.ts'
import { runStep, type Step } from './step.ts'

interface PinnedTools {
  pnpm: PinnedPackage
  /** By `platform-arch`. */
  node: Record<string, PinnedPackage>
}

export const pinnedTools = (): PinnedTools =>
  JSON.parse(readFileSync(join(packageRoot, 'runtime', 'tools.json'), 'utf8'))

/** Installs one package through the user's npm, which knows their registry and proxy and checks the hash. */
export async function installPackage(
  folder: string,
  { name, version, integrity }: PinnedPackage,
  step: Omit<Step, 'name'>,
): Promise<string> {
  const [npm] = findOnPath('npm')
  if (!npm) throw new Failure(step.id, `Installing ${name} needs npm, which is not on PATH.`, step.fix)
  const manifest = { private: true, dependencies: { [name]: version } }
  const lock = { lockfileVersion: 3, packages: { '': manifest, [`node_modules/${name}`]: { version, integrity } } }
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest))
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify(lock))
  const flags = [
    '--ignore-scripts',
    '--no-bin-links',
    '--no-engine-strict',
    '--no-audit',
    '--no-fund',
    '--no-update-notifier',
  ]
  // `npx` hands its own settings down, so say where this goes.
  await runStep(npm, ['ci', '--prefix=.', '--global=false', ...flags], { ...step, name: 'npm ci', cwd: folder })
  return join(folder, 'node_modules', name)
}
