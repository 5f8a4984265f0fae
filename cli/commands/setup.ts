import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { withHomeLock } from '../profile/transaction.ts'
import type { DshRequest } from '../runtime/provision/dsh.ts'
import { setUp } from '../setup/setup.ts'

export { moveAtLaunch } from '../setup/move/index.ts'

/** What the flags of `setup` ask of provisioning. */
function dshRequest({ flags, home, terminal }: Invocation<'setup'>): DshRequest {
  const { dsh: named, pinned, source, 'upstream-url': url, 'upstream-ref': ref } = flags
  if ((url || ref) && source !== 'git') {
    throw new Failure('usage', '--upstream-url and --upstream-ref describe a clone.', 'Add --source git.')
  }
  if (named && (pinned || source)) {
    const other = pinned ? '--pinned' : `--source ${source}`
    throw new Failure('usage', `--dsh and ${other} each choose a dsh.`, 'Leave one of them out.')
  }
  // The choice is remembered, so a local path must not depend on the present folder.
  const git = { url: url && existsSync(url) ? resolve(url) : url, ref }
  return { home, named, pinned, source, git, mayInstall: !flags['no-upstream-build'], progress: terminal.progress }
}

export async function run(invocation: Invocation<'setup'>): Promise<Outcome> {
  const request = dshRequest(invocation)
  return withHomeLock(invocation.home, invocation.terminal, () => setUp(request, invocation))
}
