import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { sha256 } from '../../lib/values.ts'
import { writeAtomic } from '../os/files.ts'
import { removeFolder } from '../os/staged-folder.ts'

/** How a path was before a change. */
export type Snapshot = { path: string } & (
  | { was: 'absent' }
  | { was: 'file' | 'folder'; copy: string }
  | { was: 'link'; target: string }
)

export const ABSENT = 'absent'

export const digestOf = (path: string): string => (existsSync(path) ? sha256(readFileSync(path)) : ABSENT)

/** A filter keeps Node off its native copy, which on Windows crashes Node 22 over a path outside ASCII. */
const copyFolder = (from: string, to: string) =>
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter: () => true })

/** A link to a file counts as that file, since writes go through it. */
export function takeSnapshot(path: string, backupDir: string): Snapshot {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats?.isFile() && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
    return { path, was: 'link', target: readlinkSync(path) }
  }
  if (!stats) return { path, was: 'absent' }
  let copy = join(backupDir, basename(path))
  for (let number = 2; existsSync(copy); number++) copy = join(backupDir, `${basename(path)}.${number}`)
  mkdirSync(backupDir, { recursive: true, mode: 0o700 })
  if (stats.isDirectory()) copyFolder(path, copy)
  else writeFileSync(copy, readFileSync(path), { flush: true, mode: 0o600 })
  return { path, was: stats.isDirectory() ? 'folder' : 'file', copy }
}

/** Swapped in by rename, so that a kill does not leave half a folder. */
function restoreFolder(path: string, copy: string): void {
  const [incoming, outgoing] = [`${path}.incoming`, `${path}.outgoing`]
  for (const leftover of [incoming, outgoing]) removeFolder(leftover)
  copyFolder(copy, incoming)
  if (existsSync(path)) renameSync(path, outgoing)
  renameSync(incoming, path)
  removeFolder(outgoing)
}

export function restore(snapshot: Snapshot): void {
  const { path } = snapshot
  if ('copy' in snapshot) {
    // With its backup deleted, what is there now is the best that is left.
    if (!existsSync(snapshot.copy)) return
    if (snapshot.was === 'folder') restoreFolder(path, snapshot.copy)
    else if (digestOf(path) !== digestOf(snapshot.copy)) writeAtomic(path, readFileSync(snapshot.copy))
    return
  }
  removeFolder(path)
  if (snapshot.was === 'absent') return
  mkdirSync(dirname(path), { recursive: true })
  symlinkSync(snapshot.target, path, 'junction')
}
