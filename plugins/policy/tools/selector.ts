import picomatch from 'picomatch'
import { type Place, resolvePath } from '../../../lib/command-guard/index.ts'
import { shellCommandOf } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import type { Selector } from './config.ts'

type PathMatcher = (path: string) => boolean

/** As in `.gitignore`, a glob with no folder matches at any depth, and a folder covers what it holds. */
function pathMatcher(written: string, place: Place): PathMatcher {
  const onWindows = !place.workspace.startsWith('/')
  const glob = (onWindows ? written.replaceAll('\\', '/') : written).replace(/(?<=.)\/(\*\*)?$/, '')
  const folderless = !/[\\/]|^(~|\.\.?|[a-z]:)$/i.test(written)
  const covering = (pattern: string) => picomatch([pattern, `${pattern}/**`], { dot: true, nocase: place.caseless })
  if (folderless || written.startsWith('**')) return covering(folderless ? `**/${glob}` : glob)

  // The literal start is resolved like the paths that it meets, and compared as text: it may hold glob characters.
  const { base, glob: rest, prefix } = picomatch.scan(glob, { unescape: true, nonegate: true })
  const fold = (path: string) => (place.caseless ? path.toLowerCase() : path)
  const folder = fold(resolvePath(prefix + base || '.', place)).replace(/\/?$/, '/')
  const matchesRest = rest ? covering(rest) : () => true
  return (path) => fold(`${path}/`).startsWith(folder) && matchesRest(path.slice(folder.length))
}

/** A pattern with a shell operator or a program's folder in it describes the line as typed, which no part shows. */
const DESCRIBES_LINE = /\\\||\[\|\]|&&|[;>]|^\^?(?:\\?\.)?\//

function commandMatcher(sources: string[]) {
  const exact = sources.map((source) => new RegExp(source))
  const caseless = sources.map((source) => new RegExp(source, 'i'))
  return (command: string, call: ToolCall) =>
    (shellCommandOf(call)?.shell === 'pwsh' ? caseless : exact).some((pattern) => pattern.test(command))
}

/** Each test passes when its dimension is not stated. */
export function compileSelector({ tools, commands, paths }: Selector) {
  const matchesTool = toolMatcher(tools)
  const matchesCommand = commandMatcher(commands)
  const pathMatchers = new WeakMap<Place, PathMatcher[]>()
  return {
    namesPaths: paths.length > 0,
    tool: (call: ToolCall) => tools.length === 0 || matchesTool(call),
    command: (command: string | undefined, call: ToolCall) =>
      commands.length === 0 || (command !== undefined && matchesCommand(command, call)),
    line: commandMatcher(commands.filter((source) => DESCRIBES_LINE.test(source))),
    path(path: string | undefined, place: Place) {
      if (paths.length === 0) return true
      const matchers = pathMatchers.get(place) ?? paths.map((glob) => pathMatcher(glob, place))
      pathMatchers.set(place, matchers)
      return path !== undefined && matchers.some((matches) => matches(path))
    },
  }
}
