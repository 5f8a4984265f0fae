/** dsh as pip installs it: one executable, and a Python script named `dsh` that starts it. */

import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, join, posix } from 'node:path'
import { pathsIn } from '../../lib/paths.ts'
import { runtimeFolder } from '../../lib/store/locations.ts'
import { sha256 } from '../../lib/values.ts'
import { writeTree } from '../os/files.ts'
import { findOnPath, isProgram } from '../os/search-path.ts'
import { childProcess } from '../os/spawn.ts'
import { moveIntoPlace, removeFolder, stagingBeside } from '../os/staged-folder.ts'
import { PLATFORM } from './lock.ts'
import { stampOf } from './node.ts'

const MODULE = 'deepseek_harness_runtime'
export const EXECUTABLE_NAME = /^deepseek-harness-sdk-runtime-[a-z]+-(?:x64|arm64)(?:\.exe)?$/
/** On Windows, pip wraps the script in a launcher of about 100 kB. */
const LARGEST_SCRIPT = 1 << 20
const LARGEST_EXECUTABLE = 1 << 30
/** `#!/opt/venv/bin/python3`, or where the path is long or has a space, `'''exec' "/my venv/bin/python3"`. */
const INTERPRETER = /^(?:#!|'''exec' )["']?([^"'\n]*python[\w.]*)/m

/** Where Python keeps packages under a prefix: that of a virtual environment, of conda, or of `pip install --user`. */
function sitesUnder(prefix: string): string[] {
  const libraries = ['lib', 'lib64'].flatMap((name) => pathsIn(join(prefix, name)))
  const pythons = [prefix, join(prefix, 'Lib'), ...libraries.filter((path) => basename(path).startsWith('python'))]
  return [prefix, ...pythons.flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')])]
}

function executablesIn(folders: string[]): string[] {
  const files = folders.flatMap(pathsIn).filter((file) => EXECUTABLE_NAME.test(basename(file)))
  return [...new Set(files.map((file) => realpathSync(file)))]
}

const executablesUnder = (prefix: string) =>
  executablesIn(sitesUnder(prefix).map((site) => join(site, MODULE, 'runtime')))

/** For when the folders do not tell. The current folder is taken off Python's path, so a workspace cannot supply one. */
function askPython(python: string | undefined): string | undefined {
  if (!python || !isProgram(python)) return undefined
  const code = `import sys; del sys.path[0]; import importlib.util as u; print(u.find_spec("${MODULE}").origin)`
  const { stdout } = childProcess().spawnSync(python, ['-c', code], { encoding: 'utf8', timeout: 20_000 })
  return stdout ? executablesIn([join(dirname(stdout.trim()), 'runtime')])[0] : undefined
}

function startedBy(script: string): string | undefined {
  const text = readFileSync(script, 'utf8')
  if (!text.includes(MODULE)) return undefined
  const beside = executablesUnder(dirname(dirname(script)))
  return beside.length === 1 ? beside[0] : askPython(text.match(INTERPRETER)?.[1])
}

/** The executable that `location` is, starts or holds, as a real path. */
export function executableBehind(location: string): string | undefined {
  // pyenv, asdf and mise choose a Python each time, and their shim of it makes the same choice.
  if (basename(dirname(location)) === 'shims') return askPython(join(dirname(location), 'python3'))
  const path = realpathSync(location)
  const stats = statSync(path)
  if (stats.isDirectory()) return [...executablesIn([path, join(path, 'runtime')]), ...executablesUnder(path)][0]
  if (!stats.isFile() || stats.size > LARGEST_EXECUTABLE) return undefined
  return stats.size > LARGEST_SCRIPT || EXECUTABLE_NAME.test(basename(path)) ? path : startedBy(path)
}

/** The executable where it is on PATH under its own name. */
export const executablesOnPath = (): string[] =>
  findOnPath(`deepseek-harness-sdk-runtime-${PLATFORM.replace('darwin', 'macos').replace('win32', 'win')}`)

/** The files that we read of a dsh. */
const IN_OUTLINE = [
  // node_modules/zod/package.json
  /\/package\.json$/,
  // node_modules/@deepseek-ai/dsh-base/cordis.patch.yml
  /\/@deepseek-ai\/[^/]+\/(?!.*node_modules\/).*\.yml$/,
  // node_modules/@deepseek-ai/dsh/lib/bin.js
  /\/@deepseek-ai\/[^/]+\/lib\/(?:index|bin)\.m?js$/,
]

/**
 * A folder with those few of an executable's files that we read, laid out as in any other install.
 * It is made on first use, and again when the executable is replaced. Undefined if it cannot be read.
 */
export function outlineOf(executable: string): string | undefined {
  const folder = join(runtimeFolder(), `outline-${sha256(`${executable} ${stampOf(executable)}`).slice(0, 12)}`)
  if (existsSync(folder)) return folder
  const files = packedFiles(readFileSync(executable))
  if (!files) return undefined
  const wanted = [...files].filter(([path]) => IN_OUTLINE.some((pattern) => pattern.test(path)))
  const staged = stagingBeside(folder)
  try {
    writeTree(staged, wanted)
    moveIntoPlace(staged, folder)
  } finally {
    removeFolder(staged)
  }
  return folder
}

/**
 * pip's dsh is a Node single executable made by `pkg`. Two of its assets hold an ordinary tree of packages:
 * an archive of all the files end to end, and a manifest of where each one lies in it.
 */

interface ArchiveManifest {
  /** `/snapshot`, then the path of a file at the top of the tree. */
  entrypoint: string
  offsets: Record<string, [start: number, length: number]>
  compression?: number
}

/** Node writes an asset as its name and then its bytes, each after its length in 64 bits. */
function asset(executable: Buffer, name: string): Buffer | undefined {
  const heading = Buffer.concat([Buffer.alloc(8), Buffer.from(name)])
  heading.writeBigUInt64LE(BigInt(name.length))
  const found = executable.lastIndexOf(heading)
  const start = found + heading.length + 8
  if (found < 0 || start > executable.length) return undefined
  const length = Number(executable.readBigUInt64LE(start - 8))
  return start + length <= executable.length ? executable.subarray(start, start + length) : undefined
}

/** The files in such an executable, by their paths in the tree. Undefined if it is packed in another way. */
export function packedFiles(executable: Buffer): Map<string, Buffer> | undefined {
  const [archive, listing] = ['__pkg_archive__', '__pkg_manifest__'].map((name) => asset(executable, name))
  if (!archive || !listing) return undefined
  const { entrypoint, offsets, compression }: ArchiveManifest = JSON.parse(listing.toString())
  if (compression) return undefined
  const top = `${posix.dirname(entrypoint).replace('/snapshot', '')}/`
  const inTree = Object.entries(offsets).filter(([path]) => posix.normalize(path).startsWith(top))
  return new Map(
    inTree.map(([path, [start, length]]) => [path.slice(top.length), archive.subarray(start, start + length)]),
  )
}
