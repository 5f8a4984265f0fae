import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import satisfies from 'semver/functions/satisfies.js'
import { stockModule } from '../../../lib/dsh/boot-rows.ts'
import { parseLogName, readsFormat, SESSIONS_MODULE } from '../../../lib/dsh/stored-sessions.ts'
import { entriesOf, pathsIn } from '../../../lib/paths.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import type { Check } from '../../health/check.ts'
import { runChild } from '../../os/child.ts'
import { gist } from '../../probe/boot-errors.ts'
import { valueAt } from '../../profile/keys.ts'
import { enabledRowsOf, type Row, textAt } from '../../profile/layers.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { isExpression } from '../../profile/yaml.ts'
import { nodeRange } from '../../runtime/dsh.ts'
import { BASE_BUNDLE } from '../../runtime/lock.ts'
import { findPackage } from '../../runtime/packages.ts'
import { type Answer, fail, orPass, skip, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'
import type { SessionScan } from '../session-scan.ts'

const SCANNER = join(packageRoot, 'dist', 'plugins', 'session-scan.js')
const MAX_LISTED = 5

function listed(lines: string[]): string {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : []
  return [...lines.slice(0, MAX_LISTED), ...more].join('\n')
}

function judgeScan({ read, total, old, foreign, damaged }: SessionScan, { profiles, install, command }: DoctorContext) {
  const findings = []
  if (foreign.length > 0) {
    const logs = listed(foreign.map(({ file, type }) => `${file} (${type})`))
    findings.push(
      warn(
        `${foreign.length} stored session(s) will not open, because a plugin logged an event type that dsh does not know:\n${logs}`,
        'Update or remove the plugin that writes those events. The logs are whole, and doctor leaves them as they are.',
      ),
    )
  }
  if (damaged.length > 0) {
    const report = profiles.some(({ app }) => app === 'web') ? fail : warn
    const detail = `${damaged.length} session log(s) are damaged, and the web app stops on one as it lists them:\n${listed(damaged)}`
    findings.push(report(detail, 'Move their folders out of the sessions folder.'))
  }
  if (install?.executable && old > 0) {
    findings.push(
      warn(
        `pip's dsh cannot resume the ${old} session(s) that dsh 0.1 wrote.`,
        `The same release can, unpacked: ${command('setup', '--source', 'wheel')}`,
      ),
    )
  }
  if (read < total) return orPass(findings, `dsh can open the newest ${read} of ${total} stored session(s).`)
  return orPass(findings, `dsh can open all ${total} stored session(s).`)
}

/** The logs are compressed with zstd, which Node 20 cannot read, so dsh's Node reads them. */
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

/** Where a profile keeps its sessions. Only sdk-minimal does not compress, and dsh refuses a folder with both kinds. */
interface Store {
  profile: Profile
  row: Row
  folder: string
  compressed: boolean
}

/** As in `dshHomePath('sessions')`. */
const IN_HOME = /^dshHomePath\((['"])([^'"]+)\1\)$/

function storesOf(profile: Profile): Store[] {
  return enabledRowsOf(profile, SESSIONS_MODULE).flatMap((row) => {
    const root = valueAt(row.entry.config, ['root'])
    const inHome = isExpression(root) && root.__jsExpr.trim().match(IN_HOME)?.[2]
    const folder = inHome ? join(profile.home, inHome) : textAt(row, 'root')
    return folder ? { profile, row, folder, compressed: textAt(row, 'compression') !== 'none' } : []
  })
}

/** One log of each encoding that the folder holds, by whether it is compressed. */
function samplesIn(folder: string, { line = '0.1' }: DoctorContext): Map<boolean, string> {
  const samples = new Map<boolean, string>()
  for (const session of pathsIn(folder).flatMap(pathsIn)) {
    for (const { name } of entriesOf(session)) {
      const log = parseLogName(name)
      if (log && readsFormat(line, log.format)) samples.set(log.compressed, join(session, name))
    }
  }
  return samples
}

const namesOf = (stores: Store[]) => stores.map(({ profile }) => profile.name).join(', ')

function ownFolderFix({ profile, row }: Store): string {
  const name = `sessions-${profile.name}`
  const line = `- { id: ${row.id}, config: { root: !!js "dshHomePath('${name}')", compression: none } }`
  return `Give ${profile.name} a folder of its own. Add to ${profile.patch.file}: ${line}`
}

function judgeFolder(folder: string, all: Store[], context: DoctorContext): Answer[] {
  const stores = all.filter((store) => store.folder === folder)
  const compressing = stores.filter(({ compressed }) => compressed)
  const plain = stores.filter(({ compressed }) => !compressed)
  const isShared = compressing.length > 0 && plain.length > 0
  const samples = context.quick && !isShared ? new Map<boolean, string>() : samplesIn(folder, context)
  const refused = stores.filter(({ compressed }) => samples.has(!compressed))
  const fixes = isShared ? plain.map(ownFolderFix) : []
  const [first] = refused
  if (first) {
    const staysCompressed = compressing.length > 0
    const kind = staysCompressed ? '.jsonl' : '.jsonl.zstd'
    if (samples.has(!staysCompressed)) {
      fixes.push(`Move each session folder whose log ends in ${kind} out of ${folder}.`)
    }
    const detail = `No session starts in ${namesOf(refused)}: ${folder} holds logs in another encoding, such as ${samples.get(!first.compressed)}.`
    return [fail(detail, fixes.join('\n'))]
  }
  if (!isShared) return []
  const detail = `${folder} is shared by ${namesOf(compressing)} (compressed) and ${namesOf(plain)} (not compressed). The first session of either kind stops the other from starting any.`
  return [warn(detail, fixes.join('\n'))]
}

export const sessionFolders: Check<DoctorContext> = {
  id: 'sessions-folder',
  async run(context) {
    // Listing thousands of sessions would hold up the start of the boots.
    await setImmediate()
    const { home, existing, install, profiles } = context
    const others = existing
      .filter((name) => !profiles.some((profile) => profile.name === name))
      .map((name) => readProfile(home, name, { dshEntry: install?.entry }))
    const folders = new Set(profiles.flatMap(storesOf).map(({ folder }) => folder))
    const stores = [...profiles, ...others].flatMap(storesOf)
    return [...folders].flatMap((folder) => judgeFolder(folder, stores, context))
  },
}
