import type { Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import type { Invocation } from '../command.ts'
import { predatesBundle } from '../health/bundle.ts'
import { Failure } from '../os/failure.ts'
import { gateOf } from '../profile/fail-closed.ts'
import { type App, DEFAULT_PROFILES, isStockProfile, listProfiles, speaksProtocol } from '../profile/locations.ts'
import { type Plan, planProfile } from '../profile/plan.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import type { ChoiceFlags } from '../profile/request.ts'
import type { RunningDsh } from '../profile/running.ts'

export const namedProfiles = ({ flags }: Invocation<'setup'>): string[] => [
  ...new Set(flags.profile ?? DEFAULT_PROFILES),
]

export const appAskedFor = (name: string, invocation: Invocation<'setup'>): App | undefined =>
  namedProfiles(invocation).includes(name) ? invocation.flags.app : undefined

const hasApp = (line: Line | undefined, app: App | undefined) => line !== '0.1' || !speaksProtocol(app)

/** A running 0.1 takes up new rows but no new bundle, so the gate would end its turns. It waits for the next run. */
const gateMustWait = (profile: Profile, running: readonly RunningDsh[]) =>
  profile.line === '0.1' && !gateOf(profile) && running.some((each) => predatesBundle(each, profile))

interface PlanOptions {
  dshEntry?: string
  /** Brings the other governed profiles up to date too. They keep their choices. */
  allGoverned?: boolean
  running?: readonly RunningDsh[]
}

export function planProfiles(
  invocation: Invocation<'setup'>,
  { dshEntry, allGoverned, running = [] }: PlanOptions = {},
): Plan[] {
  const plan = (profile: Profile, request: ChoiceFlags) =>
    planProfile(profile, request, { gated: !gateMustWait(profile, running) })
  const { home, flags } = invocation
  const names = namedProfiles(invocation)
  const named = names.map((name) => {
    const profile = readProfile(home, name, { dshEntry, app: flags.app ?? (isStockProfile(name) ? name : 'web') })
    if (hasApp(profile.line, profile.app ?? flags.app)) return plan(profile, flags)
    const fix = `Move the home to dsh 0.2: ${supremeCommand(home, 'setup', '--source', 'wheel', '--profile', name)}`
    throw new Failure(
      'profile',
      `Profile ${name} needs the ${profile.app ?? flags.app} app, which dsh 0.1 does not have.`,
      fix,
    )
  })
  const others = (allGoverned ? listProfiles(home) : [])
    .map((name) => readProfile(home, name, { dshEntry }))
    .filter(({ name, governed, line, app }) => governed && !names.includes(name) && hasApp(line, app))
  return [...named, ...others.map((profile) => plan(profile, {}))]
}
