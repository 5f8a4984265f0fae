import { supremeDir } from '../../lib/store/locations.ts'
import { printable } from '../../lib/text.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import type { Invocation, Outcome } from '../command.ts'
import { allFinished } from '../os/child.ts'
import { Failure } from '../os/failure.ts'
import { uninstall } from '../profile/bundle/install.ts'
import { removeUnusedTarballs } from '../profile/bundle/pack.ts'
import { listProfiles, selectProfiles, wasSetUp } from '../profile/locations.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { runningDsh } from '../profile/running.ts'
import { atomically, Transaction, withHomeLock } from '../profile/transaction.ts'
import { type Finding, renderFindings } from '../terminal/findings.ts'

/** Also true of one whose bundle was removed with dsh alone, which leaves our rows. */
const holdsOurs = ({ home, name, governed, manifest, layers }: Profile) =>
  governed ||
  PACKAGE_NAME in manifest.dependencies ||
  wasSetUp(home, name) ||
  layers.some(({ layer, patches }) => layer === 'supreme' && patches.length > 0)

async function runningFindings(
  profiles: Profile[],
  { home, flags, terminal }: Invocation<'remove'>,
): Promise<Finding[]> {
  const running = (await runningDsh(home)).filter(({ profile }) => profiles.some(({ name }) => name === profile))
  const question = 'dsh is running, and this aborts its turns in progress. Go on?'
  if (running.length > 0 && process.stdin.isTTY && !flags.yes && !(await terminal.confirm(question))) {
    throw new Failure('running', 'Nothing was changed.', 'Let its turns finish, then run this again with --yes.')
  }
  return running.map(({ pid, profile }) => ({
    id: 'running',
    status: 'warn',
    detail: `dsh (pid ${pid}) is running, and keeps the plugins until it restarts.`,
    fix: 'Restart it.',
    profile,
  }))
}

async function removeFrom(invocation: Invocation<'remove'>): Promise<Finding[]> {
  const { home, flags, terminal } = invocation
  const names = flags.profile ? selectProfiles(home, flags.profile) : listProfiles(home)
  const profiles = names.map((name) => readProfile(home, name)).filter(holdsOurs)
  const running = await runningFindings(profiles, invocation)
  const changes = new Map(profiles.map((profile) => [profile, new Transaction(home, profile.name)]))
  const removal = { named: flags.dsh, progress: terminal.progress }
  const removed = await atomically([...changes.values()], () =>
    allFinished([...changes].map(([profile, transaction]) => uninstall(profile, transaction, removal))),
  )
  removeUnusedTarballs(home)
  return [...removed, ...running]
}

export async function run(invocation: Invocation<'remove'>): Promise<Outcome> {
  const { home, flags, terminal } = invocation
  const hasProfiles = flags.profile || listProfiles(home).length > 0
  const checks = hasProfiles ? await withHomeLock(home, terminal, () => removeFrom(invocation)) : []
  if (checks.length === 0)
    return { exitCode: 0, text: printable(`Nothing to remove in ${home}.`), findings: [], json: {} }
  const closing = [
    `Your own rows are as they were. Records, grants and the launcher stay in ${supremeDir(home)}.`,
    'A dsh that is already running stays governed until it restarts.',
  ]
  return {
    exitCode: 0,
    findings: checks,
    text: (shown) => `${renderFindings(shown, terminal)}\n\n${printable(closing.join('\n'))}`,
    json: {},
  }
}
