import { namesWebApp } from '../dsh/web-app.ts'
import type { Localized } from '../stop-message.ts'
import { getOrSet } from '../values.ts'
import type { Step, Touch } from './actions.ts'
import type { AnalysisState, ShellKind } from './analysis-state.ts'
import { isOption, Options } from './options.ts'
import { keyOf, type Place } from './paths/place.ts'
import { policyFoundBy } from './paths/policies.ts'
import { type Access, changes, isMerelyOutside, isReading, judgeAccess, judgeRemoteAccess } from './paths/protection.ts'
import { absolute, lastName, POSIX, physicalWord } from './paths/resolve.ts'
import { emptiedFolder, isWithin } from './paths/wildcards.ts'
import { holdsSecrets, isInWorktree, isSink } from './paths/zones.ts'
import { type GuardRule, WEB_APP, type Wording } from './rules.ts'
import type { Output, Scope, Values } from './scope.ts'
import { type Effect, type Part, type Stop, stopOf } from './stop.ts'
import { hostOf, isUnknown, SECRETS, SEPARATOR, shown, urlsIn } from './words.ts'

// biome-ignore lint/suspicious/noConfusingVoidType: most table entries have nothing to return
export type MaybeOutput = Output | void

/** Says what one program does, through the call's methods, and returns what it prints if that is known. */
export type Program = (call: Call) => MaybeOutput

/** Programs by name; one key may list several names. */
export type Programs = Record<string, Program>

const EFFECTS: Partial<Record<Access, Effect['access']>> = { read: 'read', send: 'read', delete: 'delete' }

function accessOf(touch: Touch): Access {
  if (touch === 'edit') return 'write'
  return touch === 'move' ? 'delete' : touch
}

function programName(word: string): string {
  if (/^[a-z][a-z\d-]*$/.test(word) || (isUnknown(word) && !/[\\/]/.test(word))) return word
  return (lastName(word) || word).toLowerCase().replace(/\.(?:exe|cmd|bat|com|ps1)$/, '')
}

/** One program with its arguments, from any shell. The program tables see nothing else. */
export class Call implements Part {
  readonly state: AnalysisState
  readonly shell: ShellKind
  readonly scope: Scope
  readonly cwd: string
  /** The first word as it was written, and the program that it names. */
  readonly word: string
  readonly program: string
  readonly args: Values
  stdin: Output
  readonly stops: Stop[] = []
  readonly hosts: string[] = []
  /** Several checks ask for the same paths once the line is judged, and each costs calls to the file system. */
  #resolved: Map<string, string> | undefined
  #paths: string[] | undefined
  #effects: Effect[] | undefined
  #text: string | undefined
  wrapper = false
  readonly #touched: [Access, string][] = []

  constructor(state: AnalysisState, shell: ShellKind, words: Values, scope: Scope, stdin?: Values) {
    this.state = state
    this.shell = shell
    this.scope = scope
    this.cwd = scope.cwd
    this.word = words[0] ?? ''
    this.program = programName(this.word)
    this.args = words.slice(1)
    this.stdin = stdin
  }

  /** Makes a call, and adds it to the parts of the command line. */
  static add(state: AnalysisState, shell: ShellKind, words: Values, scope: Scope, stdin?: Values): Call {
    state.count(scope.cwd)
    const call = new Call(state, shell, words, scope, stdin)
    state.parts.push(call)
    return call
  }

  get place(): Place {
    return this.scope.place
  }

  get text(): string {
    this.#text ??= shown([this.program, ...this.args].join(' '))
    return this.#text
  }

  get paths(): string[] {
    this.#paths ??= [...new Set([...this.#operandPaths(), ...this.effects.map(({ path }) => path)])]
    return this.#paths
  }

