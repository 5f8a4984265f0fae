// Keeps track of the files with secrets below a folder, at a cost that is bounded however large the folder is.

import { homedir } from 'node:os'
import { basename, join, sep } from 'node:path'
import { isIn } from '../command-guard/tables.ts'
import { ENV_FILE } from '../dsh/home.ts'
import { entriesOf, statsOf } from '../paths.ts'
import { BoundedMap, getOrSet } from '../values.ts'
import { isSource } from './files.ts'

/** Other people's code, and what tools build or keep. */
const SKIPPED = `
  node_modules bower_components vendor site-packages dist-packages venv .venv __pycache__ .git .hg .svn .cache .npm .yarn
  .pnpm-store .cargo .rustup .gradle .m2 .nvm .pyenv .tox .terraform .next .nuxt Pods
`
const SKIPPED_AT_HOME = '.local Library AppData .Trash .vscode .vscode-server .conda miniconda3 anaconda3 snap'

/** Work is counted in a folder's entries. A thousand take about half a millisecond. */
export const LIMITS = {
  /** The nearest to the top are kept. */
  folders: 50_000,
  files: 2000,
  /** Of a folder's own list, which is then not read: some 100,000 entries. */
  folderBytes: 4 << 20,
  /** The work of one look. */
  work: 12_000,
  /** For a disk that is slow. */
  lookMs: 250,
  /** The paths that every look asks about. The others take turns. */
  near: 400,
}

/** Listing a folder takes as long as this many entries do, even if it is empty. */
const LISTING_WORK = 16
/** A file system's clock is coarse, so what changed this recently may change again and keep its stamp. */
const SETTLING_MS = 30

/** Differs whenever a file's content, or a folder's list, may. Undefined for what is gone. */
export function stampOf(path: string, stats = statsOf(path)): number | undefined {
  if (stats && Math.abs(Date.now() - stats.ctimeMs) < SETTLING_MS) return Number.NaN
  return stats && stats.ctimeMs + stats.mtimeMs + stats.size
}

/** Chooses what to ask about at each look: the first items always, and `more` of the others by turns. */
export function byTurns(): <Item>(items: readonly Item[], count: number, more: number) => Item[] {
  let turn = 0
  return (items, count, more) => {
    const due = items.slice(0, Math.min(count, LIMITS.near))
    const others = count - due.length
    for (let left = Math.min(others, Math.floor(more)); left > 0; left--) {
      turn = (turn + 1) % others
      due.push(items[LIMITS.near + turn] as (typeof due)[number])
    }
    return due
  }
}

interface Folder {
  path: string
  /** When it was last listed. */
  stamp: number | undefined
  /** Whether the folders in it are looked at too. */
  isDeep: boolean
}

export class SecretFolders {
  readonly #folders: Folder[] = []
  readonly #paths = new Set<string>()
  /** Those that calls have named, which may be anywhere. */
  readonly #named = new BoundedMap<string, Folder>(256)
  /** The folders before this one have been listed at least once. */
  #listed = 0
  readonly #due = byTurns()
  readonly #home = homedir()
  /** All the work so far. */
  work = 0
  readonly #onFile: (path: string) => void

  /** `onFile` is told of each file with secrets, again whenever its folder changes. */
  constructor(root: string, onFile: (path: string) => void) {
    this.#onFile = onFile
    this.#add(root)
  }

  get isComplete(): boolean {
    return this.#listed === this.#folders.length
  }

  #add(path: string): void {
    if (this.#folders.length >= LIMITS.folders || this.#paths.has(path)) return
    this.#folders.push({ path, stamp: undefined, isDeep: true })
    this.#paths.add(path)
  }

  #visit(folder: Folder, onFile = this.#onFile): void {
    const { path } = folder
    const stats = statsOf(path)
    const stamp = stats && stampOf(path, stats)
    this.work++
    if (!stats?.isDirectory() || stamp === folder.stamp) return
    folder.stamp = stamp
    const isListed = stats.size < LIMITS.folderBytes
    if (!isListed) onFile(join(path, ENV_FILE))
    const entries = isListed ? entriesOf(path) : []
    const folderName = basename(path)
    const isSkipped = (name: string) => isIn(SKIPPED, name) || (path === this.#home && isIn(SKIPPED_AT_HOME, name))
    const prefix = path.endsWith(sep) ? path : path + sep
    this.work += LISTING_WORK + entries.length
    for (const entry of entries) {
      const { name } = entry
      if (!entry.isDirectory()) {
        if (isSource(name, folderName)) onFile(prefix + name)
      } else if (folder.isDeep && !isSkipped(name)) this.#add(prefix + name)
    }
  }

  /** Looks at one folder now, wherever it is and whatever the limits have left out. */
  lookIn(path: string, onFile = this.#onFile): void {
    const folder = getOrSet(this.#named, path, () => ({ path, stamp: undefined, isDeep: false }))
    this.#visit(folder, onFile)
  }

  /** Visits the folders that `next` gives, until it has no more or a look's work is done. */
  #within(next: () => Folder | undefined): void {
    const deadline = performance.now() + LIMITS.lookMs
    const limit = this.work + LIMITS.work
    while (this.work < limit && performance.now() < deadline) {
      const folder = next()
      if (!folder) return
      this.#visit(folder)
    }
  }

  /** Lists some of the folders that have never been listed, nearest first. */
  explore(): void {
    this.#within(() => (this.isComplete ? undefined : this.#folders[this.#listed++]))
  }

  /** Lists again the near folders that have changed, and `more` of the others, and then the folders that they gained. */
  refresh(more: number): void {
    const due = this.#due(this.#folders, this.#listed, more).values()
    const firstNew = this.#folders.length
    const wasComplete = this.isComplete
    this.#within(() => due.next().value)
    // While the first search goes on, new folders do not wait behind it.
    let next = firstNew
    if (wasComplete) this.explore()
    else this.#within(() => this.#folders[next++])
  }
}
