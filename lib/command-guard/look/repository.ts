// The only place where the guard runs a program. Git is asked in ways that run none of a repository's code.
import { devNull } from 'node:os'
import { dirname, join } from 'node:path'
import { trustedEnvironment } from '../../dsh/home.ts'
import { ancestry, realPath } from '../../paths.ts'
import { getOrSet } from '../../values.ts'
import { REDIRECTING_VARIABLES } from '../programs/git.ts'

/** A tracked file that differs from `HEAD`. The ids are those of its contents there and in the index. */
export interface ChangedFile {
  path: string
  head: string | undefined
  index: string | undefined
  isStaged: boolean
  /** Whether the file differs from the index. */
  isUnstaged: boolean
  /** In conflict, or added with `-N`. Either makes `git stash` fail. */
  blocksStash: boolean
}

export interface Status {
  changed: ChangedFile[]
  /** Files, and the folders of nested repositories. */
  untracked: string[]
  /** Files and folders. */
  ignored: string[]
}

export interface Index {
  root: string
  /** `h` marks a file that git assumes to be unchanged, and `S` one that it skips. */
  files: Map<string, { id: string; flag: string; isSubmodule: boolean }>
  /** The ids of all their contents. */
  ids: Set<string>
  /** Every folder that holds a tracked file. */
  folders: Set<string>
}

/** One file of a comparison: the ids of its contents before (several, for a merge) and after. */
export interface Difference {
  path: string
  before: string[]
  after: string | undefined
}

/** Paths as git takes them, and the folder that they start in. None means the whole repository. */
export interface Pathspecs {
  folder: string
  paths: readonly string[]
}

const INERT_SETTINGS = ['core.fsmonitor=', `core.hooksPath=${devNull}`]

