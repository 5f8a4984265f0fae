/** The paths that a command reaches without naming them: what its wildcards match, and what is inside its folders. */
import { existsSync } from 'node:fs'
import { type Effect, type Place, resolvePath } from '../command-guard/index.ts'
import { entriesOf } from '../paths.ts'
import { hasWildcard, nameTest, type Test } from './glob.ts'

/** The existing paths that a shell makes of a resolved path with wildcards. */
function expand(pattern: string): string[] {
  const [root = '', ...names] = pattern.split('/')
  const paths = names.reduce(
    (folders, name) => {
      if (!hasWildcard(name)) return folders.map((folder) => `${folder}/${name}`)
      const test = nameTest(name)
      const matches = (entry: string) => test(entry) && (name.startsWith('.') || !entry.startsWith('.'))
      return folders.flatMap((folder) =>
        entriesOf(`${folder}/`).flatMap((entry) => (matches(entry.name) ? `${folder}/${entry.name}` : [])),
      )
    },
    [root],
  )
  return paths.filter((path) => existsSync(path))
}

/** Everything inside the folders among `paths`, nearest first. As in `rm -r`, links are not followed. */
function* contentsOf(paths: readonly string[]): Generator<string> {
  const folders = paths.map((path) => path.replace(/\/$/, ''))
  for (const folder of folders) {
    for (const entry of entriesOf(`${folder}/`)) {
      const path = `${folder}/${entry.name}`
      yield path
      if (entry.isDirectory()) folders.push(path)
    }
  }
}

/** Time, and not a count of files, since a stranger's globs can make each file slow to check. */
const LIMIT_MS = 3000

/** `folder` is set where the path lies inside one that the command names. With no `path`, it holds too many to check. */
export type Reached = { path: string; folder?: string } | { path?: undefined; folder: string }

/** The first path that a wildcard matches and `isOff`, or that is inside a folder being read or deleted and `isOffInside`. */
export function firstReached(
  effects: readonly Effect[],
  place: Place,
  isOff: Test<string>,
  isOffInside: Test<string> | undefined,
): Reached | undefined {
  const deadline = performance.now() + LIMIT_MS
  for (const { path: folder, access } of effects) {
    const matched = hasWildcard(folder) ? expand(folder).map((path) => resolvePath(path, place)) : [folder]
    for (const path of matched) {
      if (isOff(path)) return { path }
      if (performance.now() > deadline) return { folder }
    }
    if (access === 'write' || !isOffInside) continue
    for (const path of contentsOf(matched)) {
      if (isOffInside(path)) return { path, folder }
      if (performance.now() > deadline) return { folder }
    }
  }
  return undefined
}
