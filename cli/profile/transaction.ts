import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../../lib/values.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { writeAtomic } from '../os/files.ts'
import { STOP_SIGNALS } from '../os/spawn.ts'
import type { Terminal } from '../terminal/terminal.ts'
import {
  type Journal,
  type JournalEntry,
  journalledProfiles,
  journalPath,
  packagesOf,
  recover,
  undo,
} from './journal.ts'
import { patchPath, profileDir, profileStateDir } from './locations.ts'
import { holdsLock, lockHome } from './lock.ts'
import { ABSENT, takeSnapshot } from './snapshot.ts'

const KEPT_BACKUPS = 20

/** Ends the name of a backup that holds the only copy of something, and so is never cleared away. */
const FOR_GOOD = '-kept'

/** Where dsh 0.2 keeps a log of each package command. */
const DSH_LOGS = '.plugin-manager'

/** What `dsh plugin add` or `remove` of our bundle changes in a profile. */
const PACKAGE_PATHS = [
  'package.json',
  'pnpm-lock.yaml',
  'pnpm-workspace.yaml',
  'cordis.yml',
  DSH_LOGS,
  `node_modules/${PACKAGE_NAME}`,
  'node_modules/.modules.yaml',
  'node_modules/.pnpm/lock.yaml',
  'node_modules/.pnpm-workspace-state-v1.json',
  'node_modules/.bin/supreme',
]

/** A change to one profile. It leaves no trace until something is written or tracked. */
export class Transaction {
  readonly #dir: string
  readonly #stateDir: string
  readonly #journalFile: string
  readonly #journal: Journal

  constructor(home: string, name: string, { keepsBackup = false } = {}) {
    this.#dir = profileDir(home, name)
    this.#stateDir = profileStateDir(home, name)
    this.#journalFile = journalPath(home, name)
    const time = new Date().toISOString().replaceAll(':', '-')
    const backupDir = join(this.#stateDir, 'backups', keepsBackup ? time + FOR_GOOD : time)
    this.#journal = { v: 1, home, backupDir, entries: [], newFolder: existsSync(this.#dir) ? undefined : this.#dir }
  }

  /** Holds the earlier text of every file that was written. */
  get backupDir(): string {
    return this.#journal.backupDir
  }

  /** Replaces a file atomically, after backing it up. */
  write(file: string, data: string | Uint8Array): void {
    this.#recordWrite(file, sha256(data))
    writeAtomic(file, data)
  }

  delete(file: string): void {
    this.#recordWrite(file, ABSENT)
    rmSync(file, { force: true })
  }

  /** Call before something else changes a file or folder. */
  track(...paths: string[]): void {
    for (const path of paths) this.#entry(path).tracked = true
    this.#save()
  }

  /** Call before `dsh plugin add` or `remove`. */
  trackPackages(): void {
    this.#journal.packages ??= packagesOf(this.#dir)
    const created = [join(this.#dir, 'node_modules'), patchPath(this.#dir)].filter((path) => !existsSync(path))
    this.track(...PACKAGE_PATHS.map((path) => join(this.#dir, path)), ...created)
  }

  rollBack(): void {
    undo(this.#journal)
    rmSync(this.#journalFile, { force: true })
    rmSync(this.backupDir, { recursive: true, force: true })
    this.#journal.entries = []
  }

  commit(): void {
    if (this.#journal.entries.length === 0) return
    // The journal says where each file of such a backup came from.
    if (this.backupDir.endsWith(FOR_GOOD) && existsSync(this.backupDir))
      renameSync(this.#journalFile, join(this.backupDir, 'origins.json'))
    rmSync(this.#journalFile, { force: true })
    const backups = join(this.backupDir, '..')
    const names = existsSync(backups) ? readdirSync(backups).filter((name) => !name.endsWith(FOR_GOOD)) : []
    const old = names.sort().slice(0, -KEPT_BACKUPS)
    const needless = [PACKAGE_NAME, DSH_LOGS].map((name) => join(this.backupDir, name))
    for (const path of [...old.map((name) => join(backups, name)), ...needless]) {
      rmSync(path, { recursive: true, force: true })
    }
  }

  #entry(path: string): JournalEntry {
    const { entries } = this.#journal
    const entry = entries.find((known) => known.path === path) ?? takeSnapshot(path, this.backupDir)
    if (!entries.includes(entry)) entries.push(entry)
    return entry
  }

  /** In the journal before it happens, so that it can be undone after a kill. */
  #recordWrite(file: string, digest: string): void {
    const entry = this.#entry(file)
    entry.written = [...(entry.written ?? []), digest]
    this.#save()
  }

  #save(): void {
    mkdirSync(this.#stateDir, { recursive: true, mode: 0o700 })
    writeAtomic(this.#journalFile, JSON.stringify(this.#journal))
  }
}

/** Runs `work` as the only supreme that changes this home, after undoing whatever a killed run left half done. */
export async function withHomeLock<Value>(
  home: string,
  { progress }: Pick<Terminal, 'progress'>,
  work: () => Promise<Value>,
): Promise<Value> {
  if (holdsLock(home)) return work()
  const unlock = await lockHome(home, (holder) => progress(`Waiting for another supreme (${holder}) to finish`))
  try {
    for (const name of journalledProfiles(home)) {
      progress(`Recovering profile ${name} from a change that was cut short`)
      recover(home, name)
    }
    return await work()
  } finally {
    unlock()
  }
}

/** Commits every transaction, or after a throw or Ctrl-C rolls every one back. Needs the home's lock. */
export async function atomically<Value>(
  transactions: readonly Transaction[],
  work: () => Promise<Value>,
): Promise<Value> {
  let interrupted = false
  const interrupt = () => {
    interrupted = true
  }
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt)
  try {
    const result = await work()
    if (interrupted)
      throw new Failure('interrupted', 'Stopped, and nothing was changed.', 'Run the same command again.')
    for (const transaction of transactions) transaction.commit()
    return result
  } catch (error) {
    for (const transaction of transactions) transaction.rollBack()
    throw error
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt)
  }
}
