import { needsMove } from '../../profile/move-state.ts'
import { withHomeLock } from '../../profile/transaction.ts'
import { type Dsh, findDsh } from '../../runtime/dsh.ts'
import { releaseLine } from '../../runtime/install.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import { differencesOn, differencesText, movedText } from './differences.ts'
import { Move } from './index.ts'

/** For someone who has changed their own dsh's release line and starts it before any `setup`. Returns the dsh to start. */
export function moveAtLaunch(
  home: string,
  named: string | undefined,
  profile: string,
  terminal: Terminal,
): Promise<Dsh> {
  return withHomeLock(home, terminal, async () => {
    // The lock may have been held by a `setup` that has just given the home another dsh.
    const dsh = findDsh(home, named)
    const line = releaseLine(dsh)
    if (!needsMove(home, line, [profile])) return dsh
    const differences = differencesOn(line, home)
    const move = new Move(home, dsh, { names: [profile] })
    move.prepare()
    move.finish()
    terminal.progress(`supreme: ${movedText(line, move.backupDir)}\n${differencesText(line, differences)}`)
    return dsh
  })
}
