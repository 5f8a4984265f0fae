/** dsh as pip installs it: one executable, and a Python script named `dsh` that starts it. */
import { existsSync, readFileSync, realpathSync, renameSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { sha256 } from '../../plugins/shared/hash.ts'
import { Failure } from '../failure.ts'
import { pathsIn } from '../system/folders.ts'
import { removeFolder, stagingBeside } from '../system/staged-folder.ts'
import { stampOf } from './node.ts'
import { packedFiles, writeTree } from './packed-files.ts'
import { runtimeFolder } from './runtime-folder.ts'

const MODULE = 'deepseek_harness_runtime'
export const EXECUTABLE_NAME = /^deepseek-harness-sdk-runtime-[a-z]+-(?:x64|arm64)(?:\.exe)?$/
/** On Windows, pip wraps the script in a launcher of about 100 kB. */
const LARGEST_SCRIPT = 1 << 20

/** Where Python keeps packages under a prefix: that of a virtual environment, of conda, or of `pip install --user`. */
function sitesUnder(prefix: string): string[] {
  const libraries = ['lib', 'lib64'].flatMap((name) => pathsIn(join(prefix, name)))
  const pythons = [prefix, join(prefix, 'Lib'), ...libraries.filter((path) => basename(path).startsWith('python'))]
  return [prefix, ...pythons.flatMap((python) => [join(python, 'site-packages'), join(python, 'dist-packages')])]
}

const executablesUnder = (prefix: string) =>
  [prefix, join(prefix, 'runtime'), ...sitesUnder(prefix).map((site) => join(site, MODULE, 'runtime'))]
    .flatMap(pathsIn)
    .filter((file) => EXECUTABLE_NAME.test(basename(file)))

/** The executable that `location` is, starts or holds, as a real path. Nothing is run to find it. */
export function executableBehind(location: string): string | undefined {
  const path = realpathSync(location)
  const stats = statSync(path)
  if (stats.isDirectory()) return executablesUnder(path).map((file) => realpathSync(file))[0]
  if (EXECUTABLE_NAME.test(basename(path))) return path
  const script = stats.size > LARGEST_SCRIPT ? '' : readFileSync(path, 'utf8')
  const [found] = script.includes(MODULE) ? executablesUnder(dirname(dirname(path))) : []
  return found && realpathSync(found)
}

/** What says which packages and rows a dsh has, and the main module of each of DeepSeek's packages. */
const IN_OUTLINE = /\/package\.json$|\/@deepseek-ai\/[^/]+\/(?:(?!node_modules\/).*\.yml|lib\/(?:index|bin)\.m?js)$/

/**
 * A folder with those few of an executable's files that we read, laid out as in any other install.
 * It is made on first use, and again when the executable is replaced.
 */
export function outlineOf(executable: string): string {
  const folder = join(runtimeFolder(), `outline-${sha256(`${executable} ${stampOf(executable)}`).slice(0, 12)}`)
  if (existsSync(folder)) return folder
  const files = packedFiles(readFileSync(executable))
  if (!files) {
    const problem = `${executable} is damaged, or is packed in a way that this release of supreme cannot read.`
    throw new Failure('dsh', problem, 'Reinstall it with pip, or run setup with --pinned.')
  }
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
