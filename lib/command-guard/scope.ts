import type { Place } from './paths/place.ts'
import type { Remote } from './paths/protection.ts'
import { child, lastName } from './paths/resolve.ts'
import { someName, unknown } from './words.ts'

/** Words, lines, or the items or possible values of a variable. */
export type Values = readonly string[]

/** What a command prints, where that is known. */
export type Output = Values | undefined

const UNKNOWN_OUTPUT = [unknown('(output)')]

/** What several commands print together: unknown only if all of it is. */
export function joined(outputs: readonly Output[]): Output {
  if (outputs.length === 1) return outputs[0]
  const known = outputs.some((output) => output?.length)
  if (!known) return outputs.includes(undefined) ? undefined : []
  const all: string[] = []
  for (const output of outputs) for (const value of output ?? UNKNOWN_OUTPUT) all.push(value)
  return all
}

/** A function or alias that the command defines. */
export type Routine = (args: Values, scope: Scope, stdin: Output) => Output

/** The variables that every shell starts with, by their Windows or POSIX name in upper case. */
const EVERYWHERE: Record<string, (place: Place) => string> = {
  HOME: (place) => place.home,
  USERPROFILE: (place) => place.home,
  HOMEPATH: (place) => place.home.replace(/^[A-Z]:/, ''),
  HOMEDRIVE: () => 'C:',
  USER: (place) => lastName(place.home),
  USERNAME: (place) => lastName(place.home),
  DSH_HOME: (place) => place.dshHome,
  // It ends in a slash on macOS, and scripts rely on that.
  TMPDIR: (place) => child(place.temp, ''),
  SHELL: () => '/bin/bash',
  BASH: () => '/bin/bash',
  RANDOM: () => someName('random'),
}

const ON_WINDOWS: typeof EVERYWHERE = {
  ...EVERYWHERE,
  TEMP: (place) => place.temp,
  TMP: (place) => place.temp,
  APPDATA: (place) => child(place.home, 'AppData/Roaming'),
  LOCALAPPDATA: (place) => child(place.home, 'AppData/Local'),
  ONEDRIVE: (place) => child(place.home, 'OneDrive'),
  SYSTEMDRIVE: () => 'C:',
  SYSTEMROOT: () => 'C:/Windows',
  WINDIR: () => 'C:/Windows',
  COMSPEC: () => 'cmd.exe',
  PROGRAMFILES: () => 'C:/Program Files',
  'PROGRAMFILES(X86)': () => 'C:/Program Files (x86)',
  PROGRAMDATA: () => 'C:/ProgramData',
  PUBLIC: () => 'C:/Users/Public',
}

function inherited(name: string, place: Place): string | undefined {
  const variables = place.windows ? ON_WINDOWS : EVERYWHERE
  return Object.hasOwn(variables, name) ? variables[name]?.(place) : undefined
}

/** A variable that grows in branch after branch would double its possible values each time. */
const MAX_ALTERNATIVES = 32

/** The state of a shell at one point of a command: its folder, variables and functions. */
export class Scope {
  readonly place: Place
  cwd: string
  /** Where `cd -` and `popd` return to, latest last. */
  visited: Values
  positional: Values | undefined
  /** What bash's `$_` holds. */
  lastWord: string | undefined
  remote: Remote | undefined
  readonly #parent: Scope | undefined
  #variables: Map<string, Values> | undefined

  constructor(place: Place, cwd: string, parent?: Scope) {
    this.place = place
    this.cwd = cwd
    this.visited = parent?.visited ?? []
    this.positional = parent?.positional
    this.lastWord = parent?.lastWord
    this.remote = parent?.remote
    this.#parent = parent
  }

  /** A copy whose changes stay in it, as in a subshell. */
  fork(cwd = this.cwd): Scope {
    return new Scope(this.place, cwd, this)
  }

  get(name: string): Values | undefined {
    const own = this.#variables?.get(name)
    if (own || this.#parent) return own ?? this.#parent?.get(name)
    const value = inherited(name, this.place)
    return value === undefined ? undefined : [value]
  }

  set(name: string, values: Values): void {
    this.#variables ??= new Map()
    this.#variables.set(name, values)
  }

  moveTo(cwd: string): void {
    this.visited = [...this.visited.slice(-15), this.cwd]
    this.cwd = cwd
  }

  /** Goes on after one of several forks has run: a variable may now hold its value from any of them. */
  join(forks: readonly Scope[]): void {
    const changed = new Set(forks.flatMap((fork) => [...(fork.#variables?.keys() ?? [])]))
    for (const name of changed) {
      const values = [...new Set(forks.flatMap((fork) => fork.get(name) ?? []))]
      this.set(name, values.length > MAX_ALTERNATIVES ? [unknown(`$${name.replace('$', '')}`)] : values)
    }
    const moved = forks.find((fork) => fork.cwd !== this.cwd)
    if (moved) this.moveTo(moved.cwd)
  }
}
