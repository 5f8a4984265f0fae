import { realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { pathsIn } from '../../lib/paths.ts'
import { findOnPath, isProgram } from '../os/search-path.ts'
import { childProcess } from '../os/spawn.ts'
import { readRemembered } from './remembered.ts'
import { privateNodeFolder } from './runtime-folder.ts'

export interface NodeProgram {
  path: string
  version: string
}

const NODE = process.platform === 'win32' ? 'node.exe' : 'node'

/** Node's place below a prefix: conda on Windows and nvm-windows keep it at the top, fnm one folder down. */
export const nodesIn = (prefix: string): string[] =>
  ['bin', '.', 'installation/bin', 'installation'].map((folder) => join(prefix, folder, NODE)).filter(isProgram)

/** Folders that hold one prefix for each installed version. */
function versionManagerFolders(): string[] {
  const { NVM_DIR, NVM_HOME, FNM_DIR, VOLTA_HOME } = process.env
  const home = homedir()
  return [
    join(NVM_DIR || join(home, '.nvm'), 'versions/node'),
    join(FNM_DIR || join(home, '.local/share/fnm'), 'node-versions'),
    join(VOLTA_HOME || join(home, '.volta'), 'tools/image/node'),
    join(home, '.asdf/installs/nodejs'),
    join(home, '.local/share/mise/installs/node'),
    ...(NVM_HOME ? [NVM_HOME] : []),
  ]
}

function newestFirst(folder: string): string[] {
  const prefixes = pathsIn(folder).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
  return prefixes.flatMap(nodesIn)
}

function* candidates(remembered: string | undefined): Generator<string> {
  if (remembered && isProgram(remembered)) yield remembered
  yield process.execPath
  yield* findOnPath('node')
  yield* nodesIn(privateNodeFolder())
  for (const folder of versionManagerFolders()) yield* newestFirst(folder)
}

/** Undefined if it does not run. */
export function nodeVersion(path: string): string | undefined {
  if (realpathSync(path) === process.execPath) return process.versions.node
  const { stdout } = childProcess().spawnSync(path, ['--version'], {
    encoding: 'utf8',
    timeout: 10_000,
    windowsHide: true,
  })
  return stdout?.match(/^v(\d+\.\d+\.\d+)/)?.[1]
}

/** Changes when the program is replaced. Until then its version need not be asked again. */
export function stampOf(path: string): string {
  const { size, mtimeMs } = statSync(path)
  return `${size} ${mtimeMs}`
}

/** The first Node on this machine whose version is in `range`. */
export function findNode(home: string, range: string): NodeProgram | undefined {
  const { node, nodeVersion: known, nodeStamp } = readRemembered(home) ?? {}
  for (const path of candidates(node)) {
    const version = path === node && stampOf(path) === nodeStamp ? known : nodeVersion(path)
    if (version && satisfies(version, range)) return { path, version }
  }
  return undefined
}
