import { commandLine, supremeCommand } from '../../lib/operator/command-line.ts'
import { capsText } from '../../lib/spend/grants.ts'
import { printable } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import type { Invocation, Outcome } from '../command.ts'
import { changeAreas } from '../health/change-areas.ts'
import { stoppedText } from '../health/next-turn.ts'
import { type App, speaksProtocol } from '../profile/locations.ts'
import type { Plan } from '../profile/plan.ts'
import type { Profile } from '../profile/read.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { installAt, isOurs, programOf, releaseLine } from '../runtime/install.ts'
import type { Provisioned } from '../runtime/provision/dsh.ts'
import type { DshSource, Remembered } from '../runtime/remembered.ts'
import { type Finding, hasFailure, renderAreas } from '../terminal/findings.ts'
import { wrap } from '../terminal/wrap.ts'
import type { Grant } from './first-grant.ts'
import { appAskedFor } from './govern.ts'
import { dshLauncherPath } from './launcher.ts'
import { movedText } from './move/differences.ts'

const ORIGINS: Record<DshSource, string> = {
  named: 'your own',
  path: 'your own, found on PATH',
  pinned: 'the pin',
  git: 'as its clone names it',
}

export function toolFindings(
  { dsh, pnpm }: Provisioned,
  earlier: Remembered | undefined,
  { isFresh = false },
): Finding[] {
  const findings: Finding[] = [
    { id: 'node', status: 'pass', detail: `${dsh.nodeVersion} at ${dsh.node}` },
    { id: 'pnpm', status: 'pass', detail: `${pnpm.version} at ${pnpm.path}` },
    { id: 'dsh', status: 'pass', detail: `${dsh.version}, ${ORIGINS[dsh.source]}, at ${dsh.location}` },
  ]
  if (earlier && !isOurs(earlier) && !installAt(earlier.location, earlier.source)) {
    findings.push({ id: 'dsh-gone', status: 'warn', detail: `The dsh used last time, ${earlier.location}, is gone.` })
  }
  if (isFresh && isOurs(dsh) && releaseLine(dsh) === '0.1') {
    const detail = 'This is the older release line, since dsh 0.2 has been unpacked and run only on Linux.'
    findings.push({ id: 'dsh-line', status: 'warn', detail, fix: 'To try 0.2 here, run setup with --source wheel.' })
  }
  if (dsh.source !== 'named' && process.env.DSH_UPSTREAM_ROOT) {
    const detail = 'DSH_UPSTREAM_ROOT is set, so other commands will use the dsh that it names and not this one.'
    findings.push({ id: 'dsh-variable', status: 'warn', detail, fix: 'Unset DSH_UPSTREAM_ROOT.' })
  }
  return findings
}

export function moveFindings(dsh: Dsh, backupDir: string | undefined, differences: string[] | undefined): Finding[] {
  if (!backupDir && !differences) return []
  return [
    { id: 'move', status: 'pass', detail: movedText(releaseLine(dsh), backupDir) },
    ...(differences ?? []).map((detail): Finding => ({ id: 'difference', status: 'warn', detail })),
  ]
}

/** The user's own dsh is never swapped unasked, so when it fails the pin is only offered. */
export const offeringPin = (fix: string, dsh: Dsh, home: string): string =>
  isOurs(dsh)
    ? fix
    : `${fix}\nIf your dsh is the cause, use the pinned one: ${supremeCommand(home, 'setup', '--pinned')}`

const inProfileOrder = (findings: Finding[], plans: Plan[]) => {
  const position = ({ profile }: Finding) => plans.findIndex(({ before }) => before.name === profile)
  return findings.toSorted((a, b) => position(a) - position(b))
}

function areasOf(findings: readonly Finding[], dsh: Dsh, profiles: string) {
  const isOfTools = ({ id }: Finding) => /^(?:node|pnpm|dsh)\b/.test(id)
  const summary = `${dsh.version}, ${ORIGINS[dsh.source]}, on Node ${dsh.nodeVersion}.`
  const others = findings.filter((finding) => !isOfTools(finding))
  return [{ title: 'dsh', summary, findings: findings.filter(isOfTools) }, ...changeAreas(others, profiles)]
}

