import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { findOnPath, isProgram, withPath } from '../os/search-path.ts'
import { childProcess, spawnable } from '../os/spawn.ts'
import { readLock } from './lock.ts'
import { packageBehind } from './packages.ts'
import { privatePnpmFolder } from './runtime-folder.ts'

export interface Pnpm {
  /** The command: a link, a shim or a program. */
  path: string
  version: string
}

/**
 * Before 10.5, pnpm reads no settings from `pnpm-workspace.yaml`, where dsh keeps them. 10.5.0 misses `overrides` there,
 * and so refuses the frozen lockfile.
 */
export const PNPM_RANGE = '>=10.5.2'

/** The private pnpm's command finds its Node here, so that no script has to hold a path. */
export const NODE_VARIABLE = 'SUPREME_NODE'

const PNPM = process.platform === 'win32' ? 'pnpm.cmd' : 'pnpm'

export const privatePnpm = (): string => join(privatePnpmFolder(readLock()), 'bin', PNPM)

/** A standalone pnpm, or Corepack's, has to be asked. Corepack must not download one to answer. */
function askVersion(path: string, node: string): string | undefined {
  const { command, args, shell } = spawnable(path, ['--version'])
  const env = { ...withPath([dirname(node)], 'first'), COREPACK_ENABLE_NETWORK: '0', [NODE_VARIABLE]: node }
  const { stdout } = childProcess().spawnSync(command, args, {
    shell,
    env,
    cwd: tmpdir(),
    encoding: 'utf8',
    timeout: 20_000,
  })
  return stdout?.match(/^\d+\.\d+\.\d+/m)?.[0]
}

/** The user's pnpm if it will do, since it made their profiles; else the private one, if that is installed. */
export function findPnpm(node: string): Pnpm | undefined {
  for (const path of findOnPath('pnpm')) {
    const version = packageBehind(path, 'pnpm')?.version ?? askVersion(path, node)
    if (version && satisfies(version, PNPM_RANGE)) return { path, version }
  }
  return isProgram(privatePnpm()) ? { path: privatePnpm(), version: readLock().pnpm } : undefined
}

/** pnpm 11 reads `.npmrc`, but no longer npm's variables. Those that say how to reach the registry are passed on. */
const NETWORK_SETTING = /^npm_config_(registry|proxy|https_proxy|noproxy|cafile|strict_ssl|fetch_retries|offline)$/i

function networkSettings(): NodeJS.ProcessEnv {
  const names = Object.keys(process.env).map((name) => name.toLowerCase())
  const settings = Object.entries(process.env)
    .filter(([name]) => NETWORK_SETTING.test(name))
    .map(([name, value]) => [`p${name.toLowerCase()}`, value] as const)
  return Object.fromEntries(settings.filter(([name]) => !names.includes(name)))
}

/** For pnpm, and for `dsh plugin`, which runs it by name: this pnpm and this Node come first. */
export function pnpmEnvironment(node: string, pnpm = findPnpm(node)): NodeJS.ProcessEnv {
  const folders = [node, pnpm?.path ?? node].map(dirname)
  // Another pnpm in Node's folder would hide the chosen one.
  if (isProgram(join(dirname(node), PNPM))) folders.reverse()
  return { ...withPath(folders, 'first'), ...networkSettings(), [NODE_VARIABLE]: node }
}
