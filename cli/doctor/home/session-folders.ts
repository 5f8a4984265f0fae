import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { parseLogName, readsFormat, SESSIONS_MODULE } from '../../../lib/dsh/stored-sessions.ts'
import type { Check } from '../../health/check.ts'
import { entriesOf, pathsIn } from '../../os/folders.ts'
import { valueAt } from '../../profile/keys.ts'
import { enabledRowsOf, type Row, textAt } from '../../profile/layers.ts'
import { type Profile, readProfile } from '../../profile/read.ts'
import { isExpression } from '../../profile/yaml.ts'
import { type Answer, fail, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

/** dsh refuses a sessions folder that holds a log in the other encoding, and sdk-minimal alone does not compress. */
interface Store {
  profile: Profile
  row: Row
  folder: string
  compressed: boolean
}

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

function judgeFolder(folder: string, stores: Store[], context: DoctorContext): Answer[] {
  const [compressing = [], plain = []] = [true, false].map((is) => stores.filter(({ compressed }) => compressed === is))
  const isShared = compressing.length > 0 && plain.length > 0
  const samples = context.quick && !isShared ? new Map<boolean, string>() : samplesIn(folder, context)
  const refused = stores.filter(({ compressed }) => samples.has(!compressed))
  const fixes = isShared ? plain.map(ownFolderFix) : []
  const [first] = refused
  if (first) {
    const staysCompressed = compressing.length > 0
    const kind = staysCompressed ? '.jsonl' : '.jsonl.zstd'
    if (samples.has(!staysCompressed))
      fixes.push(`Move each session folder whose log ends in ${kind} out of ${folder}.`)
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
    const examined = new Set(profiles.flatMap(storesOf).map(({ folder }) => folder))
    const stores = [...profiles, ...others].flatMap(storesOf)
    return [...examined].flatMap((folder) =>
      judgeFolder(
        folder,
        stores.filter((store) => store.folder === folder),
        context,
      ),
    )
  },
}
