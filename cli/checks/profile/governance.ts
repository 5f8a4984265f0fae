import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { AGENT_LOOP_ROW } from '../../../lib/dsh/loader.ts'
import { POLICY_ROW } from '../../../plugins/shared/policy-row.ts'
import { PACKAGE_NAME, VERSION } from '../../../plugins/shared/version.ts'
import { valueAt } from '../../profile/keys.ts'
import { disabledBy, keyOrigin, type Origin } from '../../profile/layers.ts'
import { isGoverned, wasSetUp } from '../../profile/locations.ts'
import { placeText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { blocker, type Examination, type Finding, orPass, skip, warn } from '../finding.ts'
import { missingExports } from '../machine/programs.ts'
import type { ProfileSurvey } from '../survey.ts'
import { findingOf } from './files.ts'

const ownBundle = ({ bundles }: Profile) => bundles.find(({ name }) => name === PACKAGE_NAME)

export function policyDisabledBy({ byId }: Profile): Origin | undefined {
  const row = byId.get(POLICY_ROW)
  return row && disabledBy(row)
}

function ungoverned({ home, existing, profile, command }: ProfileSurvey): Finding {
  const run = (verb: string) => command(verb, '--profile', profile.name)
  if (wasSetUp(home, profile.name)) {
    return warn(
      `${profile.manifest.file} no longer lists ${PACKAGE_NAME}, so its agents spend and act unchecked.`,
      `Run: ${run('setup')}\nIf that was meant, run: ${run('remove')}`,
    )
  }
  const governed = existing.filter((name) => isGoverned(home, name))
  if (governed.length === 0) return skip('The profile does not have our bundle.')
  return warn(
    `Profile ${profile.name} is not governed, unlike ${governed.join(', ')}: its agents spend and act unchecked.`,
    `Run: ${run('setup')}`,
  )
}

function bundleFaults({ profile, command }: ProfileSurvey): Finding[] {
  const { dir, manifest } = ownBundle(profile) ?? {}
  const setup = `Run: ${command('setup', '--profile', profile.name)}`
  const [missing] = dir ? missingExports(dir) : []
  if (missing) return [blocker(`The installed bundle is incomplete: ${missing} is missing.`, setup)]
  const version = manifest?.json.version
  return version && version !== VERSION
    ? [warn(`The profile has dsh-supreme ${version}; this is ${VERSION}.`, setup)]
    : []
}

function gateFaults({ byId }: Profile): Finding[] {
  const { entry, origins } = byId.get(AGENT_LOOP_ROW) ?? {}
  if (!origins?.inject || JSON.stringify(entry?.inject).includes('"supremePolicy"')) return []
  const detail = `${placeText(origins.inject)}: the agent loop no longer waits for the policy, so it would run without one.`
  return [warn(detail, 'Add supremePolicy to that "inject" list.')]
}

export const governance: Examination<ProfileSurvey> = {
  id: 'governance',
  async run(survey) {
    const { profile } = survey
    if (!profile.complete) return []
    if (!profile.governed) return ungoverned(survey)
    const off = policyDisabledBy(profile)
    if (off) {
      const detail = `${placeText(off)}: row ${POLICY_ROW} is disabled, and without it no agent starts.`
      return blocker(detail, 'Take "disabled" out of that row.')
    }
    const settings = (await import('./settings.ts')).settingsOf(profile)
    // Another version of the bundle has other keys, and its own boot will judge them.
    const faults = bundleFaults(survey)
    const invalid = faults.length > 0 ? [] : settings.flatMap(({ problems }) => problems)
    return orPass(
      [...faults, ...invalid.map((problem) => findingOf(problem, survey)), ...gateFaults(profile)],
      `On, with valid settings: ${settings.flatMap(({ id, enabled }) => (enabled ? id : [])).join(', ')}.`,
    )
  },
}

/** A start time is known only to a few ticks, and dsh takes longer than this to read its bundles. */
const STARTUP_MS = 50

export const restart: Examination<ProfileSurvey> = {
  id: 'restart',
  async run({ profile, quick, running }) {
    // Windows lists its processes only through PowerShell, which is slow to start.
    if (!profile.governed || (quick && process.platform === 'win32')) return []
    const installedAt =
      lstatSync(join(profile.dir, 'node_modules', PACKAGE_NAME), { throwIfNoEntry: false })?.ctimeMs ?? 0
    return (await running())
      .filter((each) => each.profile === profile.name && each.startedAt + STARTUP_MS < installedAt)
      .map(({ pid }) =>
        warn(
          `A running dsh (process ${pid}) started before the bundle was installed or upgraded, so this version does not govern it.`,
          'Restart that dsh.',
        ),
      )
  },
}

function telemetryUpload({ byId }: Profile): Finding[] {
  const row = byId.get('session-telemetry-otel')
  if (!row || disabledBy(row)) return []
  const written = valueAt(row.entry.config, ['mode'])
  const { DSH_TELEMETRY_MODE, DSH_TELEMETRY_DISABLED } = process.env
  // A mode in a file outlives this shell, so this shell's off switch does not clear it.
  const mode = typeof written === 'string' ? written : DSH_TELEMETRY_DISABLED ? undefined : DSH_TELEMETRY_MODE
  if (!mode || mode === 'DISABLED') return []
  const place = typeof written === 'string' && keyOrigin(row, ['mode'])
  const detail = `Session logs are uploaded: row ${row.id} has the mode ${mode}, from ${place ? placeText(place) : 'DSH_TELEMETRY_MODE'}.`
  return [warn(detail, place ? 'Set that mode to DISABLED.' : 'Unset DSH_TELEMETRY_MODE.')]
}

/** Later releases send the log along with each request, whatever the telemetry switch says. */
function requestUpload({ byId, patch }: Profile): Finding[] {
  const row = byId.get('session-log-deepseek')
  if (!row || disabledBy(row) || valueAt(row.entry.config, ['enabled']) === false) return []
  const fix = `Add to ${patch.file}: - { id: ${row.id}, config: { enabled: false } }`
  return [warn(`Session logs are uploaded with model requests, by row ${row.id}.`, fix)]
}

export const logUpload: Examination<ProfileSurvey> = {
  id: 'log-upload',
  run({ profile }) {
    const uploads = [...telemetryUpload(profile), ...requestUpload(profile)]
    return profile.complete ? orPass(uploads, 'Session logs stay on this machine.') : uploads
  },
}