/** No lock on the index, and no fetch of what a partial clone lacks, which would run the remote's commands. */
const INERT_VARIABLES = { GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' }

const MAX_OUTPUT = 1 << 28
const SUBMODULE_MODE = '160000'

const idOf = (text: string | undefined): string | undefined => (text && /[^0]/.test(text) ? text : undefined)

/** Git passes changed files through their filters to compare them, and has no one switch for that. */
function withoutFilters(keys: Iterable<string>): string[] {
  const names = new Set([...keys].flatMap((key) => /^filter\.(.*)\.\w+$/s.exec(key)?.slice(1) ?? []))
  return [...names].flatMap((name) => {
    if (/[^ -<>-~]/.test(name)) throw new Error('A filter has a name by which it cannot be turned off.')
    return ['clean=', 'process=', 'required=false'].map((setting) => `filter.${name}.${setting}`)
  })
}

/** One checkout, for the length of one look. Every method rejects if git fails or `signal` aborts. */
export class Repository {
  readonly root: string
  readonly config = new Map<string, string>()
  readonly #signal: AbortSignal
  readonly #settings = [...INERT_SETTINGS]
  readonly #answers = new Map<string, Promise<string>>()
  #index: Promise<Index> | undefined

  private constructor(root: string, signal: AbortSignal) {
    this.root = root
    this.#signal = signal
  }

  static async open(root: string, signal: AbortSignal): Promise<Repository> {
    if (REDIRECTING_VARIABLES.some((name) => process.env[name])) throw new Error('Git is told to act elsewhere.')
    const repository = new Repository(root, signal)
    const { config } = repository
    for (const entry of (await repository.git(['config', '--list', '-z'])).split('\0')) {
      const [key = '', value = 'true'] = entry.split('\n')
      config.set(key, value)
    }
    repository.#settings.push(...withoutFilters(config.keys()))
    if (config.has('core.worktree')) {
      const top = await repository.git(['rev-parse', '--show-toplevel'])
      if (realPath(top.trimEnd()) !== root) throw new Error('The files of this repository are somewhere else.')
    }
    return repository
  }

  git(args: readonly string[], folder = this.root): Promise<string> {
    const words = ['-C', folder, ...this.#settings.flatMap((setting) => ['-c', setting]), ...args]
    return getOrSet(this.#answers, words.join('\0'), async () => {
      const { execFile } = process.getBuiltinModule('node:child_process')
      const { promisify } = process.getBuiltinModule('node:util')
      const { stdout } = await promisify(execFile)('git', words, {
        // Windows would find a `git.exe` in the working folder first.
        cwd: dirname(process.execPath),
        env: { ...trustedEnvironment(), ...INERT_VARIABLES, GIT_CEILING_DIRECTORIES: dirname(this.root) },
        signal: this.#signal,
        maxBuffer: MAX_OUTPUT,
        windowsHide: true,
      })
      return stdout
    })
  }

  #pathOf(name: string): string {
    if (name.includes('\ufffd')) throw new Error('A file has a name that is not UTF-8.')
    return join(this.root, name.replace(/\/$/, ''))
  }

  /** Submodules are not entered, since git would use their own settings there. */
  async status({ folder, paths }: Pathspecs = { folder: this.root, paths: [] }): Promise<Status> {
    const options = '--porcelain=v2 -z --untracked-files=all --ignored=matching --no-renames --ignore-submodules=dirty'
    const status: Status = { changed: [], untracked: [], ignored: [] }
    for (const entry of (await this.git(['status', ...options.split(' '), '--', ...paths], folder)).split('\0')) {
      const fields = entry.split(' ')
      const [kind, states = '', submodule] = fields
      if (kind === '?') status.untracked.push(this.#pathOf(entry.slice(2)))
      else if (kind === '!') status.ignored.push(this.#pathOf(entry.slice(2)))
      else if ((kind === '1' || kind === 'u') && submodule === 'N...') {
        const isConflict = kind === 'u'
        status.changed.push({
          path: this.#pathOf(fields.slice(isConflict ? 10 : 8).join(' ')),
          head: idOf(fields[isConflict ? 8 : 6]),
          index: isConflict ? undefined : idOf(fields[7]),
          isStaged: states[0] !== '.',
          isUnstaged: states[1] !== '.',
          blocksStash: isConflict || states === '.A',
        })
      }
    }
    return status
  }

  /** The tracked files among some paths. */
  async tracked({ folder, paths }: Pathspecs): Promise<string[]> {
    if (paths.length === 0) return [...(await this.index()).files.keys()]
    const names = await this.git(['ls-files', '-z', '--full-name', '--', ...paths], folder)
    return names.split('\0').flatMap((name) => (name ? this.#pathOf(name) : []))
  }

  index(): Promise<Index> {
    this.#index ??= this.git(['ls-files', '-z', '--stage', '-v']).then((listing) => {
      const index: Index = { root: this.root, files: new Map(), ids: new Set(), folders: new Set() }
      for (const [, flag = '', mode, id = '', name = ''] of listing.matchAll(/(\S) (\d+) (\w+) \d\t([^\0]+)/g)) {
        const path = join(this.root, name)
        index.files.set(path, { id, flag, isSubmodule: mode === SUBMODULE_MODE })
        index.ids.add(id)
        if (!index.folders.has(dirname(path))) for (const folder of ancestry(dirname(path))) index.folders.add(folder)
      }
      return index
    })
    return this.#index
  }

  /** The id of the commit that a name stands for. */
  async commit(name: string): Promise<string> {
    if (name.startsWith('-')) throw new Error(`${name} is not the name of a commit.`)
    return (await this.git(['rev-parse', '--verify', '--quiet', `${name}^{commit}`])).trim()
  }

  /** Runs `diff-index --cached` or `diff-tree`, which compare ids and open no file. */
  async differences([command = '', ...args]: readonly string[], folder?: string): Promise<Difference[]> {
    const options = ['--raw', '-z', '--no-abbrev', '--no-renames', '--ignore-submodules']
    const listing = await this.git([command, ...options, ...args], folder)
    return [...listing.matchAll(/(:[^\0]+)\0([^\0]+)\0/g)].map(([, fields = '', name = '']) => {
      const ids = (fields.match(/[\da-f]{40,}/g) ?? []).map(idOf)
      return { path: this.#pathOf(name), after: ids.pop(), before: ids.filter((id) => id !== undefined) }
    })
  }
}
