import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { PACKAGE_NAME, POLICY_ROW, VERSION } from '../../../lib/vocabulary.ts'
import type { Check } from '../../health/check.ts'
import { gateOf, waitsForPolicy } from '../../profile/fail-closed.ts'
import { disabledBy, type Origin } from '../../profile/layers.ts'
import { isGoverned, wasSetUp } from '../../profile/locations.ts'
import { fileLineText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { type Answer, blocker, orPass, skip, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import { missingExports } from '../machine/programs.ts'
import { findingOf, NO_AGENT, UNCHECKED, waysOn } from './files.ts'

const ownBundle = ({ bundles }: Profile) => bundles.find(({ name }) => name === PACKAGE_NAME)

export function policyDisabledBy({ byId }: Profile): Origin | undefined {
  const row = byId.get(POLICY_ROW)
  return row && disabledBy(row)
}

function ungoverned(context: ProfileContext): Answer {
  const { home, existing, profile, command } = context
  const unlisted = `${profile.manifest.file} no longer lists ${PACKAGE_NAME}: it was switched off or removed.`
  const gate = gateOf(profile)
  if (gate) return blocker(`${unlisted} ${NO_AGENT} The row at ${fileLineText(gate)} sees to that.`, waysOn(context))
  if (wasSetUp(home, profile.name)) return warn(`${unlisted} ${UNCHECKED}`, waysOn(context))
  const governed = existing.filter((name) => isGoverned(home, name))
  if (governed.length === 0) return skip('The profile does not have our bundle.')
  return warn(
    `Profile ${profile.name} is not governed, unlike ${governed.join(', ')}: its agents spend and act unchecked.`,
    `Run: ${command('setup', '--profile', profile.name)}`,
  )
}

function bundleFaults({ profile, command }: ProfileContext): Answer[] {
  const { dir, manifest } = ownBundle(profile) ?? {}
  const setup = `Run: ${command('setup', '--profile', profile.name)}`
  const [missing] = dir ? missingExports(dir) : []
  if (missing) return [blocker(`The installed bundle is incomplete: ${missing} is missing.`, setup)]
  const version = manifest?.json.version
  return version && version !== VERSION
    ? [warn(`The profile has dsh-supreme ${version}; this is ${VERSION}.`, setup)]
    : []
}

function gateFaults({ profile, command }: ProfileContext): Answer[] {
  if (gateOf(profile)) return []
  const setup = `Run: ${command('setup', '--profile', profile.name)}`
  const { entry, origins } = profile.byId.get(AGENT_LOOP_ROW) ?? {}
  if (!entry || !origins?.inject) return []
  const detail = waitsForPolicy(entry)
    ? `No row of ${profile.patch.file} makes the agent loop wait for the policy, so agents would run unchecked if the bundle were lost.`
    : `${fileLineText(origins.inject)}: the agent loop no longer waits for the policy, so it would run without one.`
  return [warn(detail, setup)]
}

export const governance: Check<ProfileContext> = {
  id: 'governance',
  async run(context) {
    const { profile } = context
    // Another's bundle that dsh skips hides none of our rows.
    if (!profile.complete && (!profile.line || profile.problems.some(({ fatal }) => fatal))) return []
    if (!profile.governed) return ungoverned(context)
    const off = policyDisabledBy(profile)
    if (off) {
      const detail = `${fileLineText(off)}: row ${POLICY_ROW} is disabled, and without it no agent starts.`
      return blocker(detail, 'Take "disabled" out of that row.')
    }
    const settings = (await import('./plugin-configs.ts')).settingsOf(profile)
    // Another version of the bundle has other keys, and its own boot will judge them.
    const faults = bundleFaults(context)
    const invalid = faults.length > 0 ? [] : settings.flatMap(({ problems }) => problems)
    return orPass(
      [...faults, ...invalid.map((problem) => findingOf(problem, context)), ...gateFaults(context)],
      `On, with valid settings: ${settings.flatMap(({ id, enabled }) => (enabled ? id : [])).join(', ')}.`,
    )
  },
}

/** A start time is known only to a few ticks, and dsh takes longer than this to read its bundles. */
const STARTUP_MS = 50

export const restart: Check<ProfileContext> = {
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
          `A running dsh (process ${pid}) started before the bundle was installed or upgraded, so it may be running without the plugins, or on an earlier version of them.`,
          'Restart that dsh.',
        ),
      )
  },
}
