import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { type Place, placeOf } from '../../lib/command-guard/index.ts'
import type { Invocation } from '../command.ts'

export const isWindowsPath = (path: string): boolean => /^(?:[a-z]:[\\/]|\\\\|\/\/)/i.test(path)

/** A path of either system is kept as written, whatever the host. */
const absolute = (path: string) => (isWindowsPath(path) || path.startsWith('/') ? path : resolve(path))

/** For a workspace on the other system, where this machine's home folder means nothing. */
const likelyHome = (workspace: string) =>
  /^(?:[a-z]:[\\/]Users|\/home|\/Users)[\\/][^\\/]+/i.exec(workspace)?.[0] ??
  (isWindowsPath(workspace) ? 'C:\\Users\\user' : '/home/user')

export function placeFor({ flags, home: dshHome }: Invocation<'check'>): Place {
  const workspace = absolute(flags.cwd ?? '.')
  const isOnHost = isWindowsPath(workspace) === (process.platform === 'win32')
  const home = absolute(flags['user-home'] ?? (isOnHost ? homedir() : likelyHome(workspace)))
  return placeOf({ workspace, home, dshHome: isOnHost ? dshHome : undefined })
}
