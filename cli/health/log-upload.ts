import { SESSION_LOG_ROW } from '../../lib/dsh/settings.ts'
import { valueAt } from '../profile/keys.ts'
import { disabledBy, enabledRowsOf, keyOrigin, textAt } from '../profile/layers.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, pass, warn } from '../terminal/findings.ts'
import type { Check, ProfileSubject } from './check.ts'

const STAYS = pass('Session logs stay on this machine.')

function judgeTelemetry(profile: Profile): Answer {
  const [row] = enabledRowsOf(profile, 'dsh-session-telemetry-otel')
  if (!row) return STAYS
  const written = textAt(row, 'mode')
  const { DSH_TELEMETRY_MODE, DSH_TELEMETRY_DISABLED } = process.env
  // A mode in a file outlives this shell, so this shell's off switch does not clear it.
  const mode = written ?? (DSH_TELEMETRY_DISABLED ? 'DISABLED' : DSH_TELEMETRY_MODE)
  if (!mode && profile.line === '0.2') return pass('A session log is uploaded only when you send feedback on it.')
  if (!mode || mode === 'DISABLED') return STAYS
  const origin = written && keyOrigin(row, ['mode'])
  const source = origin ? fileLineText(origin) : 'DSH_TELEMETRY_MODE'
  const detail = `Session logs are uploaded: row ${row.id} has the mode ${mode}, from ${source}.`
  return warn(detail, origin ? 'Set that mode to DISABLED.' : 'Set DSH_TELEMETRY_MODE to DISABLED.')
}

/** 0.2 sends the session log along with each request, whatever the telemetry switch says. Our bundle turns that off. */
export function judgeRequestUpload({ profile }: ProfileSubject): Answer[] {
  const row = profile.byId.get(SESSION_LOG_ROW)
  if (!row) return []
  if (disabledBy(row) || valueAt(row.entry.config, ['enabled']) === false) {
    const allow = `--set ${row.id}.enabled=true`
    return [pass(`Session-log upload is off; dsh would send the log with each request. To allow it: ${allow}`)]
  }
  const origin = keyOrigin(row, ['enabled'])
  const fix =
    origin && !origin.bundle
      ? `Set "enabled" to false at ${fileLineText(origin)}.`
      : `Add to ${profile.patch.file}: - { id: ${row.id}, config: { enabled: false } }`
  const place = fileLineText(row.origins.config ?? row.origin)
  return [warn(`Session logs are uploaded with model requests, by row ${row.id} at ${place}.`, fix)]
}

export const logUpload: Check<ProfileSubject> = {
  id: 'log-upload',
  run(subject) {
    // A row that could not be read may be the one that turns an upload off.
    if (!subject.profile.complete) return []
    const telemetry = judgeTelemetry(subject.profile)
    const uploads = [telemetry, ...judgeRequestUpload(subject)].filter(({ status }) => status === 'warn')
    return uploads.length > 0 ? uploads : telemetry
  },
}
