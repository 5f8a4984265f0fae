import { join } from 'node:path'
import type { Line } from '../../lib/dsh/line.ts'
import { runtimeFolder } from '../../lib/store/locations.ts'
import { sha256 } from '../../lib/values.ts'
import { type Lock, pinHash, pinOf, readLock } from './lock.ts'
import type { GitChoice } from './remembered.ts'

export function pinnedFolder(line: Line): string {
  const pin = pinOf(line)
  return join(runtimeFolder(), `dsh-${pin.version}-${pinHash(pin).slice(0, 8)}`)
}

/** A choice that names no tag follows the pin of `line`. */
export function gitFolder(line: Line, { url = readLock().repository, ref }: GitChoice): string {
  const { tag, commit } = pinOf(line)
  return join(runtimeFolder(), `dsh-git-${sha256(`${url} ${ref ?? `${tag} ${commit}`}`).slice(0, 8)}`)
}

/** What one of those two folders held when it was made. */
export const receiptFile = (install: string): string => join(install, 'receipt.json')

export const PRIVATE_NODE_MAJOR = 24

export const privateNodeFolder = (): string => join(runtimeFolder(), `node-${PRIVATE_NODE_MAJOR}`)

export const privatePnpmFolder = ({ pnpm }: Lock): string => join(runtimeFolder(), `pnpm-${pnpm}`)
