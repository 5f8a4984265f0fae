import Module from 'node:module'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { sha256 } from '../../lib/values.ts'
import { type Lock, pinHash, pinOf, readLock } from './lock.ts'
import type { GitChoice } from './remembered.ts'

function userDataFolder(): string {
  if (process.platform === 'win32') return process.env.LOCALAPPDATA || join(homedir(), 'AppData', 'Local')
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support')
  return process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share')
}

/** Where `setup` installs programs. Shared by all homes, and holds nothing of the user's. */
export const runtimeFolder = (): string =>
  resolve(process.env.SUPREME_RUNTIME_DIR || join(userDataFolder(), 'dsh-supreme'))

/**
 * Keeps what this process compiles for later ones, on Node 22 and later. Node checks each entry, and does without a
 * folder that it cannot write. The agent's commands would inherit NODE_COMPILE_CACHE, and may write to Node's default
 * folder, so neither is used.
 */
export function cacheCompiledCode(): void {
  Module.enableCompileCache?.(join(runtimeFolder(), 'compiled'))
}

export function pinnedFolder(line: Line): string {
  const pin = pinOf(line)
  return join(runtimeFolder(), `dsh-${pin.version}-${pinHash(pin).slice(0, 8)}`)
}

/** A choice that names no tag follows the pin of `line`. */
export function gitFolder(line: Line, { url = readLock().repository, ref }: GitChoice): string {
  const { tag, commit } = pinOf(line)
  return join(runtimeFolder(), `dsh-git-${sha256(`${url} ${ref ?? `${tag} ${commit}`}`).slice(0, 8)}`)
}

export const PRIVATE_NODE_MAJOR = 24

export const privateNodeFolder = (): string => join(runtimeFolder(), `node-${PRIVATE_NODE_MAJOR}`)

export const privatePnpmFolder = ({ pnpm }: Lock): string => join(runtimeFolder(), `pnpm-${pnpm}`)
