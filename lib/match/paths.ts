import { relative } from 'node:path'
import { type Place, resolvePath } from '../command-guard/index.ts'
import { hasWildcard, listTest, pathTest, type Test } from './glob.ts'

/** Takes a path as `resolvePath` gives it. */
export type PathMatcher = Test<string>

/** A team writes its globs on either system, so `\` parts folders, except where it escapes brackets: `\(admin\)`. */
const withSlashes = (glob: string) =>
  glob.replace(/\\(?=[)\]])/.test(glob) ? /\\(?![()[\]])/g : /\\/g, '/').replaceAll('\\', '')

/** Such as `.env`, `*.pem`, `build/` and `**\/gen`, but not `~`, `..` or `C:`. Any other starts at one folder. */
const matchesAnywhere = (glob: string) => glob.startsWith('**') || /^(?!(?:~|\.\.?|[a-z]:)\/?$)[^/]+\/?$/i.test(glob)

/** A glob with no braces that was written from `root`, as one that means the same from a folder below it. */
export function rootedGlob(written: string, root: string, folder: string): string {
  const [, sign, glob = ''] = /^(!?)(.*)$/s.exec(withSlashes(written)) ?? []
  const isRelative = !matchesAnywhere(glob) && !/^(?:[/~]|[a-z]:)/i.test(glob)
  return isRelative ? `${sign}${withSlashes(relative(folder, root)) || '.'}/${glob}` : written
}

/** How many of the first names two paths share. */
function sharedDepth(names: readonly string[], folder: readonly string[]): number {
  const depth = folder.findIndex((name, at) => name !== names[at])
  return depth < 0 ? folder.length : depth
}

/**
 * What a path glob means in any config key. A bare name matches at any depth, a relative path starts at the
 * workspace, and a folder covers its contents. With `onlyInside`, a bare name matches nothing outside the workspace.
 */
export function pathMatcher(globs: readonly string[], place: Place, { onlyInside = false } = {}): PathMatcher {
  // macOS stores an accented letter as two characters.
  const namesOf = (path: string) => (place.caseless ? path.toLowerCase() : path).normalize().split('/').filter(Boolean)
  const workspace = namesOf(place.workspace)

  /** The folder that the glob starts at is resolved, and compared as text, since it may hold glob characters. */
  function fromFolder(glob: string): Test<string[]> {
    const parts = glob.split('/')
    const firstWild = parts.findIndex(hasWildcard)
    const plain = firstWild < 0 ? parts : parts.slice(0, firstWild)
    const folder = namesOf(resolvePath(plain.length > 0 ? `${plain.join('/')}/` : '.', place))
    const matchesRest = pathTest(namesOf(parts.slice(plain.length).join('/')))
    return (names) => sharedDepth(names, folder) === folder.length && matchesRest(names.slice(folder.length))
  }

  function atAnyDepth(glob: string): Test<string[]> {
    const matches = pathTest(['**', ...namesOf(glob)])
    // Paths come with their links followed, so a link of that name at the root is followed too.
    const matchesAtRoot = hasWildcard(glob) ? undefined : fromFolder(`./${glob}`)
    return (names) => {
      // The folders that the workspace lies in do not count: `src` is not all of a project in `~/src`.
      const depth = sharedDepth(names, workspace)
      const isReached = !onlyInside || depth === workspace.length
      return (isReached && matches(names.slice(depth))) || Boolean(matchesAtRoot?.(names))
    }
  }

  const matches = listTest(globs.map(withSlashes), (glob) =>
    matchesAnywhere(glob) ? atAnyDepth(glob) : fromFolder(glob),
  )
  return (path) => globs.length > 0 && matches(namesOf(path))
}