  get effects(): Effect[] {
    if (this.scope.remote) return []
    this.#effects ??= this.#touched
      .filter(([, word]) => word !== '' && word !== '-' && !isSink(word))
      .map(([access, word]) => ({ access: EFFECTS[access] ?? 'write', path: emptiedFolder(this.#physical(word)) }))
    return this.#effects
  }

  #operandPaths(): string[] {
    return this.args
      .flatMap((word) => word.split(SEPARATOR))
      .map((word) => (isOption(word) ? (/=(.*)/.exec(word)?.[1] ?? '') : word))
      .filter((word) => /^[^\n]{1,1024}$/.test(word) && !word.includes('://'))
      .map((word) => this.#physical(word))
  }

  #physical(word: string): string {
    this.#resolved ??= new Map()
    return getOrSet(this.#resolved, word, () => shown(physicalWord(word, this.cwd, this.place, this.state.realFolders)))
  }

  /** Reads options wherever they stand. `valued` lists those that take a value. */
  options(valued = '', args = this.args): Options {
    return new Options(args, valued, 'at-dashes')
  }

  /** Reads options up to the first operand, as `sudo` does: the rest belongs to the program that it runs. */
  leadingOptions(valued = '', args = this.args): Options {
    return new Options(args, valued, 'at-operand')
  }

  /** Where a word points as written, links not followed. */
  resolve(word: string): string {
    return absolute(word, this.cwd, this.place)
  }

  /** The same, in the form that the tests in `zones.ts` take. */
  key(word: string): string {
    return keyOf(this.resolve(word), this.place)
  }

  stop(rule: GuardRule, target: string | Localized, wording?: Wording): void {
    this.stops.push(stopOf(rule, target, wording))
  }

  /** What would stop an access, without recording it. */
  judge(access: Access, word: string): Stop | undefined {
    const { remote } = this.scope
    if (remote) return judgeRemoteAccess(absolute(word, this.cwd, POSIX), access, remote, this.place)
    const linked = this.#throughNewLinks(access, word)
    const stop = judgeAccess(linked, access, this.cwd, this.place)
    return stop && isMerelyOutside(stop.rule) && this.#isInNewWorktree(linked) ? undefined : stop
  }

  #isInNewWorktree(word: string): boolean {
    const path = this.resolve(word)
    return this.state.spend([...this.state.worktrees]).some((worktree) => isInWorktree(path, worktree, this.place))
  }

  /** Links that the command line itself makes are not on the disk yet. */
  #throughNewLinks(access: Access, word: string): string {
    for (const [link, target] of this.state.links) {
      this.state.charge(link.length)
      const path = this.resolve(word)
      const onlyUnlinks = access === 'delete' && path === link && !word.endsWith('/')
      if (isWithin(path, link) && !onlyUnlinks) return target + path.slice(link.length)
    }
    return word
  }

  /** A search goes to any depth, where its pattern alone does not. One for every name is mostly narrowed by tests that we do not follow. */
  #judgeFound(access: Access, word: string): Stop | undefined {
    if (this.scope.remote || !this.state.searched.has(word) || (access !== 'write' && access !== 'delete'))
      return undefined
    const policy = policyFoundBy(this.key(word), this.place.keys.policies)
    return policy && emptiedFolder(word) === word ? stopOf('self-protection', policy) : undefined
  }

  /** Judges an access to each path, and records it. */
  touch(touch: Touch, words: Values, content?: Output): void {
    const access = accessOf(touch)
    for (const word of words) {
      this.state.count(word)
      this.state.charge(this.cwd.length)
      this.#touched.push([access, word])
      const stop = this.judge(access, word) ?? this.#judgeFound(access, word)
      if (stop) this.stops.push(stop)
      else if (!isReading(access) && isUnknown(word)) this.unclear()
      if (changes(access) && word !== '' && !isSink(word))
        this.record({ kind: 'file', touch, word, content, searched: this.state.searched.has(word) })
    }
  }

  /** Notes what the call does on this machine, for the look. */
  record(step: Step): void {
    if (!this.scope.remote) this.state.record({ ...step, by: this, after: this.state.certain }, this.shell)
  }

  /** Writes a file, and remembers the text in case the same command line goes on to run it. */
  save(word: string, content: Output, access: 'write' | 'append' = 'write'): void {
    this.touch(access, [word], content)
    const earlier = access === 'append' ? this.contentOf(word) : undefined
    if (content) this.state.files.set(this.resolve(word), this.state.spend([...(earlier ?? []), ...content]))
    else if (!earlier) this.state.files.delete(this.resolve(word))
  }

  contentOf(word: string): Output {
    if (word === '-' || word === '/dev/stdin') return this.stdin
    const { files } = this.state
    const written = files.size > 0 ? files.get(this.resolve(word)) : undefined
    return written ?? (holdsSecrets(word) ? [SECRETS] : undefined)
  }

  sendsTo(address: string): void {
    this.hosts.push(hostOf(address))
    this.stopIfWebApp(address)
  }

  /** Stops the call if an address, or a piece of code, names dsh's own web app. */
  stopIfWebApp(text: string): void {
    if (namesWebApp(shown(text), this.place.webPort)) this.stop('self-protection', WEB_APP)
  }

  sendsToUrls(words: Values): void {
    for (const url of urlsIn(words)) this.sendsTo(url)
  }

  /** Says that the guard can neither clear nor stop this call. */
  unclear(): void {
    this.state.unclear = true
  }

  /** Runs another program, as `sudo` does. */
  run(words: Values, scope = this.scope, stdin = this.stdin): Output {
    if (words.length === 0) return undefined
    this.wrapper = true
    return this.state.run(this.shell === 'bash' ? 'bash' : 'cmd', words, scope, stdin)
  }

  /** Runs text in a shell, as `bash -c` does. */
  interpret(shell: ShellKind, source: string, scope = this.scope.fork()): Output {
    this.wrapper = true
    return this.state.interpret(shell, source, scope, this.stdin)
  }

  /** Runs a script file, and returns its text if the same command line wrote it. */
  script(word: string): string | undefined {
    const content = this.contentOf(word)
    if (content) return content.join('\n')
    this.unclear()
    const path = this.resolve(word)
    if (!isUnknown(path) && !this.scope.remote && !/^-$|^\/dev\//.test(word)) this.state.scripts.add(path)
    return undefined
  }
}
