/** dsh as pip installs it: one executable, and a Python script named `dsh` that starts it. */
import { existsSync, readFileSync, realpathSync, renameSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { sha256 } from '../../lib/hash.ts'
import { pathsIn } from '../os/folders.ts'
import { findOnPath, isProgram } from '../os/search-path.ts'
import { childProcess } from '../os/spawning.ts'
import { removeFolder, stagingBeside } from '../os/staged-folder.ts'
import { PLATFORM } from './lock.ts'
import { stampOf } from './node.ts'
import { packedFiles, writeTree } from './packed-files.ts'
import { runtimeFolder } from './runtime-folder.ts'

const MODULE = 'deepseek_harness_runtime'
export const EXECUTABLE_NAME = /^deepseek-harness-sdk-runtime-[a-z]+-(?:x64|arm64)(?:\.exe)?$/
/** On Windows, pip wraps the script in a launcher of about 100 kB. */
const LARGEST_SCRIPT = 1 << 20
const LARGEST_EXECUTABLE = 1 << 30
/** In the script's first line, or in its second where the path is long or has a space. */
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

/** For when the folders do not tell. The present folder is taken off the path, so a workspace cannot answer. */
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

/** What says which packages and rows a dsh has, and the main module of each of DeepSeek's packages. */
const IN_OUTLINE = /\/package\.json$|\/@deepseek-ai\/[^/]+\/(?:(?!node_modules\/).*\.yml|lib\/(?:index|bin)\.m?js)$/

/**
 * A folder with those few of an executable's files that we read, laid out as in any other install.
 * It is made on first use, and again when the executable is replaced. Undefined if it cannot be read.
 */
export function outlineOf(executable: string): string | undefined {
  const folder = join(runtimeFolder(), `outline-${sha256(`${executable} ${stampOf(executable)}`).slice(0, 12)}`)
  if (existsSync(folder)) return folder
  const files = packedFiles(readFileSync(executable))
  if (!files) return undefined
  const staged = stagingBeside(folder)
  try {
    writeTree(
      staged,
      [...files].filter(([path]) => IN_OUTLINE.test(path)),
    )
    renameSync(staged, folder)
  } catch (error) {
    removeFolder(staged)
    // Another command may have made it meanwhile.
    if (!existsSync(folder)) throw error
  }
  return folder
}
