import { statSync } from 'node:fs'
import { supremeCommand } from '../../plugins/shared/command-line.ts'
import { addApp, addBundle } from '../bundle/add.ts'
import { installedFolder } from '../bundle/dsh-plugin.ts'
import type { Pack } from '../bundle/pack.ts'
import { keepTarball, removeUnusedTarballs } from '../bundle/tarball.ts'
import type { Invocation } from '../command.ts'
import { type Check, hasFailure } from '../output/checks.ts'
import { applyPlans } from '../profile/apply.ts'
import { DEFAULT_PROFILES } from '../profile/locations.ts'
import { type Plan, planProfile } from '../profile/plan.ts'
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

export const planProfiles = ({ flags, home }: Invocation<'setup'>, dshEntry?: string): Plan[] =>
  [...new Set(flags.profile ?? DEFAULT_PROFILES)].map((name) =>
    planProfile(readProfile(home, name, { dshEntry, app: flags.app ?? 'web' }), flags),
  )

const appChecks = (profiles: Profile[], { flags }: Invocation<'setup'>): Check[] =>
  profiles.flatMap(({ home, name, app }) => {
    const check = { id: 'app', status: 'warn', profile: name } as const
    if (app && flags.app && app !== flags.app)
      return { ...check, detail: `It has the ${app} app, so --app was not used.` }
    if (app || flags.app) return []
    const fix = `Run: ${supremeCommand(home, 'setup', '--profile', name, '--app', 'web')}`
    return { ...check, detail: 'It has neither stock app, so it idles unless one of your plugins is its app.', fix }
  })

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
        const app = plan.before.app ?? flags.app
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
      checks: [...added, ...applied, ...appChecks(profiles, invocation), ...(await restartChecks(home, profiles))],
      routes,
    }
  } finally {
    removeUnusedTarballs(home)
  }
}
