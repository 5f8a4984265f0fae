import { AGENT_LOOP_ROW } from '../../../lib/dsh/launch.ts'
import { messageOf } from '../../../lib/values.ts'
import { PACKAGE_NAME, POLICY_ROW, VERSION } from '../../../lib/vocabulary.ts'
import { judgeBundle, judgeRestart, ownBundle } from '../../health/bundle.ts'
import { type Check, regrade, runFor } from '../../health/check.ts'
import { choicesText, inferChoices, readChoices } from '../../profile/choices.ts'
import { gateOf, waitsForPolicy } from '../../profile/fail-closed.ts'
import { disabledBy, type Origin } from '../../profile/layers.ts'
import { choicesPath, isGoverned, wasSetUp } from '../../profile/locations.ts'
import { pluginSettings } from '../../profile/plugin-configs.ts'
import { fileLineText } from '../../profile/problem.ts'
import type { Profile } from '../../profile/read.ts'
import { judgeTeamFiles } from '../../profile/team-files.ts'
import { type Answer, blocker, fail, isFault, orPass, type Repair, skip, warn } from '../../terminal/findings.ts'
import type { ProfileContext } from '../context.ts'
import { answerOfProblem, lostBundleFix, NO_AGENT, UNCHECKED } from './files.ts'

export function policyDisabledBy({ byId }: Profile): Origin | undefined {
  const row = byId.get(POLICY_ROW)
  return row && disabledBy(row)
}

function ungoverned(context: ProfileContext): Answer {
  const { home, existing, profile } = context
  const unlisted = `${profile.manifest.file} no longer lists ${PACKAGE_NAME}: it was switched off or removed.`
  const fix = lostBundleFix(context)
  const gate = gateOf(profile)
  if (gate) return blocker(`${unlisted} ${NO_AGENT} The row at ${fileLineText(gate)} sees to that.`, fix)
  if (wasSetUp(home, profile.name)) return warn(`${unlisted} ${UNCHECKED}`, fix)
  const governed = existing.filter((name) => isGoverned(home, name))
  if (governed.length === 0) return skip('The profile does not have our bundle.')
  return warn(
    `Profile ${profile.name} is not governed, unlike ${governed.join(', ')}: its agents spend and act unchecked.`,
    runFor(context, 'setup'),
  )
}

function gateFaults(context: ProfileContext): Answer[] {
  const { profile } = context
  if (gateOf(profile)) return []
  const { entry, origins } = profile.byId.get(AGENT_LOOP_ROW) ?? {}
  if (!entry || !origins?.inject) return []
  const detail = waitsForPolicy(entry)
    ? `No row of ${profile.patch.file} makes the agent loop wait for the policy, so agents would run unchecked if the bundle were lost.`
    : `${fileLineText(origins.inject)}: the agent loop no longer waits for the policy, so it would run without one.`
  return [warn(detail, runFor(context, 'setup'))]
}

export const governance: Check<ProfileContext> = {
  id: 'governance',
  run(context) {
    const { profile } = context
    // Our rows can still be judged when the only layer missing is another bundle that dsh skips.
    if (!profile.complete && (!profile.line || profile.problems.some(({ fatal }) => fatal))) return []
    if (!profile.governed) return ungoverned(context)
    const off = policyDisabledBy(profile)
    if (off) {
      const detail = `${fileLineText(off)}: row ${POLICY_ROW} is disabled, and without it no agent starts.`
      return blocker(detail, 'Take "disabled" out of that row.')
    }
    const settings = pluginSettings(profile)
    const bundle = judgeBundle(context)
    const faults = bundle.blocksBoot ? [bundle] : regrade(bundle, 'fail', 'warn').filter(isFault)
    // Another version of the bundle has other keys, and its own boot will judge them.
    const isThisVersion = ownBundle(profile)?.manifest?.json.version === VERSION
    const invalid = isThisVersion && !bundle.blocksBoot ? settings.flatMap(({ problems }) => problems) : []
    return orPass(
      [...faults, ...invalid.map((problem) => answerOfProblem(problem, context)), ...gateFaults(context)],
      `On, with valid settings: ${settings.flatMap(({ id, enabled }) => (enabled ? id : [])).join(', ')}.`,
    )
  },
}

export const restart: Check<ProfileContext> = {
  id: 'restart',
  async run({ profile, quick, running }) {
    // Windows lists its processes only through PowerShell, which is slow to start.
    if (!profile.governed || (quick && process.platform === 'win32')) return []
    return judgeRestart(profile, await running())
  },
}

function choicesFault(profile: Profile): string | undefined {
  try {
    if (wasSetUp(profile.home, profile.name)) readChoices(profile)
    return undefined
  } catch (error) {
    return messageOf(error)
  }
}

export const choices: Check<ProfileContext> = {
  id: 'choices',
  run({ home, profile, command }) {
    const fault = choicesFault(profile)
    if (!fault) return []
    const file = choicesPath(home, profile.name)
    const repair: Repair = {
      summary: `Work out the choices in ${file} from the rows of the profile`,
      file,
      rewrite: async () => choicesText(inferChoices(profile)),
    }
    const fix = `Delete it, and they are worked out from the profile's rows. Then give each --with file again: ${command('compose', '--with', 'FILE')}`
    return fail(`setup and compose cannot run. ${fault}`, fix, profile.complete ? repair : undefined)
  },
}

export const teamFiles: Check<ProfileContext> = {
  id: 'with',
  run: ({ home, profile }) => (wasSetUp(home, profile.name) && !choicesFault(profile) ? judgeTeamFiles(profile) : []),
}