/** Such as `web, headless: standard, updated. Session-log upload is off.` */
function profilesText(findings: readonly Finding[], plans: readonly Plan[]): string {
  const namesByState = new Map<string, string[]>()
  for (const { before, composition } of plans) {
    const bundle = findings.find(({ id, profile }) => id === 'bundle' && profile === before.name)
    const change = bundle?.detail.match(/, (?:installed|updated)/)?.[0] ?? ''
    getOrSet(namesByState, composition + change, () => []).push(before.name)
  }
  const states = [...namesByState].map(([state, names]) => `${names.join(', ')}: ${state}.`)
  const uploads = findings.flatMap(({ id, detail }) => (id === 'log-upload' ? detail.replace(/;.*/, '.') : []))
  return [...states, ...new Set(uploads)].join(' ')
}

const dshFields = (dsh: Dsh) => ({ version: dsh.version, node: dsh.node, entry: programOf(dsh), source: dsh.source })

export function notReady(found: Finding[], dsh: Dsh, { home, terminal }: Invocation<'setup'>): Outcome {
  const findings = found.map((check) =>
    check.id === 'boot' && check.fix ? { ...check, fix: offeringPin(check.fix, dsh, home) } : check,
  )
  const verdict = `${terminal.paint('red', 'Setup failed.')} Every profile is as it was.`
  const text = (shown: Finding[]) => `${renderAreas(areasOf(shown, dsh, 'As they were.'), terminal)}\n\n${verdict}`
  return { exitCode: 1, findings, text, json: { dsh: dshFields(dsh) } }
}

function startCommand({ home, name }: Profile, app: App | undefined): string {
  // A script or an editor starts these, and is given one path.
  if (speaksProtocol(app)) return commandLine([dshLauncherPath(home), '--profile', name])
  if (name === 'web') return supremeCommand(home, 'dsh', 'web')
  return supremeCommand(home, 'dsh', '--profile', name, ...(app === 'headless' ? ['your task'] : []))
}

interface Ready {
  findings: Finding[]
  dsh: Dsh
  plans: Plan[]
  launcher: string
  granted: Grant[]
}

/** The change is kept. A fault that it did not make, such as a damaged session, would outlast a rollback. */
export function ready({ dsh, plans, launcher, granted, ...found }: Ready, invocation: Invocation<'setup'>): Outcome {
  const { home, terminal } = invocation
  const findings = inProfileOrder(found.findings, plans)
  const profiles = plans.map(({ before, composition }) => ({
    name: before.name,
    composition,
    start: startCommand(before, before.app ?? appAskedFor(before.name, invocation)),
  }))
  const isReady = !hasFailure(findings)
  const stopped = stoppedText(findings)
  const starting = [
    'To start dsh (one that is running now is not governed until it restarts):',
    ...profiles.map(({ start }) => `  ${start}`),
  ]
  const closing = [
    ...granted.flatMap((grant) => [
      `Granted ${grant.route}, capped at ${capsText(grant)}. To undo:`,
      `  ${supremeCommand(home, 'allow', 'revoke', grant.route)}`,
    ]),
    ...(isReady ? starting : [`For the safe repairs, run: ${supremeCommand(home, 'doctor', '--fix')}`]),
    ...(stopped ? [`${stopped} See the fix above.`] : []),
  ]
  const verdict = isReady
    ? terminal.paint(stopped ? 'yellow' : 'green', 'SUPREME READY')
    : `${terminal.paint('red', 'Not ready.')} The plugins are installed, and stay.`
  const text = (shown: Finding[]) =>
    [
      renderAreas(areasOf(shown, dsh, profilesText(shown, plans)), terminal),
      '',
      wrap(printable(closing.join('\n')), terminal.width),
      verdict,
    ].join('\n')
  return { exitCode: isReady ? 0 : 1, findings, text, json: { dsh: dshFields(dsh), profiles, launcher, granted } }
}
