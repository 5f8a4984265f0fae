import { existsSync, readdirSync, realpathSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { supremeDir } from '../../lib/store/locations.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { peekJson } from '../os/files.ts'
import { profileStateDir } from './locations.ts'
import { isLocked } from './lock.ts'
import { readManifest } from './manifest.ts'
import { digestOf, restore, type Snapshot, takeSnapshot } from './snapshot.ts'

export type JournalEntry = Snapshot & {
  /** Digests of what we put there. */
  written?: string[]
  /** Set when another program changes it, so that we do not know its new digest. */
  tracked?: true
}

interface Packages {
  dir: string
  hasBundle: boolean
  /** The profile's dependencies, ours aside. */
  others: string[]
}

/** Written ahead of every change, so that a later run can undo the work of one that was killed. */
export interface Journal {
  v: 1
  home: string
  backupDir: string
  entries: JournalEntry[]
  /** The profile's folder, if it did not exist. */
  newFolder?: string
  /** As they were before a package manager ran in the profile. */
  packages?: Packages
}

export const journalPath = (home: string, name: string): string => join(profileStateDir(home, name), 'journal.json')

export function journalledProfiles(home: string): string[] {
  const root = join(supremeDir(home), 'profiles')
  return existsSync(root) ? readdirSync(root).filter((name) => existsSync(journalPath(home, name))) : []
}

/** The profiles whose last change was cut short, and is not just still under way. */
export function interruptedProfiles(home: string): string[] {
  const names = journalledProfiles(home)
  return names.length > 0 && isLocked(home) ? [] : names
}

export function packagesOf(dir: string): Packages {
  const { bundles, dependencies } = readManifest(dir)
  const others = Object.entries(dependencies).flatMap(([name, spec]) =>
    name === PACKAGE_NAME ? [] : `${name}@${spec}`,
  )
  return { dir, hasBundle: bundles.includes(PACKAGE_NAME), others }
}

const othersHaveChanged = ({ dir, others }: Packages) => !isDeepStrictEqual(others, packagesOf(dir).others)

/**
 * Deleted packages are restored first, then the bundle list and our rows, and added packages are removed last.
 * So the profile boots wherever a kill cuts the undoing short.
 */
function undoOrder({ was, path }: JournalEntry): number {
  if (was === 'folder' || was === 'link') return 0
  return ['package.json', 'cordis.patch.yml'].includes(basename(path)) ? 1 : 2
}

/** Puts back what we changed, but never over something that a person has changed since. */
export function undo({ entries, packages, newFolder }: Journal): void {
  const othersChanged = packages && othersHaveChanged(packages)
  for (const entry of entries.toReversed().sort((a, b) => undoOrder(a) - undoOrder(b))) {
    const isAsWeLeftIt = (entry.tracked && !othersChanged) || entry.written?.includes(digestOf(entry.path))
    if (isAsWeLeftIt) restore(entry)
  }
  if (newFolder && existsSync(newFolder) && readdirSync(newFolder).length === 0) rmdirSync(newFolder)
}

function shouldUndo({ home: journalHome, packages }: Journal, home: string): boolean {
  // A journal that came along with a copied home names the original's files.
  if (!existsSync(journalHome) || realpathSync(journalHome) !== realpathSync(home)) return false
  if (!packages) return true
  const { hasBundle } = packagesOf(packages.dir)
  // dsh lists a bundle last of all, so such an install is complete, and someone may by now rely on it.
  if (!packages.hasBundle) return !hasBundle
  // Our rows must not come back where the bundle cannot.
  return hasBundle || !othersHaveChanged(packages)
}

/** Deals with the journal of a run that was killed, perhaps long ago. Files that it replaces are backed up in turn. */
export function recover(home: string, name: string): void {
  const journal = peekJson(journalPath(home, name)) as Journal | undefined
  if (journal && shouldUndo(journal, home)) {
    // People edit pnpm's settings by hand, and nothing of ours is in them.
    const entries = journal.entries.filter(
      ({ path, was }) => was === 'absent' || basename(path) !== 'pnpm-workspace.yaml',
    )
    for (const { path } of entries) {
      if (statSync(path, { throwIfNoEntry: false })?.isFile()) takeSnapshot(path, join(journal.backupDir, 'undone'))
    }
    undo({ ...journal, entries })
  }
  rmSync(journalPath(home, name))
}
