/** A script for dsh's Node: `session-scan SESSIONS_FOLDER DSH_SESSION_PACKAGE`. It only reads. */
import { readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { zstdDecompressSync } from 'node:zlib'
import { codeOf } from '../../../lib/values.ts'
import { entriesOf } from '../../system/folders.ts'

export interface SessionScan {
  total: number
  read: number
  /** Logs with an event that dsh neither knows nor may ignore. */
  foreign: { file: string; type: string }[]
  damaged: string[]
}

interface Log {
  file: string
  size: number
  changed: number
}

interface SessionLibrary {
  KNOWN_SESSION_EVENT_TYPES: ReadonlySet<string>
  decodeStorageRecord(record: unknown): { type: string; ignorable?: boolean }[]
}

/** The work is bounded, however many sessions are stored. */
const MAX_LOGS = 40
const MAX_BYTES = 1 << 20
const ENOUGH_CANDIDATES = 1000

const newestFirst = (a: { changed: number }, b: { changed: number }) => b.changed - a.changed

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? folder + sep + entry.name : []))

function logIn(folder: string): Log | [] {
  for (const name of ['session.jsonl.zstd', 'session.jsonl']) {
    const file = folder + sep + name
    const stats = statSync(file, { throwIfNoEntry: false })
    if (stats?.isFile()) return { file, size: stats.size, changed: stats.mtimeMs }
  }
  return []
}

/** A project's folder changes when a session starts in it, so the newest logs are in the newest projects. */
function newestLogs(root: string) {
  const projects = foldersIn(root)
    .map((folder) => ({ sessions: foldersIn(folder), changed: statSync(folder).mtimeMs }))
    .sort(newestFirst)
  let candidates: Log[] = []
  for (const { sessions } of projects)
    if (candidates.length < ENOUGH_CANDIDATES) candidates = candidates.concat(sessions.flatMap(logIn))
  const total = projects.reduce((sum, { sessions }) => sum + sessions.length, 0)
  return { total, logs: candidates.sort(newestFirst).slice(0, MAX_LOGS) }
}

/** A log is a series of frames, and Node decodes one at a time. */
function* textsOf(file: string): Generator<string> {
  let bytes = readFileSync(file)
  if (!file.endsWith('.zstd')) return yield bytes.toString()
  while (bytes.length > 0) {
    const frame = zstdDecompressSync(bytes, { info: true }) as unknown as {
      buffer: Buffer
      engine: { bytesWritten: number }
    }
    yield frame.buffer.toString()
    bytes = bytes.subarray(frame.engine.bytesWritten || bytes.length)
  }
}

function inspect(file: string, library: SessionLibrary, scan: SessionScan): void {
  let pastHeader = false
  try {
    for (const text of textsOf(file)) {
      for (const line of text.split('\n').filter(Boolean)) {
        const events = pastHeader ? library.decodeStorageRecord(JSON.parse(line)) : []
        pastHeader = true
        const foreign = events.find(({ type, ignorable }) => !ignorable && !library.KNOWN_SESSION_EVENT_TYPES.has(type))
        if (foreign) return void scan.foreign.push({ file, type: foreign.type })
      }
    }
  } catch (error) {
    // dsh mends a log that a crash cut short, but not one that starts wrong.
    if (!pastHeader && codeOf(error) !== 'Z_BUF_ERROR') scan.damaged.push(file)
  }
}

const [root = '', libraryFolder = ''] = process.argv.slice(2)
const library: SessionLibrary = await import(
  pathToFileURL(createRequire(join(libraryFolder, 'package.json')).resolve('@deepseek-ai/dsh-session')).href
)
const { total, logs } = newestLogs(root)
const scan: SessionScan = { total, read: 0, foreign: [], damaged: [] }
let bytesRead = 0
for (const { file, size } of logs) {
  if (bytesRead > MAX_BYTES) break
  inspect(file, library, scan)
  bytesRead += size
  scan.read++
}
console.log(JSON.stringify(scan))
