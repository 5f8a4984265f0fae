import { supremeCommand } from '../../lib/operator/command-line.ts'
import type { Invocation } from '../command.ts'
import { judgeRestart } from '../health/bundle.ts'
import { checkChange, defaultRoute } from '../health/change.ts'
import type { Check, ProfileSubject } from '../health/check.ts'
import { runChecks } from '../health/check.ts'
import { judgeRequestUpload } from '../health/log-upload.ts'
import type { Booted } from '../health/plugins.ts'
import { judgeRoute } from '../health/route.ts'
import { applyPlans } from '../profile/apply.ts'
import { addApp, addBundle } from '../profile/bundle/install.ts'
import { keepTarball, type Pack, removeUnusedTarballs } from '../profile/bundle/pack.ts'
import type { App } from '../profile/locations.ts'
import { isStockProfile, profileDir } from '../profile/locations.ts'
import type { Plan } from '../profile/plan.ts'
import type { Profile } from '../profile/read.ts'
import type { RunningDsh } from '../profile/running.ts'
import { runningDsh } from '../profile/running.ts'
import type { Dsh } from '../runtime/dsh.ts'
import type { Answer } from '../terminal/findings.ts'
import { type Finding, hasFailure, pass, warn } from '../terminal/findings.ts'
import { appAskedFor } from './plans.ts'

export interface Governed {
  checks: Finding[]
  /** The profiles that booted. */
  profiles: Booted[]
}

function judgeApp({ home, name, app, line }: Profile, asked: App | undefined): Answer | [] {
  if (app && asked && app !== asked) return warn(`It has the ${app} app, so --app was not used.`)
  if (app && app !== name && isStockProfile(name, line)) {
    const fix = `Move ${profileDir(home, name)} out of the home, then run this again.`
    return warn(`It has the ${app} app, not the ${name} app that its name promises.`, fix)
  }
  if ((app ?? asked) === 'sdk-minimal') {
    return warn('It has no sandbox and no permission presets, so only the policy limits its shell.')
  }
  if (app || asked) return []
  const fix = `Run: ${supremeCommand(home, 'setup', '--profile', name, '--app', 'web')}`
  return warn("It has none of dsh's apps, so it idles unless one of your plugins is its app.", fix)
}

/** What to tell of a profile once the change to it is kept. */
const closingChecks = (invocation: Invocation<'setup'>, running: RunningDsh[]): Check<ProfileSubject>[] => [
  // Our bundle turns the upload off, so one that is on was chosen.
  { id: 'log-upload', run: (subject) => judgeRequestUpload(subject).map(({ detail }) => pass(detail)) },
  { id: 'app', run: ({ profile }) => judgeApp(profile, appAskedFor(profile.name, invocation)) },
  { id: 'running', run: ({ profile }) => judgeRestart(profile, running) },
]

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
  const profiles: Booted[] = []
  try {
    const applied = await applyPlans(plans, {
      terminal,
      yes: flags.yes,
      async install(plan, transaction) {
        const app = plan.before.app ?? appAskedFor(plan.before.name, invocation)
        if (app) await addApp(plan.before, app, transaction, addition)
        added[plans.indexOf(plan)] = await addBundle(plan.before, transaction, addition)
      },
      async probe({ before }) {
        terminal.progress(`Booting profile ${before.name}`)
        const { findings, subject } = await checkChange(dsh, before)
        if (!subject) return findings
        profiles.push(subject)
        // A move must not cost a profile its model.
        const route = changesLine ? await runChecks([{ ...defaultRoute, run: judgeRoute }], subject) : []
        return [...findings, ...route.filter(({ status }) => status === 'fail')]
      },
    })
    if (hasFailure(applied)) return { checks: applied, profiles }
    const table = closingChecks(invocation, await runningDsh(home))
    const closing = await Promise.all(profiles.map((subject) => runChecks(table, subject)))
    return { checks: [...added, ...applied, ...closing.flat()], profiles }
  } finally {
    removeUnusedTarballs(home)
  }
}
