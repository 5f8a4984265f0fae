import { Call } from './call.ts'
import { LIMITS, LimitExceeded } from './limits.ts'
import { child } from './paths/resolve.ts'
import { judgeProgram } from './programs/index.ts'
import type { Output, Routine, Scope, Values } from './scope.ts'
import { runBash } from './shells/bash.ts'
import { runCmd } from './shells/cmd.ts'
import { runPowerShell } from './shells/powershell.ts'

export type Shell = 'bash' | 'pwsh' | 'cmd'

type FrontEnd = (state: AnalysisState, source: string, scope: Scope, stdin: Output) => Output

const FRONT_ENDS: Record<Shell, FrontEnd> = { bash: runBash, pwsh: runPowerShell, cmd: runCmd }

/** One walk through one command line: what it has found so far, and how much work it may still do. */
export class AnalysisState {
  readonly calls: Call[] = []
  readonly scripts = new Set<string>()
  /** The text of the files that the command line itself has written. */
  readonly files = new Map<string, Values>()
  /** The links that it has made, and where they lead. */
  readonly links = new Map<string, string>()
  /** The git worktrees that it has added. */
  readonly worktrees = new Set<string>()
  readonly routines = new Map<string, Routine>()
  /** What runs when the shell exits, with the variables as they are then. */
  readonly traps: (() => void)[] = []
  /** The bash variables that were set but never exported, and whether `set -a` exports them all. */
  readonly unexported = new Set<string>()
  exportsAll = false
  unclear = false
  readonly #running = new Set<string>()
  #depth = 0
  #commands = 0
  #expansion = 0

  interpret(shell: Shell, source: string, scope: Scope, stdin?: Values): Output {
    this.count(source)
    return this.nested(() => FRONT_ENDS[shell](this, source, scope, stdin))
  }

  /** Adds a part to the findings. */
  call(shell: Shell, words: Values, scope: Scope, stdin?: Values): Call {
    this.count(scope.cwd)
    const call = new Call(this, shell, words, scope, stdin)
    this.calls.push(call)
    return call
  }

  /** Judges a call, and returns what it prints. */
  execute(call: Call): Output {
    const name = call.shell === 'bash' ? call.word : call.word.toLowerCase()
    const routine = this.routines.get(name)
    if (!routine || this.#running.has(name)) return this.nested(() => judgeProgram(call))
    call.wrapper = true
    this.#running.add(name)
    const output = this.nested(() => routine(call.args, call.scope, call.stdin))
    this.#running.delete(name)
    return output
  }

  isRunning(routine: string): boolean {
    return this.#running.has(routine)
  }

  nested<Result>(work: () => Result): Result {
    if (++this.#depth > LIMITS.depth) throw new LimitExceeded('depth')
    const result = work()
    this.#depth--
    return result
  }

  /** Charges one step of work on a text. */
  count(text: string): void {
    if (++this.#commands > LIMITS.commands) throw new LimitExceeded('commands')
    this.charge(text.length)
  }

  charge(characters: number): void {
    this.#expansion += characters
    if (this.#expansion > LIMITS.expansion) throw new LimitExceeded('expansion')
  }

  /** Charges values that were just produced. */
  spend(values: Values): Values {
    for (const value of values) this.charge(value.length + 8)
    return values
  }

  /** Each of the names in each of the folders. */
  below(folders: Values, names: Values): Values {
    const prefixes = folders.map((folder) => child(folder, ''))
    return this.product(prefixes, names)
  }

  /** Every way to put one of `tails` after one of `heads`. */
  product(heads: Values, tails: Values): Values {
    if (heads.length === 1 && tails.length === 1) {
      this.charge(tails[0]?.length ?? 0)
      return [`${heads[0]}${tails[0]}`]
    }
    return heads.flatMap((head) => this.spend(tails.map((tail) => head + tail)))
  }
}
