import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import type { Invocation } from '../command.ts'
import { allFinished } from '../os/child.ts'
import { Failure } from '../os/failure.ts'
import { uninstall } from '../profile/bundle/install.ts'
import { removeUnusedTarballs } from '../profile/bundle/pack.ts'
import { listProfiles, selectProfiles, wasSetUp } from '../profile/locations.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { runningDsh } from '../profile/running.ts'
import { atomically, Transaction } from '../profile/transaction.ts'
import type { Finding } from '../terminal/findings.ts'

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

/** Undoes `setup` in the named profiles, or in all. Needs the home's lock. */
export async function removeFrom(invocation: Invocation<'remove'>): Promise<Finding[]> {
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
  return [...removed.flat(), ...running]
}
