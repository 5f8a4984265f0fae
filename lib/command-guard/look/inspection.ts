// What the look at one action has to go on: the disk, and the rest of the action's command line.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { ancestry, realPath } from '../../paths.ts'
import { checkoutOf } from '../../project.ts'
import { getOrSet } from '../../values.ts'
import { type Action, type ActionOf, hasRun, hasSucceeded, ofKind } from '../actions.ts'
import type { Place } from '../paths/place.ts'
import { absolute } from '../paths/resolve.ts'
import { covers, emptiedFolder } from '../paths/wildcards.ts'
import { isKeyFile } from '../paths/zones.ts'
import { isIn } from '../tables.ts'
import { isLiteral } from '../words.ts'
import { verbOf } from './edits.ts'
import type { OwnWork } from './own-work.ts'
import { type Pathspecs, Repository } from './repository.ts'

/** The kinds differ in how the work could be saved first. A `name` is a path, or a commit with its subject. */
export interface Loss {
  kind: 'file' | 'key' | 'unstashable' | 'resolved' | 'commit' | 'stash'
  name: string
}

/** What the looks at all the actions of one call share. */
export interface Surroundings {
  place: Place
  own: OwnWork
  signal: AbortSignal
  repositories: Map<string, Promise<Repository>>
}

export function cannotTell(): never {
  throw new Error('What the command would lose depends on what happens when it runs.')
}

type Git = ActionOf<'git'>

/** Options with which a subcommand saves only some of a file, or nothing. */
const PARTIAL = [
  '-p',
  '--patch',
  '-i',
  '--interactive',
  '--staged',
  '-S',
  '-N',
  '--intent-to-add',
  '--pathspec-from-file',
]

export class Inspection {
  readonly place: Place
  readonly own: OwnWork
  readonly signal: AbortSignal
  readonly action: Action
  readonly earlier: readonly Action[]
  readonly #all: readonly Action[]
  readonly #repositories: Surroundings['repositories']
  #copied: Set<string> | undefined

  constructor(action: Action, all: readonly Action[], { place, own, signal, repositories }: Surroundings) {
    this.place = place
    this.own = own
    this.signal = signal
    this.action = action
    this.earlier = all.slice(0, all.indexOf(action))
    this.#all = all
    this.#repositories = repositories
  }

  repository(root: string): Promise<Repository> {
    return getOrSet(this.#repositories, root, () => Repository.open(root, this.signal))
  }

  hasRun(earlier: Action): boolean {
    return hasRun(earlier, this.action.after)
  }

  hasSucceeded(earlier: Action): boolean {
    return hasSucceeded(earlier, this.action.after)
  }

  /** The folders that the action may run in: two, after a `cd` that may fail or be skipped. */
  get folders(): string[] {
    const { cwd } = this.action.by
    const cd = ofKind(this.earlier, 'cd').findLast(({ to }) => to === cwd)
    const arrives = !cd || this.hasSucceeded(cd) || (this.hasRun(cd) && (existsSync(cwd) || this.#isMade(cwd)))
    return arrives ? [cwd] : [cwd, cd.from]
  }

  #isMade(folder: string): boolean {
    const made = ofKind(this.earlier, 'file').map(({ word, by }) => absolute(word, by.cwd, this.place))
    return !isLiteral(folder) || made.includes(folder) || this.isCloned(folder)
  }

  /** Whether a folder that does not exist yet will come from git, and so hold nobody's uncommitted work. */
  isCloned(folder: string): boolean {
    const clones = ofKind(this.earlier, 'git').filter(({ subcommand }) => isIn('clone init worktree', subcommand))
    const made = clones.flatMap(({ options, folder: from }) =>
      options.operands.flatMap((word) => [word, word.replace(/.*[/:]|\.git$/g, '')].map((name) => resolve(from, name))),
    )
    return ancestry(resolve(folder)).some((each) => made.includes(each) && !existsSync(each))
  }

  /** Whether the action runs only if a file is missing, as after `[ -f .env ] ||`. */
  needsMissing(path: string): boolean {
    return this.#testsOf(path).some((test) => (test.negated ? this.hasSucceeded(test) : !this.hasRun(test)))
  }

  #testsOf(path: string): ActionOf<'test'>[] {
    return ofKind(this.earlier, 'test').filter((test) => realPath(resolve(test.path)) === path)
  }

  /** Whether a later part of the command line deletes what a copy or a move has made. */
  #isUndone(transfer: ActionOf<'copy' | 'move'>): boolean {
    return this.#all.slice(this.#all.indexOf(transfer)).some((later) => this.#removes(later, transfer.to))
  }

