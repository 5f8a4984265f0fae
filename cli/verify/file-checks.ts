import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../lib/store/jsonl.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { PACKAGE_NAME, VERSION } from '../../lib/vocabulary.ts'
import { type Configured, type Reading, runFor, UNGOVERNED, verdictIfOff, worstOf } from '../health/configured.ts'
import { readChoices } from '../profile/choices.ts'
import { compositionOf } from '../profile/compositions.ts'
import { editsInBlock } from '../profile/drift.ts'
import { problemText } from '../profile/problem.ts'
import { type Answer, fail, pass, skip } from '../terminal/findings.ts'

const PLUGIN_CODE = join('dist', 'plugins')

/** Everything of the package that dsh loads. */
const loadedFiles = () => [
  join('compositions', 'bundle.patch.yml'),
  ...readdirSync(join(packageRoot, PLUGIN_CODE)).map((name) => join(PLUGIN_CODE, name)),
]

const bundle: Reading<Configured> = {
  id: 'bundle',
  proves: 'The installed bundle matches this package',
  read({ profile }) {
    const setup = runFor(profile, 'setup')
    const { dir, manifest } = profile.bundles.find(({ name }) => name === PACKAGE_NAME) ?? {}
    if (!profile.governed) return fail(UNGOVERNED, setup)
    if (!dir || !existsSync(dir)) return fail(`${PACKAGE_NAME} is listed but not installed.`, setup)
    if (realpathSync(dir) === realpathSync(packageRoot)) return skip('The profile loads this very copy of the package.')
    const version = manifest?.json?.version
    if (version !== VERSION) return fail(`Version ${version} is installed, and this is ${VERSION}.`, setup)
    const files = loadedFiles()
    const [first, ...more] = files.filter(
      (file) => !unlessMissing(() => readFileSync(join(dir, file)))?.equals(readFileSync(join(packageRoot, file))),
    )
    if (!first) return pass(`All ${files.length} files that dsh loads are those of ${PACKAGE_NAME} ${VERSION}.`)
    return fail(`${more.length + 1} installed file(s) differ from this package's, such as ${join(dir, first)}.`, setup)
  },
}

const config: Reading<Configured> = {
  id: 'config',
  proves: 'The layers parse, fit the schemas and leave our rows as composed',
  read(configured) {
    const { profile, settings } = configured
    const problems = [...profile.problems, ...settings.flatMap((plugin) => plugin.problems)]
      .filter(({ fatal, subject }) => fatal || subject?.startsWith('supreme'))
      .map(
        (problem): Answer => ({ ...fail(problemText(problem), problem.fix), status: problem.fatal ? 'fail' : 'warn' }),
      )
    const turnedOff =
      profile.governed && profile.complete ? settings.map((plugin) => verdictIfOff(configured, plugin)) : []
    const { written } = readChoices(profile)
    const on = settings.filter(({ enabled }) => enabled).length
    const valid = pass(`Composition ${compositionOf(profile) ?? 'none'}: ${on} of our plugins on, with valid settings.`)
    if (on === 0 && problems.length === 0 && turnedOff.length === 0) return skip('The profile has none of our rows.')
    return worstOf([...problems, ...turnedOff, ...editsInBlock(profile, written)], valid)
  },
}

/** These need no boot. */
export const FILE_READINGS: readonly Reading<Configured>[] = [bundle, config]
