import { existsSync, lstatSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { realPath } from '../../lib/paths.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { counted } from '../../lib/text.ts'
import { isRecord } from '../../lib/values.ts'
import { PACKAGE_NAME, VERSION } from '../../lib/vocabulary.ts'
import { peekJson } from '../os/files.ts'
import { differingFiles, packFiles } from '../profile/bundle/pack.ts'
import { gateOf } from '../profile/fail-closed.ts'
import type { Profile } from '../profile/read.ts'
import type { RunningDsh } from '../profile/running.ts'
import { type Answer, blocker, fail, pass, skip, warn } from '../terminal/findings.ts'
import { type ProfileSubject, runFor } from './check.ts'

export const UNGOVERNED = `The profile does not list ${PACKAGE_NAME}, so nothing governs it.`

export const ownBundle = ({ bundles }: Profile) => bundles.find(({ name }) => name === PACKAGE_NAME)

/** The scripts that a copy of this package exports but does not hold. */
export function missingExports(root: string): string[] {
  const { exports } = peekJson(join(root, 'package.json')) ?? {}
  const files = Object.values(isRecord(exports) ? exports : {}).map((file) => join(root, String(file)))
  return files.filter((file) => !file.endsWith('.json') && !existsSync(file))
}

const isLoadedByDsh = (path: string) => /^(?:compositions\/bundle\.|dist\/(?!cli\/))/.test(path)

const pluginFilesIn = (root: string) => readdirSync(join(root, 'dist', 'plugins')).join()

/** Is the profile's bundle this very package? Under `quick`, its version and the names of its files will do. */
export function judgeBundle(subject: ProfileSubject & { quick?: boolean }): Answer {
  const setup = runFor(subject, 'setup')
  const incomplete = (file: string) => blocker(`The installed bundle is incomplete: ${file} is missing.`, setup)
  const { dir, manifest } = ownBundle(subject.profile) ?? {}
  if (!subject.profile.governed) return fail(UNGOVERNED, setup)
  if (!dir || !existsSync(dir)) return fail(`${PACKAGE_NAME} is listed but not installed.`, setup)
  const [missing] = missingExports(dir)
  if (missing) return incomplete(missing)
  if (realPath(dir) === realPath(packageRoot)) return skip('The profile loads this very copy of the package.')
  const version = manifest?.json.version
  if (version !== VERSION) return fail(`The profile has ${PACKAGE_NAME} ${version}; this is ${VERSION}.`, setup)
  if (subject.quick && pluginFilesIn(dir) === pluginFilesIn(packageRoot)) {
    return pass(`The profile has ${PACKAGE_NAME} ${VERSION}.`)
  }

  const files = packFiles(isLoadedByDsh)
  const differing = differingFiles(files, dir)
  const [first] = differing
  if (!first) return pass(`All ${files.size} files that dsh loads are those of ${PACKAGE_NAME} ${VERSION}.`)
  // Another build lacks some of our files too, but then it also has other contents in some.
  if (!differing.some(existsSync)) return incomplete(first)
  const count = counted(differing.length, 'file')
  return fail(`The installed bundle differs from this package in ${count}, such as ${first}.`, setup)
}

/** A start time is known only to a few ticks, and dsh takes longer than this to read its bundles. */
const STARTUP_MS = 50

const installedAt = ({ dir }: Profile) =>
  lstatSync(join(dir, 'node_modules', PACKAGE_NAME), { throwIfNoEntry: false })?.ctimeMs

/** Whether a dsh runs this profile, and started before our bundle was there. */
export const predatesBundle = (running: RunningDsh, profile: Profile): boolean =>
  running.profile === profile.name && running.startedAt + STARTUP_MS < (installedAt(profile) ?? Infinity)

/** Must a running dsh restart? It keeps the bundles that it read as it started. */
export function judgeRestart(profile: Profile, running: readonly RunningDsh[]): Answer[] {
  if (!installedAt(profile)) return []
  return running
    .filter((each) => predatesBundle(each, profile))
    .map(({ pid }) =>
      warn(
        `dsh (pid ${pid}) started before these plugins were installed or upgraded, and is not governed by them until it restarts.`,
        gateOf(profile)
          ? `Restart process ${pid}.`
          : `Restart process ${pid}, then run setup again, which adds the row that keeps agents from running without the bundle.`,
      ),
    )
}
