import picomatch from 'picomatch'
import { type Place, resolvePath } from '../command-guard/index.ts'

/** Takes a path as `resolvePath` gives it. */
export type PathMatcher = (path: string) => boolean

/** Such as `.env` and `*.pem`, but not `~`, `..` or `C:`. */
const isBareName = (glob: string) => !/[\\/]|^(~|\.\.?|[a-z]:)$/i.test(glob)

/** Whether a glob matches at any depth, and so outside the workspace too. Any other starts at one folder. */
export const matchesAnywhere = (glob: string): boolean => isBareName(glob) || glob.startsWith('**')

function globMatcher(written: string, place: Place): PathMatcher {
  const slashed = place.windows ? written.replaceAll('\\', '/') : written
  const glob = slashed.replace(/(?<=.)\/(\*\*)?$/, '')
  const withContents = (pattern: string) => picomatch([pattern, `${pattern}/**`], { dot: true, nocase: place.caseless })
  if (matchesAnywhere(written)) return withContents(isBareName(written) ? `**/${glob}` : glob)

  // The folder that the glob starts at is compared as text, because its real path may hold glob characters.
  const { base, glob: rest, prefix } = picomatch.scan(glob, { unescape: true, nonegate: true })
  const foldCase = (path: string) => (place.caseless ? path.toLowerCase() : path)
  const folder = foldCase(resolvePath(prefix + base || '.', place)).replace(/\/?$/, '/')
  const matchesRest = rest ? withContents(rest) : () => true
  return (path) => foldCase(`${path}/`).startsWith(folder) && matchesRest(path.slice(folder.length))
}

/**
 * What a path glob means in any config key. As in `.gitignore`, a bare name matches at any depth, a relative path
 * starts at the workspace, and a folder covers its contents.
 */
export function pathMatcher(globs: readonly string[], place: Place): PathMatcher {
  const matchers = globs.map((glob) => globMatcher(glob, place))
  return (path) => matchers.some((matches) => matches(path))
}
