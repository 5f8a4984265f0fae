import { supremeCommand } from '../../lib/operator/command-line.ts'
import { printable } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import type { Booted } from '../health/boot.ts'
import { checkChange } from '../health/change.ts'
import { changeAreas } from '../health/change-areas.ts'
import { homeSubject, runChecks } from '../health/check.ts'
import { secretHider } from '../health/hide-secrets.ts'
import { interrupted } from '../health/interrupted.ts'
import { checkNextTurn, stoppedText } from '../health/next-turn.ts'
import { reviewed } from '../health/review.ts'
import { Failure } from '../os/failure.ts'
import { applyPlans } from '../profile/apply.ts'
import { readChoices } from '../profile/choices.ts'
import { compositionOf, listCompositions } from '../profile/compositions.ts'
import { profilesToProve, selectProfiles } from '../profile/locations.ts'
import { type Plan, planProfile } from '../profile/plan.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { problemFinding } from '../profile/problem.ts'
import { readProfile } from '../profile/read.ts'
import type { ChoiceFlags } from '../profile/request.ts'
import { judgeTeamFiles } from '../profile/team-files.ts'
import { teamOverrides } from '../profile/team-overrides.ts'
import { withHomeLock } from '../profile/transaction.ts'
import { findDsh } from '../runtime/dsh.ts'
import { findInstall } from '../runtime/install.ts'
import { type Finding, hasFailure, isFault, renderAreas, renderFindings } from '../terminal/findings.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { wrap } from '../terminal/wrap.ts'
import { effectiveRows, renderSettings } from './effective.ts'
import { driftFindings, dryRunFindings, summarise } from './preview.ts'

type Compose = Invocation<'compose'>

async function outcome({ home, terminal }: Compose, text: string, found: Finding[], json: object): Promise<Outcome> {
  const findings = [...(await runChecks([interrupted], homeSubject(home))), ...found]
  return {
    exitCode: hasFailure(findings) ? 1 : 0,
    findings,
    text: (shown) => [text, renderFindings(shown, terminal)].filter(Boolean).join('\n\n'),
    json,
  }
}

function readProfiles({ home, flags }: Compose, dshEntry = findInstall(home, flags.dsh)?.entry) {
  const names = (flags.check ? profilesToProve : selectProfiles)(home, flags.profile)
  return names.map((name) => readProfile(home, name, { dshEntry }))
}

export function list(invocation: Compose): Promise<Outcome> {
  const compositions = listCompositions()
  const rows = compositions.map(({ name, summary }) => [name, summary])
  return outcome(invocation, renderTable(['Name', 'What it runs'], rows, invocation.terminal), [], { compositions })
}

export function show(invocation: Compose): Promise<Outcome> {
  const read = readProfiles(invocation)
  const hide = secretHider(invocation.home)
  const profiles = read.map((profile) => {
    const choices = readChoices(profile)
    const composition = choices.written.length > 0 ? choices.composition : (compositionOf(profile) ?? null)
    return { name: profile.name, governed: profile.governed, composition, rows: effectiveRows(profile, choices, hide) }
  })
  const findings = read.flatMap((profile) => {
    const problems = [...profile.problems, ...pluginSettings(profile).flatMap((plugin) => plugin.problems)]
    const found = [
      ...problems.map((problem) => problemFinding(problem)),
      ...judgeTeamFiles(profile).map((answer) => ({ id: 'with', ...answer })),
      ...teamOverrides(profile, readChoices(profile)),
    ]
    return found.map((finding) => ({ ...finding, profile: profile.name }))
  })
  return outcome(invocation, renderSettings(profiles, invocation.terminal), findings, { profiles })
}

export function preview(invocation: Compose, choiceFlags: ChoiceFlags): Promise<Outcome> {
  const { check, strict } = invocation.flags
  const plans = readProfiles(invocation).map((profile) => planProfile(profile, { ...choiceFlags, takesChanges: true }))
  const profiles = summarise(invocation.home, plans)
  const diffs = printable(profiles.flatMap(({ diff }) => diff || []).join('\n'))
  const findings = plans.flatMap((plan) => (check ? driftFindings(plan, strict) : dryRunFindings(plan)))
  return outcome(invocation, diffs, findings, { profiles })
}

function changeText(findings: readonly Finding[], rolledBack: boolean, terminal: Terminal): string {
  const states = findings.flatMap((each) =>
    each.id === 'composition' && !isFault(each) ? `${each.profile}: ${each.detail}` : [],
  )
  const report = renderAreas(changeAreas(findings, states.join('\n')), terminal)
  const stopped = !rolledBack && stoppedText(findings)
  return stopped ? `${report}\n\n${wrap(printable(`The change is kept. ${stopped}`), terminal.width)}` : report
}

export async function apply(invocation: Compose, choiceFlags: ChoiceFlags): Promise<Outcome> {
  const { home, flags, terminal } = invocation
  // Before the lock, which would leave a folder in a home that is not ours to change.
  const [ungoverned] = readProfiles(invocation).filter(({ governed, manifest }) => !governed && !manifest.problem)
  if (ungoverned) {
    const fix = `Run: ${supremeCommand(home, 'setup', '--profile', ungoverned.name)}`
    throw new Failure('profile', `Profile ${ungoverned.name} does not have our bundle.`, fix)
  }
  const dsh = findDsh(home, flags.dsh)
  return withHomeLock(home, terminal, async () => {
    const profiles = readProfiles(invocation, dsh.entry)
    const request = await reviewed(profiles, { ...choiceFlags, yes: flags.yes }, terminal)
    const plans = profiles.map((profile) => planProfile(profile, request))
    const booted: Booted[] = []
    const probe = async ({ before }: Plan) => {
      const { findings, subject } = await checkChange(dsh, before)
      if (subject) booted.push(subject)
      return findings
    }
    const applied = await applyPlans(plans, { terminal, yes: flags.yes, probe })
    const rolledBack = hasFailure(applied)
    // What keeps the next turn from running is said, but is no reason to undo the change.
    const findings = [...applied, ...(rolledBack ? [] : await checkNextTurn(booted))]
    const json = { rolledBack, profiles: summarise(home, plans) }
    return {
      ...(await outcome(invocation, '', findings, json)),
      text: (shown) => changeText(shown, rolledBack, terminal),
    }
  })
}
