/** For SUPREME_DEBUG. The bundles are minified. Node could apply their source maps, but not compressed ones. */
import { readFileSync } from 'node:fs'
import { SourceMap, type SourceMapPayload } from 'node:module'
import { join } from 'node:path'
import { brotliDecompressSync } from 'node:zlib'
import { packageRoot } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { bundlePath } from './bundles.ts'

/** The source map of each of the CLI's bundles, by its file's name, as compressed JSON. */
export const SOURCE_MAPS_FILE = join(packageRoot, 'dist', 'cli', 'source-maps.br')

/** In any folder: on Node 20, compiled code keeps the path of the copy of this package that left it. */
const BUNDLE = /[\\/]dist[\\/]cli[\\/]([\w-]+)\.cjs$/

interface Bundle {
  lines: string[]
  map: SourceMap
}

/** Lines and columns count from 1 in a stack trace, and from 0 in a source map. */
function originOf({ map }: Bundle, line: number, column: number) {
  const entry = map.findEntry(line - 1, column - 1)
  if (!('originalSource' in entry)) return undefined
  const file = entry.originalSource.replace('../../', '')
  const { name } = entry as { name?: string }
  return { name, place: `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}` }
}

/** A function's name stands just after its start, as in `function a(`, or just before it, as in `a=()=>`. */
function nameOf(site: NodeJS.CallSite, bundle: Bundle): string | undefined {
  const [short, line, column] = [site.getFunctionName(), site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()]
  if (!short || !line || !column) return undefined
  const text = bundle.lines[line - 1] ?? ''
  const keyword = text.slice(column - 1).match(/^(?:async )?function[ *]/)?.[0]
  const start = keyword ? column - 1 + keyword.length : column - 2 - short.length
  return (text.startsWith(short, start) && originOf(bundle, line, start + 1)?.name) || short
}

/** From now on, stack traces name our source files and functions. */
export function traceToSources(): void {
  const maps: Record<string, SourceMapPayload> = JSON.parse(
    String(brotliDecompressSync(readFileSync(SOURCE_MAPS_FILE))),
  )
  const bundles = new Map<string, Bundle>()

  function describe(site: NodeJS.CallSite): string {
    const name = BUNDLE.exec(site.getFileName() ?? '')?.[1]
    const payload = name && maps[`${name}.cjs`]
    if (!payload) return String(site)
    const read = () => ({ lines: readFileSync(bundlePath(name), 'utf8').split('\n'), map: new SourceMap(payload) })
    const bundle = getOrSet(bundles, name, read)
    const place = originOf(bundle, site.getLineNumber() ?? 0, site.getColumnNumber() ?? 0)?.place
    return place ? `${nameOf(site, bundle) ?? '<anonymous>'} (${place})` : String(site)
  }

  Error.stackTraceLimit = 50
  Error.prepareStackTrace = (error, sites) => [String(error), ...sites.map(describe)].join('\n    at ')
}
