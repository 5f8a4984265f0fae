import { supremeDir } from '../../lib/store/locations.ts'
import { printable } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { listProfiles } from '../profile/locations.ts'
import { withHomeLock } from '../profile/transaction.ts'
import { removeFrom } from '../setup/remove.ts'
import { renderFindings } from '../terminal/findings.ts'

export async function run(invocation: Invocation<'remove'>): Promise<Outcome> {
  const { home, flags, terminal } = invocation
  const hasProfiles = flags.profile || listProfiles(home).length > 0
  const findings = hasProfiles ? await withHomeLock(home, terminal, () => removeFrom(invocation)) : []
  if (findings.length === 0)
    return { exitCode: 0, text: printable(`Nothing to remove in ${home}.`), findings, json: {} }
  const closing = [
    `Your own rows are as they were. Records, grants and the launcher stay in ${supremeDir(home)}.`,
    'A dsh that is already running stays governed until it restarts.',
  ]
  return {
    exitCode: 0,
    findings,
    text: (shown) => `${renderFindings(shown, terminal)}\n\n${printable(closing.join('\n'))}`,
    json: {},
  }
}
