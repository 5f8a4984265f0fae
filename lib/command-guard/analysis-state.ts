import { type Action, type Certain, NOTHING_CERTAIN } from './actions.ts'
import { LIMITS, LimitExceeded } from './limits.ts'
import { child } from './paths/resolve.ts'
import type { Output, Routine, Scope, Values } from './scope.ts'
import type { Part } from './stop.ts'
import { unknown } from './words.ts'

export type ShellKind = 'bash' | 'pwsh' | 'cmd'

/** The shell walkers and the program tables. They use the state and it calls them back, so they are passed in. */
export interface Walkers {
  shells: Record<ShellKind, (state: AnalysisState, source: string, scope: Scope, stdin: Output) => Output>
  program(state: AnalysisState, shell: ShellKind, words: Values, scope: Scope, stdin: Output): Output
}

/** One walk through one command line: what it has found so far, and how much work it may still do. */
export class AnalysisState {
  readonly parts: Part[] = []
  readonly actions: Action[] = []
  certain: Certain = NOTHING_CERTAIN
  /** The patterns that stand for what a search finds, at any depth. */
  readonly searched = new Set<string>()
  /** The script files that it runs in its own shell, which may change the folder. */
  readonly sourced: string[] = []
  /** Whether it may change the folder in a way that is not followed. */
  losesFolder = false
  /** Whether it runs commands in some other folder, as `tmux send-keys` does. */
  runsElsewhere = false
  /** The local script files that it runs. */
  readonly scripts = new Set<string>()
  /** The text of the files that the command line itself has written. */
  readonly files = new Map<string, Values>()
  /** The links that it has made, and where they lead. */
  readonly links = new Map<string, string>()
  /** Where its working folders really are. */
  readonly realFolders = new Map<string, string>()
  /** The git worktrees that it has added. */
  readonly worktrees = new Set<string>()
  /** The functions and aliases that it has defined, and the names of those that are being followed now. */
  readonly routines = new Map<string, Routine>()
  readonly running = new Set<string>()
  /** What is judged last, with the variables as they are then: traps, and functions that nothing has called. */
  readonly atExit: (() => void)[] = []
  /** The bash variables that were set but never exported, and whether `set -a` exports them all. */
  readonly unexported = new Set<string>()
  exportsAll = false
  /** The tokens that are on their way to the output: the program that gave each, and how to lift its stop. */
  readonly printedTokens: { source: string; lift(): void }[] = []
  unclear = false
  readonly #walkers: Walkers
  #depth = 0
  #commands = 0
  #expansion = 0

  constructor(walkers: Walkers) {
    this.#walkers = walkers
  }

  /** Judges text in a shell's language, and returns what it prints. */
  interpret(shell: ShellKind, source: string, scope: Scope, stdin?: Values): Output {
    this.count(source)
    return this.nested(() => this.#walkers.shells[shell](this, source, scope, stdin))
  }

  /** Judges one program with its arguments, and returns what it prints. */
  run(shell: ShellKind, words: Values, scope: Scope, stdin: Output): Output {
    return this.#walkers.program(this, shell, words, scope, stdin)
  }

  /** A persistent shell keeps a function for later commands, so one that is not called here is judged at the end. */
  defineFunction(shell: ShellKind, name: string, scope: Scope, routine: Routine): void {
    let isCalled = false
    // A later command may give it other arguments.
    this.unclear = true
    this.routines.set(name, (...call) => {
      isCalled = true
      return routine(...call)
    })
    this.atExit.push(() => {
      if (!isCalled) this.perhaps(() => this.run(shell, [name, unknown('$1')], scope.fork(), undefined))
    })
  }

  /** Only bash's `&&` is followed, and none of cmd's conditions. */
  record(action: Action, shell: ShellKind): void {
    this.actions.push(action)
    if (shell === 'cmd') return
    const { ran, succeeded } = this.certain
    this.certain = {
      ran: { action, earlier: ran },
      succeeded: shell === 'bash' ? { action, earlier: succeeded } : succeeded,
    }
  }

  /** Follows a branch that may not be taken, starting from what is certain in it. */
  perhaps<Result>(branch: () => Result, certain = this.certain): Result {
    const outside = this.certain
    this.certain = certain
    const result = branch()
    this.certain = outside
    return result
  }

  nested<Result>(work: () => Result): Result {
    if (++this.#depth > LIMITS.depth) throw new LimitExceeded('depth')
    const result = work()
    this.#depth--
    return result
  }

  /** Counts one command, and its text, against the limits. */
  count(text: string): void {
    if (++this.#commands > LIMITS.commands) throw new LimitExceeded('commands')
    this.charge(text.length)
  }

  charge(characters: number): void {
    this.#expansion += characters
    if (this.#expansion > LIMITS.expansion) throw new LimitExceeded('expansion')
  }

  /** Counts values that were just produced against the limits, and returns them. */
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
