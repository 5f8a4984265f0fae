import { WORKSPACE_MODULE } from '../../lib/dsh/stores.ts'
import { counted } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import { tidy } from '../probe/boot-errors.ts'
import { enabledRowsOf } from '../profile/layers.ts'
import { listProfiles } from '../profile/locations.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { sessionFolderOf } from '../profile/storage.ts'
import { type Answer, fail, listed, pass, type Repair, skip, stopping, warn } from '../terminal/findings.ts'
import { OWNER_FIX, unwritable } from './access.ts'
import type { Check, TurnSubject } from './check.ts'
import { moveAside } from './repairs.ts'
import { type LogFault, type LogFolder, type SessionScan, scanSessions } from './session-logs.ts'

/** `start`: no session starts in any app. `list`: the web app, which lists them, does not start. */
type Harm = 'start' | 'list' | 'hidden' | 'project'

const CONSEQUENCES: Record<Harm, string> = {
  start: 'No session can start',
  list: 'The web app cannot start',
  project: 'In some workspaces no session can start',
  hidden: 'Some stored sessions cannot be opened',
}

const MOVE_OUT = 'Move them out of the sessions folder.'

const FAULTS: Record<LogFault, { harm: Harm; cause: string; fix: string }> = {
  encoding: { harm: 'start', cause: 'dsh refuses a folder that holds logs in another encoding', fix: MOVE_OUT },
  flat: { harm: 'start', cause: "dsh refuses logs that lie outside a session's folder", fix: MOVE_OUT },
  'closed-folder': { harm: 'start', cause: 'dsh cannot read these folders', fix: OWNER_FIX },
  'closed-file': { harm: 'list', cause: 'dsh cannot read these logs', fix: OWNER_FIX },
  'read-only': { harm: 'project', cause: 'dsh cannot write in their folders', fix: OWNER_FIX },
  damaged: { harm: 'list', cause: 'these logs are damaged', fix: MOVE_OUT },
  empty: { harm: 'hidden', cause: 'these logs are empty, or lack their first line', fix: MOVE_OUT },
  mislabelled: { harm: 'list', cause: 'these logs are not in the format that their names say', fix: MOVE_OUT },
  misplaced: { harm: 'list', cause: 'these sessions were moved or renamed', fix: 'Move them back.' },
  copy: { harm: 'list', cause: 'these are second copies of a session', fix: MOVE_OUT },
}

/** Whether logs in the other encoding are those of another profile, or of this one before its settings changed. */
function isEncodingInUse({ home }: Profile, { compressed }: LogFolder): boolean {
  const writesPlainLogs = ({ app, layers }: Profile) =>
    app === 'sdk-minimal' || /"compression":"none"/.test(JSON.stringify(layers))
  return !compressed || listProfiles(home).some((name) => writesPlainLogs(readProfile(home, name)))
}

function repairOf(kind: LogFault, found: SessionScan['faults'], logs: LogFolder, profile: Profile): Repair | undefined {
  const paths = found.map(({ path }) => path)
  if (FAULTS[kind].fix === OWNER_FIX) return undefined
  if (kind === 'encoding' && isEncodingInUse(profile, logs)) return undefined
  if (kind !== 'misplaced') return moveAside(logs.folder, paths)
  const more = paths.length > 1 ? `, and ${paths.length - 1} more like it` : ''
  const moves = found.map(({ path, to = path }): [string, string] => [path, to])
  return { summary: `Move ${paths[0]} back to ${found[0]?.to}${more}`, moves }
}

function answerOf(harm: Harm, text: string, fix: string, profile: Profile, repair?: Repair): Answer {
  const stops = harm === 'start' || (harm === 'list' && enabledRowsOf(profile, WORKSPACE_MODULE).length > 0)
  const detail = `${CONSEQUENCES[harm]}, because ${text}`
  return stops ? stopping(fail(detail, fix, repair)) : warn(detail, fix, repair)
}

function judgeScan({ faults }: SessionScan, logs: LogFolder, profile: Profile): Answer[] {
  return [...new Set(faults.map(({ kind }) => kind))].map((kind) => {
    const found = faults.filter((fault) => fault.kind === kind)
    const { harm, cause, fix } = FAULTS[kind]
    const paths = listed(found.map(({ path, to }) => (to ? `${path}, from ${to}` : path)))
    // 0.2 passes over a damaged log.
    const harmHere = kind === 'damaged' && logs.line === '0.2' ? 'hidden' : harm
    return answerOf(harmHere, `${cause}:\n${paths}`, fix, profile, repairOf(kind, found, logs, profile))
  })
}

export const sessions: Check<TurnSubject> = {
  id: 'sessions',
  proves: 'dsh can list the stored sessions, and start another',
  run({ profile, probe, maxSessions, scans = new Map<string, SessionScan>() }) {
    const { folder, compressed = true } = sessionFolderOf(profile) ?? {}
    if (!folder || !profile.line) return []
    const closed = unwritable(folder)
    if (closed.length > 0) return closed
    const logs = { folder, compressed, line: profile.line }
    const scan = getOrSet(scans, JSON.stringify(logs), () => scanSessions(logs, maxSessions))
    const faults = judgeScan(scan, logs, profile)
    const refusal = probe?.home?.sessionsRefusal
    if (refusal && scan.faults.every(({ kind }) => kind === 'empty')) {
      const fix = `Move the session that it names out of ${folder}.`
      faults.push(answerOf('list', `dsh cannot list the stored sessions: ${tidy(refusal)}`, fix, profile))
    }
    if (faults.length > 0) return faults
    if (scan.total === 0) return pass('None is stored yet.')
    const stored = counted(scan.total, 'stored session')
    return scan.isWhole ? pass(`No fault in ${stored}.`) : skip(`--quick does not open ${stored}.`)
  },
}
