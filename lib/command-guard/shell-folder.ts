// Where a command leaves a shell that outlasts it.
import { readFileSync, statSync } from 'node:fs'
import { isFolder } from '../dsh/folders.ts'
import { hasRun, hasSucceeded, ofKind } from './actions.ts'
import { judgeCommand, type ShellKind } from './index.ts'
import { LIMITS } from './limits.ts'
import type { Place } from './paths/place.ts'
import { hasWildcard } from './paths/wildcards.ts'
import { isLiteral, UNKNOWN_FOLDER } from './words.ts'

/** Whether a script that runs in the shell itself may change its folder. One that does not exist changes nothing. */
function mayChangeFolder(script: string, cwd: string, place: Place): boolean {
  if (!isLiteral(script)) return true
  try {
    const stats = statSync(script, { throwIfNoEntry: false })
    if (!stats?.isFile()) return false
    return stats.size > LIMITS.length || judgeCommand(readFileSync(script, 'utf8'), 'bash', place, cwd).end.cwd !== cwd
  } catch {
    return true
  }
}

interface FinishedCommand {
  command: string
  shell: ShellKind
  /** Whether it is known to have ended well, so that every part after an `&&` has run. */
  succeeded: boolean
}

/** To be asked once the command has run. Where the folder cannot be known, the answer is an unknown word. */
export function folderAfter({ command, shell, succeeded }: FinishedCommand, place: Place, cwd: string): string {
  const { actions, end } = judgeCommand(command, shell, place, cwd)
  if (end.sourced.some((script) => mayChangeFolder(script, cwd, place))) return UNKNOWN_FOLDER
  const moves = ofKind(actions, 'cd')
  const last = moves.findLast(({ to }) => to === end.cwd)
  if (!last) return end.cwd
  const hasMoved =
    hasRun(last, { ...end.certain, succeeded: undefined }) || (succeeded && hasSucceeded(last, end.certain))
  if (!hasMoved || !isLiteral(end.cwd)) return UNKNOWN_FOLDER
  // A `cd` to a folder that does not exist has failed, and a later one has started from somewhere else.
  const failed = moves.filter(({ to }) => !isFolder(to))
  if (failed.length === 0) return end.cwd
  return moves.length === 1 && !hasWildcard(end.cwd) ? cwd : UNKNOWN_FOLDER
}