  #removes(action: Action, path: string): boolean {
    if (action.kind === 'git') {
      const takesUntracked = action.subcommand === 'clean' || (action.by.stops.length > 0 && existsSync(path))
      return takesUntracked && covers(action.folder, path)
    }
    if (action.kind !== 'file' || action.touch !== 'delete') return false
    const deleted = emptiedFolder(absolute(action.word, action.by.cwd, this.place))
    return covers(deleted, path) || covers(path, deleted)
  }

  /** Whether the command line, as far as this action, deletes a path. */
  isDeleted(path: string): boolean {
    const written = absolute(path, '/', this.place)
    return [...this.earlier, this.action].some((action) => this.#removes(action, written))
  }

  /** What earlier parts move to where this action then takes it. */
  get movedIn(): string[] {
    const moves = ofKind(this.earlier, 'move').filter(({ to }) => this.#removes(this.action, to))
    return moves.map(({ from }) => from)
  }

  /** Whether an earlier part has copied or moved a file, or a folder above it, to a place that lasts. */
  isCopied(path: string): boolean {
    // The copy of a key is small and beside it, so it is trusted without `&&`.
    const isDone = (copy: ActionOf<'copy'>): boolean =>
      this.hasSucceeded(copy) ||
      (isKeyFile(copy.from) && (this.hasRun(copy) || this.#testsOf(realPath(resolve(copy.from))).length > 0))
    this.#copied ??= new Set(
      ofKind(this.earlier, 'copy')
        .filter((copy) => isDone(copy) && !this.#isUndone(copy))
        .map(({ from }) => realPath(resolve(emptiedFolder(from)))),
    )
    return this.#copied.size > 0 && ancestry(path).some((each) => this.#copied?.has(each))
  }

  /** The earlier git commands in one checkout. */
  gitsIn(root: string): Git[] {
    return ofKind(this.earlier, 'git').filter(({ folder }) => existsSync(folder) && checkoutOf(folder) === root)
  }

  /** The files whose changes an earlier `git stash` or `git commit` will have saved. */
  async savedIn(repository: Repository): Promise<Set<string>> {
    const saved = new Set<string>()
    let added: string[] = []
    let keepsIndex = true
    for (const git of this.gitsIn(repository.root)) {
      const { subcommand, options, folder } = git
      if (isIn('reset restore', subcommand)) [added, keepsIndex] = [[], false]
      if (git.redirected || options.has(...PARTIAL) || !options.operands.every(isLiteral)) continue
      const among = (paths: readonly string[]): Pathspecs => ({ folder, paths })
      if (subcommand === 'stash' && this.hasRun(git)) {
        for (const path of await this.#stashed(git, repository)) saved.add(path)
      } else if (subcommand === 'add' && this.hasSucceeded(git) && !options.has('-n')) {
        const { changed, untracked } = await repository.status(among(options.operands))
        const takesNew = !options.has('-u', '--update') && (options.operands.length > 0 || options.has('-A', '--all'))
        added = [...added, ...changed.map(({ path }) => path), ...(takesNew ? untracked : [])]
      } else if (subcommand === 'commit' && this.hasSucceeded(git)) {
        const { changed } = await repository.status(among(options.operands))
        const takesAll = options.has('-a', '--all') || options.operands.length > 0
        for (const { path, isUnstaged } of changed) if (takesAll || (keepsIndex && !isUnstaged)) saved.add(path)
        for (const path of options.operands.length > 0 ? [] : added) saved.add(path)
      }
    }
    return saved
  }

  async #stashed(stash: Git, repository: Repository): Promise<string[]> {
    const { options, folder } = stash
    const verb = verbOf(options)
    if (verb !== 'push' && verb !== 'save') return []
    const paths = verb === 'save' ? [] : options.operands.slice(options.beforeDashes === 0 ? 0 : 1)
    const { changed, untracked, ignored } = await repository.status({ folder, paths })
    const mayFail = paths.length > 0 || changed.some(({ blocksStash }) => blocksStash)
    if (mayFail && !this.hasSucceeded(stash)) return []
    const takesAll = options.has('-a', '--all')
    const takesUntracked = takesAll || options.has('-u', '--include-untracked')
    return [...changed.map(({ path }) => path), ...(takesUntracked ? untracked : []), ...(takesAll ? ignored : [])]
  }
}
