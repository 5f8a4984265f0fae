import { statSync } from 'node:fs'
import type { Line } from '../../lib/dsh/line.ts'
import { SESSION_LOG_ROW } from '../../lib/dsh/settings.ts'
import { supremeCommand } from '../../plugins/shared/command-line.ts'
import { addApp, addBundle } from '../bundle/add.ts'
import { installedFolder } from '../bundle/dsh-plugin.ts'
import type { Pack } from '../bundle/pack.ts'
import { keepTarball, removeUnusedTarballs } from '../bundle/tarball.ts'
import type { Invocation } from '../command.ts'
import { Failure } from '../failure.ts'
import { type Check, hasFailure } from '../output/checks.ts'
import { applyPlans } from '../profile/apply.ts'
import { valueAt } from '../profile/keys.ts'
import { disabledBy } from '../profile/layers.ts'
import {
  type App,
  DEFAULT_PROFILES,
  isStockProfile,
  listProfiles,
  profileDir,
  speaksProtocol,
} from '../profile/locations.ts'
import { type Plan, planProfile } from '../profile/plan.ts'
import { placeText } from '../profile/problem.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { runningDsh } from '../profile/running.ts'
import type { Evidence } from '../proof/evidence.ts'
import { probeProfile } from '../proof/probe.ts'
import { probeChecks } from '../proof/readings/boot.ts'
import type { Dsh } from '../upstream/dsh.ts'

export interface Governed {
  checks: Check[]
  /** The default route that each profile booted with, by profile. */
  routes: Map<string, NonNullable<Evidence['route']>>
}

export const namedProfiles = ({ flags }: Invocation<'setup'>): string[] => [
  ...new Set(flags.profile ?? DEFAULT_PROFILES),
]

export const appAskedFor = (name: string, invocation: Invocation<'setup'>): App | undefined =>
  namedProfiles(invocation).includes(name) ? invocation.flags.app : undefined

const hasApp = (line: Line | undefined, app: App | undefined) => line !== '0.1' || !speaksProtocol(app)

/** With `allGoverned`, the other governed profiles are brought up to date too, and keep their choices. */
export function planProfiles(invocation: Invocation<'setup'>, dshEntry?: string, { allGoverned = false } = {}): Plan[] {
  const { home, flags } = invocation
  const names = namedProfiles(invocation)
  const named = names.map((name) => {
    const profile = readProfile(home, name, { dshEntry, app: flags.app ?? (isStockProfile(name) ? name : 'web') })
    if (hasApp(profile.line, profile.app ?? flags.app)) return planProfile(profile, flags)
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
  return [...named, ...others.map((profile) => planProfile(profile, {}))]
}

const appChecks = (profiles: Profile[], invocation: Invocation<'setup'>): Check[] =>
  profiles.flatMap(({ home, name, app, line }) => {
    const asked = appAskedFor(name, invocation)
    const check = { id: 'app', status: 'warn', profile: name } as const
    if (app && asked && app !== asked) return { ...check, detail: `It has the ${app} app, so --app was not used.` }
    if (app && app !== name && isStockProfile(name, line)) {
      const fix = `Move ${profileDir(home, name)} out of the home, then run this again.`
      return { ...check, detail: `It has the ${app} app, not the ${name} app that its name promises.`, fix }
    }
    if ((app ?? asked) === 'sdk-minimal') {
      return { ...check, detail: 'It has no sandbox and no permission presets, so only the policy limits its shell.' }
    }
    if (app || asked) return []
    const fix = `Run: ${supremeCommand(home, 'setup', '--profile', name, '--app', 'web')}`
    return { ...check, detail: "It has none of dsh's apps, so it idles unless one of your plugins is its app.", fix }
  })

/** Says what became of dsh 0.2's upload, which our bundle turns off. */
const uploadChecks = ({ after: { name, byId } }: Plan): Check[] => {
  const row = byId.get(SESSION_LOG_ROW)
  if (!row) return []
  const check = { id: 'log-upload', status: 'pass', profile: name } as const
  if (disabledBy(row) || valueAt(row.entry.config, ['enabled']) === false) {
    const detail = `Session-log upload is off; dsh would send the log with each request. To allow it: --set ${row.id}.enabled=true`
    return [{ ...check, detail }]
  }
  return [{ ...check, detail: `Session-log upload is on, as set at ${placeText(row.origins.config ?? row.origin)}.` }]
}

/** dsh reads its bundles once, at the start. */
async function restartChecks(home: string, profiles: Profile[]): Promise<Check[]> {
  return (await runningDsh(home)).flatMap(({ pid, startedAt, profile: name }) => {
    const profile = profiles.find((each) => each.name === name)
    if (!profile || startedAt > statSync(installedFolder(profile)).mtimeMs) return []
    const detail = `dsh (pid ${pid}) started before these plugins were installed, and is not governed by them until it restarts.`
    return { id: 'running', status: 'warn', detail, fix: 'Restart it.', profile: name }
  })
}

/** Installs, composes and boots the planned profiles. Unless every one is proven, all are put back. */
export async function govern(plans: Plan[], dsh: Dsh, pack: Pack, invocation: Invocation<'setup'>): Promise<Governed> {
  const { home, flags, terminal } = invocation
  const addition = { dsh, pack, tarball: keepTarball(home, pack), progress: terminal.progress }
  const added: Check[] = []
  const routes: Governed['routes'] = new Map()
  try {
    const applied = await applyPlans(plans, {
      terminal,
      yes: flags.yes,
      async install(plan, transaction) {
        const app = plan.before.app ?? appAskedFor(plan.before.name, invocation)
        if (app) await addApp(plan.before, app, transaction, addition)
        added[plans.indexOf(plan)] = await addBundle(plan.before, transaction, addition)
      },
      async probe({ before: { name } }) {
        terminal.progress(`Booting profile ${name}`)
        const profile = readProfile(home, name, { dshEntry: dsh.entry })
        const probe = await probeProfile(dsh, profile)
        if (probe.evidence?.route) routes.set(name, probe.evidence.route)
        return probeChecks(profile, probe)
      },
    })
    if (hasFailure(applied)) return { checks: applied, routes }
    const profiles = plans.map((plan) => plan.before)
    return {
      checks: [
        ...added,
        ...applied,
        ...plans.flatMap(uploadChecks),
        ...appChecks(profiles, invocation),
        ...(await restartChecks(home, profiles)),
      ],
      routes,
    }
  } finally {
    removeUnusedTarballs(home)
  }
}
