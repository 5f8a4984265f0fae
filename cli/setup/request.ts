import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Invocation } from '../command.ts'
import { Failure } from '../os/failure.ts'
import type { DshRequest } from '../runtime/provision/dsh.ts'

/** What the flags of `setup` ask of provisioning. */
export function dshRequest({ flags, home, terminal }: Invocation<'setup'>): DshRequest {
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
