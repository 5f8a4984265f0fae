import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { stockModule } from '../../../lib/dsh/boot-rows.ts'
import { SESSIONS_MODULE } from '../../../lib/dsh/stored-sessions.ts'
import { entriesOf } from '../../../lib/paths.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { counted } from '../../../lib/text.ts'
import type { Check } from '../../health/check.ts'
import { runChild } from '../../os/child.ts'
import { gist } from '../../probe/boot-errors.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { type SessionFolder, sessionFolderOf } from '../../profile/storage.ts'
import { nodeRange } from '../../runtime/dsh.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { findPackage } from '../../runtime/packages.ts'
import { type Answer, listed, orPass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'
import type { SessionScan } from '../session-scan.ts'

const SCANNER = join(packageRoot, 'dist', 'plugins', 'session-scan.js')

function judgeScan({ read, total, old, foreign }: SessionScan, { install, command }: DoctorContext) {
  const findings = []
  if (foreign.length > 0) {
    const logs = listed(foreign.map(({ file, type }) => `${file} (${type})`))
    findings.push(
      warn(
        `${counted(foreign.length, 'stored session')} will not open, because a plugin logged an event type that dsh does not know:\n${logs}`,
        'Update or remove the plugin that writes those events. The logs are whole, and doctor leaves them as they are.',
      ),
    )
  }
  if (install?.executable && old > 0) {
    findings.push(
      warn(
        `pip's dsh cannot resume the ${counted(old, 'session')} that dsh 0.1 wrote.`,
        `The same release can, unpacked: ${command('setup', '--source', 'wheel')}`,
      ),
    )
  }
  return orPass(
    findings,
    read < total ? `dsh can open the newest ${read} to their end.` : 'dsh can open each to its end.',
  )
}

/** Reads the newest logs to their end, on dsh's Node and with dsh's own packages. */
export const sessions: Check<DoctorContext> = {
  id: 'sessions',
  async run(context) {
    const { dsh, home, line, quick } = context
    const root = join(home, 'sessions')
    if (quick || !dsh || entriesOf(root).length === 0) return []
    const library = findPackage(stockModule(SESSIONS_MODULE), findPackage(BASE_BUNDLE, dsh.entry) ?? dsh.entry)
    if (!library || !line) return skip("This dsh's session format is not one we know.")
    // pip's executable holds its own Node, and runs no script of ours.
    if (!satisfies(dsh.nodeVersion, nodeRange(dsh))) return skip(`Reading the logs takes Node ${nodeRange(dsh)}.`)
    // pip's executable lacks the code that migrates an old log.
    const args = [SCANNER, root, line, library, ...(dsh.executable ? ['--no-old'] : [])]
    const { code, stdout, stderr, ending } = await runChild(dsh.node, args, { deadlineMs: 20_000 })
    if (code !== 0) throw new Error(`the reader of ${root} ${ending}. ${gist(stderr)}`)
    return judgeScan(JSON.parse(stdout), context)
  },
}

interface Store extends SessionFolder {
  profile: Profile
}

const namesOf = (stores: Store[]) => stores.map(({ profile }) => profile.name).join(', ')

function ownFolderFix({ profile, row }: Store): string {
  const name = `sessions-${profile.name}`
  const line = `- { id: ${row.id}, config: { root: !!js "dshHomePath('${name}')", compression: none } }`
  return `Give ${profile.name} a folder of its own. Add to ${profile.patch.file}: ${line}`
}

function judgeFolder(folder: string, all: Store[]): Answer[] {
  const stores = all.filter((store) => store.folder === folder)
  const compressing = stores.filter(({ compressed }) => compressed)
  const plain = stores.filter(({ compressed }) => !compressed)
  if (compressing.length === 0 || plain.length === 0) return []
  const detail = `${folder} is shared by ${namesOf(compressing)} (compressed) and ${namesOf(plain)} (not compressed). The first session of either kind stops the other from starting any.`
  return [warn(detail, plain.map(ownFolderFix).join('\n'))]
}

function storeOf(profile: Profile): Store | [] {
  const folder = sessionFolderOf(profile)
  return folder ? { ...folder, profile } : []
}

/** dsh refuses a folder with logs of both kinds. The `sessions` check of each profile finds one that has them. */
export const sessionFolders: Check<DoctorContext> = {
  id: 'sessions-folder',
  run({ home, existing, install, profiles }) {
    const others = existing
      .filter((name) => !profiles.some((profile) => profile.name === name))
      .map((name) => readProfile(home, name, { dshEntry: install?.entry }))
    const folders = new Set(profiles.flatMap(storeOf).map(({ folder }) => folder))
    const stores = [...profiles, ...others].flatMap(storeOf)
    return [...folders].flatMap((folder) => judgeFolder(folder, stores))
  },
}
