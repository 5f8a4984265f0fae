import { messageOf } from '../values.ts'
import type { Action, Certain } from './actions.ts'
import { AnalysisState, type ShellKind, type Walkers } from './analysis-state.ts'
import { Call } from './call.ts'
import { LIMITS, LimitExceeded } from './limits.ts'
import { type Place, resolvePath } from './paths/place.ts'
import { judgeAccess } from './paths/protection.ts'
import { absolute, expandTilde } from './paths/resolve.ts'
import { judgeCall } from './programs/index.ts'
import type { GuardRule } from './rules.ts'
import { Scope } from './scope.ts'
import { runBash } from './shells/bash.ts'
import { runCmd } from './shells/cmd.ts'
import { runPowerShell } from './shells/powershell.ts'
import { type Part, type Stop, strictest } from './stop.ts'
import { secretVariableIn, UNKNOWN_FOLDER } from './words.ts'

export type { ShellKind } from './analysis-state.ts'
export { judgeCode } from './code/run-code.ts'
export { withoutGlobalOptions } from './global-options.ts'
export { isOnWindows, type Place, placeOf, resolvePath } from './paths/place.ts'
export { GUARD_RULES, type GuardRule, WEB_APP } from './rules.ts'
export { type Effect, type Part, type Stop, stopOf } from './stop.ts'
export { isUnknown, tokenSourcesIn, UNKNOWN_HOST } from './words.ts'

export interface Analysis {
  /** The strictest stop of any part. */
  stop: Stop | undefined
  parts: readonly Part[]
  /** Whether the guard could neither clear nor stop the command. */
  unclear: boolean
  /** The local script files that it runs, which the guard does not open. */
  scripts: readonly string[]
  actions: readonly Action[]
  /** Where it leaves the shell. */
  end: { cwd: string; certain: Certain; sourced: readonly string[] }
}

const WALKERS: Walkers = {
  shells: { bash: runBash, pwsh: runPowerShell, cmd: runCmd },
  program: (state, shell, words, scope, stdin) => judgeCall(Call.add(state, shell, words, scope, stdin)),
}

/** Works out what a command line would do, without running any of it. Never throws. */
export function judgeCommand(command: string, shell: ShellKind, place: Place, workdir?: string): Analysis {
  const state = new AnalysisState(WALKERS)
  const cwd = workdir ? absolute(expandTilde(workdir, place.home), place.workspace, place) : place.workspace
  const scope = new Scope(place, cwd)
  const stopWhole = (rule: GuardRule, target: string): void => {
    const whole = new Call(state, shell, [], scope)
    whole.stop(rule, target)
    state.parts.push(whole)
  }
  try {
    if (command.length > LIMITS.length) throw new LimitExceeded('length')
    const printed = state.interpret(shell, command.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'), scope)
    const secret = printed?.map(secretVariableIn).find(Boolean)
    if (secret && state.printedTokens.length === 0) stopWhole('read-credentials', secret)
    for (const judge of state.atExit) judge()
  } catch (error) {
    // The rest of the command was not judged, so it cannot pass.
    stopWhole('too-complex', messageOf(error))
  }
  const { parts, actions, certain, sourced } = state
  const end = { cwd: state.losesFolder ? UNKNOWN_FOLDER : scope.cwd, certain, sourced }
  return {
    parts,
    actions,
    end,
    scripts: [...state.scripts],
    // A look may revise the stops of the parts.
    get stop() {
      return strictest(parts)
    },
    get unclear() {
      return state.unclear && !this.stop
    },
  }
}

/** The same protection for the path given to a file tool. */
export function judgePath(
  path: string,
  access: 'read' | 'write',
  place: Place,
  cwd = place.workspace,
): Stop | undefined {
  const stop = judgeAccess(expandTilde(path, place.home), access, cwd, place)
  if (stop || access === 'write' || path.length > LIMITS.path) return stop
  return judgeAccess(resolvePath(path, place, cwd), access, cwd, place)
}
