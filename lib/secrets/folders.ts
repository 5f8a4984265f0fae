// Keeps track of the files with secrets below a folder, at a cost that is bounded however large the folder is.
import { type Dirent, opendirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isIn } from '../command-guard/tables.ts'
import { ENV_FILE } from '../dsh/home.ts'
import { BoundedMap, getOrSet } from '../values.ts'
import { isSecretFile } from './files.ts'

/** Other people's code, and what tools build or keep. */
const SKIPPED = `
  node_modules bower_components vendor site-packages dist-packages venv .venv __pycache__ .git .hg .svn .cache .npm .yarn
  .pnpm-store .cargo .rustup .gradle .m2 .nvm .pyenv .local .tox .terraform .next .nuxt Pods Library AppData .Trash
`

export const LIMITS = {
  /** The nearest to the top are kept. */
  folders: 50_000,
  entriesInFolder: 20_000,
  files: 2000,
  /** The work of one look: listing a folder counts for its entries, and asking whether it changed for one. */
  work: 12_000,
  /** For a disk that is slow. */
  lookMs: 250,
}

/** Listing a folder takes as long as this many entries do, even if it is empty. */
const LISTING_WORK = 8
/** These are asked about at every look. Deeper ones take turns. */
const NEAR_FOLDERS = 2000
/** A file system's clock is coarse, so what changed this recently may change again and keep its stamp. */
const SETTLING_MS = 30

/** Differs whenever a file's content, or a folder's list, may. Undefined for what is gone. */
export function stampOf(path: string): number | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats && Math.abs(Date.now() - stats.ctimeMs) < SETTLING_MS) return Number.NaN
    return stats && stats.ctimeMs + stats.mtimeMs + stats.size
  } catch {
    return undefined
  }
}

function entriesOf(folder: string): Dirent[] {
  const entries: Dirent[] = []
  try {
    const listing = opendirSync(folder, { bufferSize: 256 })
    try {
      for (let entry = listing.readSync(); entry; entry = listing.readSync())
        if (entries.push(entry) >= LIMITS.entriesInFolder) break
    } finally {
      listing.closeSync()
    }
  } catch {
    // What the agent's user cannot list, its commands cannot either.
  }
  return entries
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
  #turn = 0
  #work = 0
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
    if (this.#paths.has(path) || this.#folders.length >= LIMITS.folders) return
    this.#folders.push({ path, stamp: undefined, isDeep: true })
    this.#paths.add(path)
  }

  #visit(folder: Folder, onFile = this.#onFile): void {
    const stamp = stampOf(folder.path)
    this.#work++
    if (stamp === undefined || stamp === folder.stamp) return
    folder.stamp = stamp
    const entries = entriesOf(folder.path)
    const folderName = basename(folder.path)
    this.#work += LISTING_WORK + entries.length
    for (const entry of entries) {
      const { name } = entry
      if (!entry.isDirectory()) {
        if (isSecretFile(name, folderName)) onFile(join(folder.path, name))
      } else if (folder.isDeep && !isIn(SKIPPED, name)) this.#add(join(folder.path, name))
    }
    if (entries.length >= LIMITS.entriesInFolder) onFile(join(folder.path, ENV_FILE))
  }

  /** Looks at one folder now, wherever it is and whatever the limits have left out. */
  lookIn(path: string, onFile = this.#onFile): void {
    const folder = getOrSet(this.#named, path, () => ({ path, stamp: undefined, isDeep: false }))
    this.#visit(folder, onFile)
  }

  /** Visits the folders that `next` gives, until it has no more or a look's work is done. */
  #within(next: () => Folder | undefined): void {
    const deadline = performance.now() + LIMITS.lookMs
    this.#work = 0
    while (this.#work < LIMITS.work && performance.now() < deadline) {
      const folder = next()
      if (!folder) return
      this.#visit(folder)
    }
  }

  /** Lists some of the folders that have never been listed, nearest first. */
  explore(): void {
    this.#within(() => (this.isComplete ? undefined : this.#folders[this.#listed++]))
  }

  /** Lists again the folders that have changed, and then those that are new. Returns how many it asked about. */
  refresh(): number {
    const listed = this.#listed
    const near = this.#folders.slice(0, Math.min(listed, NEAR_FOLDERS))
    const far = Array.from({ length: Math.min(listed - near.length, NEAR_FOLDERS) }, () => {
      this.#turn = (this.#turn + 1) % (listed - near.length)
      return this.#folders[near.length + this.#turn]
    })
    const due = [...near, ...far].values()
    this.#within(() => due.next().value)
    this.explore()
    return near.length + far.length
  }
}
