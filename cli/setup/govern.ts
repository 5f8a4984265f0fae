import type { Line } from '../../lib/dsh/line.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import type { Invocation } from '../command.ts'
import type { Booted } from '../health/boot.ts'
import { judgeRestart, predatesBundle } from '../health/bundle.ts'
import { checkChange } from '../health/change.ts'
import { type Check, type ProfileSubject, runChecks } from '../health/check.ts'
import { judgeRequestUpload } from '../health/log-upload.ts'
import { defaultRoute } from '../health/route.ts'
import { Failure } from '../os/failure.ts'
import { applyPlans } from '../profile/apply.ts'
import { addApp, addBundle } from '../profile/bundle/install.ts'
import { keepTarball, type Pack, removeUnusedTarballs } from '../profile/bundle/pack.ts'
import { gateOf } from '../profile/fail-closed.ts'
import {
  type App,
  DEFAULT_PROFILES,
  isStockProfile,
  listProfiles,
  profileDir,
  speaksProtocol,
} from '../profile/locations.ts'
import { type Plan, planProfile } from '../profile/plan.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import type { ChoiceFlags } from '../profile/request.ts'
import { type RunningDsh, runningDsh } from '../profile/running.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { type Answer, type Finding, hasFailure, pass, warn } from '../terminal/findings.ts'

export const namedProfiles = ({ flags }: Invocation<'setup'>): string[] => [
  ...new Set(flags.profile ?? DEFAULT_PROFILES),
]

export const appAskedFor = (name: string, invocation: Invocation<'setup'>): App | undefined =>
  namedProfiles(invocation).includes(name) ? invocation.flags.app : undefined

const hasApp = (line: Line | undefined, app: App | undefined) => line !== '0.1' || !speaksProtocol(app)

/** A running 0.1 reloads rows but not bundles, so the gate would end its turns. The next `setup` adds it. */
const gateMustWait = (profile: Profile, running: readonly RunningDsh[]) =>
  profile.line === '0.1' && !gateOf(profile) && running.some((each) => predatesBundle(each, profile))

interface PlanOptions {
  dshEntry?: string
  /** Brings the other governed profiles up to date too. They keep their choices. */
  allGoverned?: boolean
  running?: readonly RunningDsh[]
  /** The flags, with the person's answers. */
  request?: ChoiceFlags
}

export function planProfiles(
  invocation: Invocation<'setup'>,
  { dshEntry, allGoverned, running = [], request = invocation.flags }: PlanOptions = {},
): Plan[] {
  const plan = (profile: Profile, choiceFlags: ChoiceFlags) =>
    planProfile(profile, choiceFlags, { gated: !gateMustWait(profile, running) })
  const { home, flags } = invocation
  const names = namedProfiles(invocation)
  const named = names.map((name) => {
    const profile = readProfile(home, name, { dshEntry, app: flags.app ?? (isStockProfile(name) ? name : 'web') })
    const app = profile.app ?? flags.app
    if (hasApp(profile.line, app)) return plan(profile, request)
    const fix = `Move the home to dsh 0.2: ${supremeCommand(home, 'setup', '--source', 'wheel', '--profile', name)}`
    throw new Failure('profile', `Profile ${name} needs the ${app} app, which dsh 0.1 does not have.`, fix)
  })
  const others = (allGoverned ? listProfiles(home) : [])
    .map((name) => readProfile(home, name, { dshEntry }))
    .filter(({ name, governed, line, app }) => governed && !names.includes(name) && hasApp(line, app))
  return [...named, ...others.map((profile) => plan(profile, {}))]
}

interface Governed {
  findings: Finding[]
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
  changesLine: boolean,
): Promise<Governed> {
  const { home, flags, terminal } = invocation
  const addition = {
    dsh,
    pack,
    tarball: keepTarball(home, pack),
    progress: terminal.progress,
    working: terminal.working,
  }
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
        terminal.working(`Booting profile ${before.name}`)
        const { findings, subject } = await checkChange(dsh, before)
        if (!subject) return findings
        profiles.push(subject)
        // A move must not cost a profile its model.
        const route = changesLine ? await runChecks([defaultRoute], { ...subject }) : []
        return [...findings, ...route.filter(({ status }) => status === 'fail')]
      },
    })
    if (hasFailure(applied)) return { findings: applied, profiles }
    const table = closingChecks(invocation, await runningDsh(home))
    const closing = await Promise.all(profiles.map((subject) => runChecks(table, subject)))
    return { findings: [...added, ...applied, ...closing.flat()], profiles }
  } finally {
    removeUnusedTarballs(home)
  }
}
