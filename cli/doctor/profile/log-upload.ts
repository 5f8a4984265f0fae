import { SESSION_LOG_ROW } from '../../../lib/dsh/settings.ts'
import type { Check } from '../../health/check.ts'
import { valueAt } from '../../profile/keys.ts'
import { disabledBy, enabledRowsOf, keyOrigin, textAt } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { type Answer, pass, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'

const STAYS = pass('Session logs stay on this machine.')

function telemetryUpload(profile: Profile): Answer {
  const [row] = enabledRowsOf(profile, 'dsh-session-telemetry-otel')
  if (!row) return STAYS
  const written = textAt(row, 'mode')
  const { DSH_TELEMETRY_MODE, DSH_TELEMETRY_DISABLED } = process.env
  // A mode in a file outlives this shell, so this shell's off switch does not clear it.
  const mode = written ?? (DSH_TELEMETRY_DISABLED ? 'DISABLED' : DSH_TELEMETRY_MODE)
  if (mode === 'DISABLED') return STAYS
  if (!mode)
    return profile.line === '0.2' ? pass('A session log is uploaded only when you send feedback on it.') : STAYS
  const place = written && keyOrigin(row, ['mode'])
  const detail = `Session logs are uploaded: row ${row.id} has the mode ${mode}, from ${place ? fileLineText(place) : 'DSH_TELEMETRY_MODE'}.`
  return warn(detail, place ? 'Set that mode to DISABLED.' : 'Set DSH_TELEMETRY_MODE to DISABLED.')
}

/** 0.2 sends the log along with each request, whatever the telemetry switch says. */
function requestUpload({ byId, patch }: Profile): Answer[] {
  const row = byId.get(SESSION_LOG_ROW)
  if (!row || disabledBy(row) || valueAt(row.entry.config, ['enabled']) === false) return []
  const place = keyOrigin(row, ['enabled'])
  const fix =
    place && !place.bundle
      ? `Set "enabled" to false at ${fileLineText(place)}.`
      : `Add to ${patch.file}: - { id: ${row.id}, config: { enabled: false } }`
  return [warn(`Session logs are uploaded with model requests, by row ${row.id}.`, fix)]
}

export const logUpload: Check<ProfileContext> = {
  id: 'log-upload',
  run({ profile }) {
    // A row that could not be read may be the one that turns an upload off.
    if (!profile.complete) return []
    const telemetry = telemetryUpload(profile)
    const uploads = [telemetry, ...requestUpload(profile)].filter(({ status }) => status === 'warn')
    return uploads.length > 0 ? uploads : telemetry
  },
}
