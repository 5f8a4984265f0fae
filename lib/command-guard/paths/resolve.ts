import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs'
import { posix, win32 } from 'node:path'
import { getOrSet } from '../../values.ts'
import { startsUnknown } from '../words.ts'

// Resolved paths use `/` on every system: `/home/dev/app`, `C:/Users/dev/app`, `//server/share/app`.

const DRIVE = /^[a-z]:(?:[\\/]|$)/i
const UNTIDY = /(?:^|\/)\.\.?(?:\/|$)|\/\/|.\/$/
const PARENT = /(?:^|\/)\.\.(?:\/|$)/
const MAX_LINKS = 40

/** Whose rules a path follows. */
type System = { windows: boolean }
export const POSIX: System = { windows: false }
const HOST: System = { windows: process.platform === 'win32' }

export const isWindowsPath = (path: string): boolean => DRIVE.test(path) || path.startsWith('\\\\')

export const isRoot = (path: string): boolean => /^(?:\/|[a-z]:\/|\/\/[^/]+\/[^/]+\/?)$/i.test(path)

export const child = (folder: string, name: string): string => (folder.endsWith('/') ? folder : `${folder}/`) + name

export const lastName = (path: string): string => win32.basename(path)

/** The parent of a path that is wholly unknown is as unknown. */
export const parentOf = (path: string): string =>
  startsUnknown(path) && !/[\\/]/.test(path) ? path : win32.dirname(path)

export const expandTilde = (path: string, home: string): string =>
  path === '~' || path.startsWith('~/') || path.startsWith('~\\') ? home + path.slice(1) : path

/** Where `path` points as written, links not followed. If the start of the path or of `cwd` is unknown, so is the result's. */
export function absolute(path: string, cwd: string, { windows }: System): string {
  if (startsUnknown(path)) return path
  if (isWindowsPath(path)) return absoluteOnWindows(path, 'C:/')
  const rooted = path.startsWith('/') || (windows && path.startsWith('\\'))
  if (startsUnknown(cwd) && !rooted) return child(cwd, path)
  if (windows) return absoluteOnWindows(path, startsUnknown(cwd) ? 'C:/' : cwd)
  if (!rooted && DRIVE.test(cwd)) return absoluteOnWindows(path, cwd)
  const joined = rooted ? path : child(cwd, path)
  return UNTIDY.test(joined) ? posix.resolve(joined) : joined
}

function absoluteOnWindows(path: string, cwd: string): string {
  const plain = path
    .replaceAll('\\', '/')
    .replace(/^\/\/\?\/UNC\//i, '//')
    .replace(/^\/\/[?.]\/(?=[a-z]:)/i, '')
    // Git Bash and WSL write drives as folders.
    .replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, '$1:/')
    .replace(/^([a-z]):(?!\/)/i, '$1:/')
  // Windows ignores a name's trailing dots and spaces, and the name of its default stream.
  const resolved = win32.resolve(cwd, plain).replace(/::\$DATA$|(?<=[^\\. ])[. ]+(?=\\|$)/gi, '')
  return (resolved.charAt(0).toUpperCase() + resolved.slice(1)).replaceAll('\\', '/')
}

/** Network shares do not count, since reading one could block. */
export const isOnThisHost = (path: string): boolean =>
  HOST.windows ? DRIVE.test(path) : path.startsWith('/') && !path.startsWith('//')

/** Follows the symbolic links in as much of an absolute path as exists. */
export function followLinks(path: string, linksLeft = MAX_LINKS): string {
  if (!isOnThisHost(path)) return path
  let existing = path
  while (!existsSync(existing) && existing !== parentOf(existing)) existing = parentOf(existing)
  try {
    const real = absolute(realpathSync.native(existing), '/', HOST)
    const [next, ...rest] = path.slice(existing.length).split('/').filter(Boolean)
    if (next === undefined) return real
    // A write through a dangling link creates its target.
    const dangling = linksLeft > 0 && lstatSync(child(real, next), { throwIfNoEntry: false })?.isSymbolicLink()
    const name = dangling ? readlinkSync(child(real, next)) : next
    const resolved = absolute([name, ...rest].join('/'), real, HOST)
    return dangling ? followLinks(resolved, linksLeft - 1) : resolved
  } catch {
    // A folder that we cannot read is closed to the command too.
    return absolute(path, '/', HOST)
  }
}

/** Where `path` really points. On POSIX `link/..` is the parent of the link's target, so links come first there. */
export function physical(path: string, cwd: string, system: System): string {
  const written = absolute(path, cwd, system)
  if (system.windows || !PARENT.test(path) || !isOnThisHost(written)) return followLinks(written)
  const joined = path.startsWith('/') ? path : child(cwd, path)
  return followLinks(followLinks(joined))
}

/** `status`, `src/a.ts`: a relative path in which no name starts with a dot. */
const PLAIN = /^(\w[\w.-]*)(?:\/\w[\w.-]*)*$/

function isAbsent(path: string): boolean {
  try {
    return !lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return false
  }
}

/**
 * As `physical`, for the words of one command line. Most of them name no file, which one look at the disk shows.
 * `realFolders` keeps where each working folder really is.
 */
export function physicalWord(word: string, cwd: string, system: System, realFolders: Map<string, string>): string {
  const first = PLAIN.exec(word)?.[1]
  if (!first || system.windows || !isOnThisHost(cwd) || !isAbsent(child(cwd, first))) return physical(word, cwd, system)
  const realFolder = getOrSet(realFolders, cwd, () => physical(cwd, '/', system))
  return child(realFolder, word)
}
