import { SESSION_LOG_ROW } from '../../lib/dsh/settings.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import type { Invocation } from '../command.ts'
import { probeChecks } from '../health/boot.ts'
import type { Evidence } from '../probe/evidence.ts'
import { probeProfile } from '../probe/probe.ts'
import { applyPlans } from '../profile/apply.ts'
import { addApp, addBundle } from '../profile/bundle/install.ts'
import { keepTarball, type Pack, removeUnusedTarballs } from '../profile/bundle/pack.ts'
import { gateOf } from '../profile/fail-closed.ts'
import { valueAt } from '../profile/keys.ts'
import { disabledBy } from '../profile/layers.ts'
import { isStockProfile, profileDir } from '../profile/locations.ts'
import type { Plan } from '../profile/plan.ts'
import { fileLineText } from '../profile/problem.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { runningDsh } from '../profile/running.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { type Finding, hasFailure } from '../terminal/findings.ts'
import { unservedCheck } from './first-grant.ts'
import { appAskedFor, predatesBundle } from './plans.ts'

export interface Governed {
  checks: Finding[]
  /** The default route that each profile booted with, by profile. */
  routes: Map<string, NonNullable<Evidence['route']>>
}

const appFindings = (profiles: Profile[], invocation: Invocation<'setup'>): Finding[] =>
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
const uploadFindings = ({ after: { name, byId } }: Plan): Finding[] => {
  const row = byId.get(SESSION_LOG_ROW)
  if (!row) return []
  const check = { id: 'log-upload', status: 'pass', profile: name } as const
  if (disabledBy(row) || valueAt(row.entry.config, ['enabled']) === false) {
    const detail = `Session-log upload is off; dsh would send the log with each request. To allow it: --set ${row.id}.enabled=true`
    return [{ ...check, detail }]
  }
  return [
    { ...check, detail: `Session-log upload is on, as set at ${fileLineText(row.origins.config ?? row.origin)}.` },
  ]
}

/** Unless it has reloaded them, dsh has the bundles that it read at the start. */
async function restartFindings(home: string, plans: Plan[]): Promise<Finding[]> {
  return (await runningDsh(home)).flatMap((running) => {
    const { after } = plans.find(({ before }) => predatesBundle(running, before)) ?? {}
    if (!after) return []
    const detail = `dsh (pid ${running.pid}) started before these plugins were installed, and is not governed by them until it restarts.`
    const fix = gateOf(after)
      ? 'Restart it.'
      : 'Restart it, then run setup again, which adds the row that keeps agents from running without the bundle.'
    return { id: 'running', status: 'warn', detail, fix, profile: after.name }
  })
}

/** Installs, composes and boots the planned profiles. Unless every one is proven, all are put back. */
export async function govern(
  plans: Plan[],
  dsh: Dsh,
  pack: Pack,
  invocation: Invocation<'setup'>,
  { changesLine = false },
): Promise<Governed> {
  const { home, flags, terminal } = invocation
  const addition = { dsh, pack, tarball: keepTarball(home, pack), progress: terminal.progress }
  const added: Finding[] = []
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
        const checks = probeChecks(profile, probe)
        const route = probe.evidence?.route
        if (route) routes.set(name, route)
        // A move must not cost a profile its model.
        if (changesLine && route && !route.served)
          checks.push({ ...unservedCheck(home, name, route.name), status: 'fail' })
        return checks
      },
    })
    if (hasFailure(applied)) return { checks: applied, routes }
    const profiles = plans.map((plan) => plan.before)
    return {
      checks: [
        ...added,
        ...applied,
        ...plans.flatMap(uploadFindings),
        ...appFindings(profiles, invocation),
        ...(await restartFindings(home, plans)),
      ],
      routes,
    }
  } finally {
    removeUnusedTarballs(home)
  }
}
