import { chmodSync, copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../../lib/store/locations.ts'
import { sha256 } from '../../../lib/values.ts'
import { Failure } from '../../os/failure.ts'
import { DSH_PACKAGE, FROZEN_TREE, type Pin, PLATFORM, type Release, type TreePin } from '../lock.ts'
import { type Pnpm, pnpmEnvironment } from '../pnpm.ts'
import { runStep, type ShowProgress } from './step.ts'

interface Installer {
  node: string
  pnpm: Pnpm
  progress: ShowProgress
}

export function writeProject(folder: string, { version, framework }: Release): void {
  const settings = {
    overrides: framework,
    // No links, so the tree can be renamed: a Windows junction holds an absolute path.
    nodeLinker: 'hoisted',
    // Every package is pinned by hash, so its publication date need not be fetched and judged again.
    trustLockfile: true,
    updateNotifier: false,
  }
  mkdirSync(folder, { recursive: true })
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ private: true, dependencies: { [DSH_PACKAGE]: version } }),
  )
  writeFileSync(join(folder, 'pnpm-workspace.yaml'), JSON.stringify(settings))
}

const pnpmInstall = (folder: string, flags: string[], { node, pnpm, progress }: Installer) =>
  runStep(pnpm.path, ['install', '--ignore-scripts', '--reporter=append-only', ...flags], {
    id: 'dsh',
    name: 'pnpm install',
    fix: 'Check that your registry has these packages, then run this again.',
    cwd: folder,
    env: pnpmEnvironment(node, pnpm),
    progress,
  })

/** Asks the registry for a release's packages at exactly its versions. Returns pnpm's lockfile. */
export async function resolveTree(folder: string, release: Release, installer: Installer): Promise<string> {
  const hook = join(folder, '.pnpmfile.cjs')
  writeProject(folder, release)
  copyFileSync(join(packageRoot, 'runtime', 'exact-siblings.cjs'), hook)
  await pnpmInstall(folder, ['--lockfile-only', '--no-frozen-lockfile'], installer)
  rmSync(hook)
  // The hook's work is in the lockfile now, so installing from it does not need the hook.
  return readFileSync(join(folder, 'pnpm-lock.yaml'), 'utf8').replace(/^pnpmfileChecksum: .*\n\n?/m, '')
}

export function frozenTree({ treeSha256 }: TreePin): string {
  const tree = readFileSync(FROZEN_TREE, 'utf8')
  if (sha256(tree) === treeSha256) return tree
  throw new Failure(
    'dsh',
    `${FROZEN_TREE} does not match the hash in upstream.lock.`,
    'Get a fresh copy of dsh-supreme.',
  )
}

/** A clone may vendor packages that dsh does not install, so only the pinned ones count. */
export const isReleaseOf = ({ version, framework }: Release, pin: Pin): boolean =>
  version === pin.version && Object.entries(framework).every(([name, each]) => each === (pin.framework[name] ?? each))

export async function installTree(folder: string, release: Release, tree: string, installer: Installer): Promise<void> {
  writeProject(folder, release)
  writeFileSync(join(folder, 'pnpm-lock.yaml'), tree)
  await pnpmInstall(folder, ['--frozen-lockfile'], installer)
  // The one thing that an install script would have done, on macOS.
  const helper = join(folder, `node_modules/node-pty/prebuilds/${PLATFORM}/spawn-helper`)
  if (existsSync(helper)) chmodSync(helper, 0o755)
}
