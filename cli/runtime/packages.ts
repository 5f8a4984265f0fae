import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import { isRecord } from '../../lib/values.ts'
import { peekJson } from '../os/files.ts'

export interface InstalledPackage {
  /** Its real folder. */
  root: string
  version: string
  /** The JavaScript file that its command runs. It may be missing, in a checkout that was never built. */
  entry: string
  /** The range of Node versions that it declares. */
  engines?: string
}

const LARGEST_SHIM = 64 << 10
/** A script's path in a shim of npm, pnpm or the user's own making, and whether it starts at the shim's folder. */
const SHIM_TARGET = new RegExp(
  [
    // "$basedir/../dsh/lib/bin.js", "%dp0%\node_modules\dsh\lib\bin.js" or "/opt/dsh/lib/bin.js"
    String.raw`"(\$basedir\w*|%~?dp0%?)?([^"\n]+\.[cm]?js)"`,
    // exec node /opt/dsh/lib/bin.js "$@"
    String.raw`\s(/[^\s"']+\.[cm]?js)\s`,
    // '/opt/my dsh/lib/bin.js'
    String.raw`'(/[^'\n]+\.[cm]?js)'`,
  ].join('|'),
  'g',
)

export function packageAt(folder: string, name: string): InstalledPackage | undefined {
  const { name: found, version, bin, engines } = peekJson(join(folder, 'package.json')) ?? {}
  const script = isRecord(bin) ? bin[name.replace(/^.*\//, '')] : bin
  if (found !== name || typeof version !== 'string' || typeof script !== 'string') return undefined
  const root = realpathSync(folder)
  const range = isRecord(engines) && typeof engines.node === 'string' ? engines.node : undefined
  return { root, version, entry: join(root, script), engines: range }
}

function shimTargets(shim: string): string[] {
  if (statSync(shim).size > LARGEST_SHIM) return []
  return [...readFileSync(shim, 'utf8').matchAll(SHIM_TARGET)]
    .map(([, base, quoted, bare, single]) => {
      const path = (quoted ?? bare ?? single ?? '').replaceAll('\\', '/')
      return base ? join(dirname(shim), path) : resolve(dirname(shim), path)
    })
    .filter((target) => existsSync(target))
}

/** The package that a command belongs to, through links and shims, without running it. */
export function packageBehind(command: string, name: string): InstalledPackage | undefined {
  const owner = (script: string) => packageAt(dirname(dirname(realpathSync(script))), name)
  return owner(command) ?? shimTargets(realpathSync(command)).map(owner).find(Boolean)
}

/** The folder of the package that `name` means to code in the file `from`. */
export const findPackage = (name: string, from: string): string | undefined =>
  createRequire(from)
    .resolve.paths(name)
    ?.map((folder) => join(folder, name))
    .find((folder) => existsSync(join(folder, 'package.json')))
