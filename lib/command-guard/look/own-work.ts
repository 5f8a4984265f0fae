// Which contents of which files a session has made. Whatever this cannot show to be the session's is someone else's.
import { lstatSync, readFileSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { statsOf } from '../../paths.ts'
import { getOrSet } from '../../values.ts'

/** A file as it was at one time. */
interface Version {
  /** Git's ids for its contents, with either line ending. Empty where it was not read. */
  ids: string[]
  size: number
  changedAt: number
  bornAt: number
  /** For an edit that the session made to this file by name: what went into it. */
  madeFrom?: readonly Version[]
  /** The version that was seen before it. */
  previous?: Version | undefined
}

/** No file, or one with no uncommitted change. */
const NOTHING: Version = { ids: [], size: -1, changedAt: 0, bornAt: 0, madeFrom: [] }

/** What one call may change. */
export interface Edits {
  files: readonly string[]
  /** Files whose contents it moves into those. */
  sources: readonly string[]
  /** Whether it may also make files that it does not name, or change any file. */
  unnamed?: 'new' | 'any' | undefined
  /** Files that it is given, and so may be among the unnamed ones. */
  operands?: readonly string[]
  /** The folders in which it may change any file. */
  folders?: readonly string[]
  /** Whether it turns commits back into uncommitted changes, which may be anyone's. */
  uncommits?: boolean
}

/** The time during which a command ran that changes files without naming them. */
interface Run {
  from: number
  to: number
  mayEdit: boolean
  /** The checkouts whose uncommitted files had been noted before it began. */
  noted: ReadonlySet<string>
}

/** What git knows of the file in question. */
export interface Context {
  /** The ids of contents that would still be there afterwards. */
  saved: Pick<ReadonlySet<string>, 'has'>
  isTracked: boolean
  root: string | undefined
}

type Reading = 'hash' | 'stat'

const MAX_HASHED_BYTES = 4 << 20
const MAX_VERSIONS = 100
const MAX_RUNS = 5000
const MAX_RECHECKED = 200
/** While a longer command runs, a person may well save a file. */
const MAX_EDITING_MS = 10_000

function idsOf(path: string, stats: Stats): string[] {
  if (!stats.isFile() || stats.size > MAX_HASHED_BYTES) return []
  const { createHash } = process.getBuiltinModule('node:crypto')
  const idOf = (bytes: Buffer): string =>
    createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex')
  try {
    const bytes = readFileSync(path)
    if (!bytes.includes('\r\n')) return [idOf(bytes)]
    return [idOf(bytes), idOf(Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'))]
  } catch {
    return []
  }
}

/** Git's ids for what a file holds now. */
export function contentIds(path: string): string[] {
  const stats = statsOf(path, lstatSync)
  return stats ? idsOf(path, stats) : []
}

export class OwnWork {
  readonly #startedAt = Date.now()
  readonly #versions = new Map<string, Version[]>()
  /** The uncommitted files of each checkout, when they were last noted. */
  readonly #uncommitted = new Map<string, ReadonlySet<string>>()
  #noted: ReadonlySet<string> = new Set()
  #runs: Run[] = []

  /** A file as it is now: a version that was seen before, or a new one. */
  #read(path: string, how: Reading): Version {
    const stats = statsOf(path, lstatSync)
    if (!stats) return NOTHING
    const ids = how === 'hash' ? idsOf(path, stats) : []
    // Unpacking gives a new file an old time of change, and renaming changes neither time.
    const changedAt = Math.max(stats.mtimeMs, stats.birthtimeMs)
    const seen = this.#versions.get(path) ?? []
    const isSameFile = (version: Version): boolean => version.changedAt === changedAt && version.size === stats.size
    const sameContents = ids[0] ? seen.findLast((version) => version.ids[0] === ids[0]) : undefined
    const known = sameContents ?? seen.findLast((version) => isSameFile(version) && !(ids[0] && version.ids[0]))
    if (!known) return { ids, size: stats.size, changedAt, bornAt: stats.birthtimeMs, previous: seen.at(-1) }
    if (known.ids.length === 0) known.ids = ids
    return known
  }

  #add(path: string, version: Version): Version {
    const seen = getOrSet(this.#versions, path, () => [])
    if (seen.at(-1) !== version && seen.push(version) > MAX_VERSIONS) seen.shift()
    return version
  }

  /** Notes a file as it is now. It is read only if it has changed since it was last noted. */
  #recheck(path: string): void {
    const version = this.#read(path, 'stat')
    const hasChanged = version.previous !== undefined && !this.#versions.get(path)?.includes(version)
    if (version !== NOTHING) this.#add(path, hasChanged ? this.#read(path, 'hash') : version)
  }

  /** Notes all the uncommitted files of a checkout, so that a later command cannot make them seem the session's. */
  noteUncommitted(root: string, paths: readonly string[]): void {
    const uncommitted = new Set(paths)
    for (const path of this.#uncommitted.get(root) ?? []) if (!uncommitted.has(path)) this.#add(path, NOTHING)
    for (const path of paths) this.#recheck(path)
    this.#uncommitted.set(root, uncommitted)
    this.#noted = new Set([...this.#noted, root])
  }

  /** Says that a person may have changed any file since the notes were taken. */
  expireNotes(): void {
    this.#noted = new Set()
  }

  /** To be called just before a call runs. The function that it returns is to be called just after. */
  begin({ files, sources, unnamed, operands = [], uncommits }: Edits): () => void {
    if (uncommits) this.#runs = this.#runs.map((run) => ({ ...run, mayEdit: false }))
    if (unnamed === 'any') for (const path of [...this.#versions.keys()].slice(-MAX_RECHECKED)) this.#recheck(path)
    const observe = (path: string): Version => this.#add(path, this.#read(path, 'hash'))
    for (const path of operands) if (statsOf(path, lstatSync)?.isFile()) observe(path)
    const moved = sources.map(observe)
    const before = new Map(files.map((path) => [path, observe(path)]))
    const start = { from: Date.now(), noted: this.#noted }
    return () => {
      // A file's time has fractions of a millisecond, which `Date.now` cuts off.
      const to = Date.now() + 1
      const mayEdit = unnamed === 'any' && to - start.from <= MAX_EDITING_MS
      if (unnamed && this.#runs.push({ ...start, to, mayEdit }) > MAX_RUNS) this.#runs.shift()
      for (const [path, earlier] of before) {
        const now = this.#read(path, 'hash')
        if (now !== earlier) this.#add(path, { ...now, previous: undefined, madeFrom: [earlier, ...moved] })
      }
    }
  }

  #runAt(time: number): Run | undefined {
    return this.#runs.findLast(({ from, to }) => from <= time && time <= to)
  }

  /** A repository that the session cloned or made held nobody's uncommitted work. */
  #wasNoted(root: string | undefined, run: Run): boolean {
    if (root === undefined) return false
    return run.noted.has(root) || this.#runAt(statsOf(join(root, '.git'), lstatSync)?.birthtimeMs ?? 0) !== undefined
  }

  #isOwn(version: Version, context: Context): boolean {
    if (version.ids.some((id) => context.saved.has(id))) return true
    if (version.madeFrom) return version.madeFrom.every((source) => this.#isOwn(source, context))
    const run = this.#runAt(version.changedAt)
    if (!run || (version.previous && !this.#isOwn(version.previous, context))) return false
    if (!context.isTracked) return version.previous !== undefined || version.bornAt >= this.#startedAt
    return run.mayEdit && (version.previous !== undefined || this.#wasNoted(context.root, run))
  }

  /** Whether a file holds nothing but what is saved and what the session added to that. With `stat`, a new file is not read. */
  ownsFile(path: string, context: Context, how: Reading = 'hash'): boolean {
    return this.#isOwn(this.#read(path, this.#versions.get(path)?.some(({ ids }) => ids[0]) ? 'hash' : how), context)
  }

  /** The same, for what the file holds in the index, a stash or a commit. */
  ownsContents(path: string, id: string, context: Context): boolean {
    const versions = [...(this.#versions.get(path) ?? []), this.#read(path, 'hash')]
    const version = versions.findLast(({ ids }) => ids.includes(id))
    return context.saved.has(id) || (version !== undefined && this.#isOwn(version, context))
  }

  /** Whether a command of the session was running in that second, which is as exact as a commit's time gets. */
  wasRunningAt(seconds: number): boolean {
    return this.#runs.some(({ from, to }) => from < (seconds + 1) * 1000 && seconds * 1000 <= to)
  }
}
