import { type Dirent, existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'

/** What a folder holds; nothing if it is absent or no folder. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []
  } catch {
    return []
  }
}

/** Undefined for a path that is absent or out of reach. */
export function statsOf(path: string, stat = statSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export const pathsIn = (folder: string): string[] => entriesOf(folder).map(({ name }) => join(folder, name))

/** `path` and every folder above it, nearest first. */
export const ancestry = (path: string): string[] =>
  dirname(path) === path ? [path] : [path, ...ancestry(dirname(path))]

/** Resolves links in as much of a path as exists. */
export function realPath(path: string): string {
  const existing = ancestry(path).find(existsSync)
  return existing ? join(realpathSync.native(existing), relative(existing, path)) : path
}

/** Whether `path` is `folder` or lies below it, by their spelling alone. */
export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}
