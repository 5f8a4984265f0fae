/** A script for dsh's Node: `session-scan SESSIONS_FOLDER LINE PERSISTENCE_PACKAGE [--no-old]`. It only reads. */
import { readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { zstdDecompressSync } from 'node:zlib'
import type { Line } from '../../lib/dsh/line.ts'
import { logJudge, parseLogName, readsFormat } from '../../lib/dsh/stored-sessions.ts'
import { entriesOf } from '../../lib/paths.ts'

export interface SessionScan {
  total: number
  read: number
  /** How many of those are in a format that 0.1 wrote. */
  old: number
  /** Logs with an event that dsh neither knows nor may ignore. */
  foreign: { file: string; type: string }[]
}

interface Log {
  file: string
  format: number
  size: number
  changed: number
}

const [root = '', line = '', persistence = '', noOld] = process.argv.slice(2)

/** The work is bounded, however many sessions are stored. */
const MAX_LOGS = 40
const MAX_BYTES = 1 << 20
const ENOUGH_CANDIDATES = 1000

const newestFirst = (a: { changed: number }, b: { changed: number }) => b.changed - a.changed

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? folder + sep + entry.name : []))

/** dsh opens the log in the newest format that it reads. */
function logIn(folder: string): Log | [] {
  const logs = entriesOf(folder).flatMap(({ name }) => {
    const log = parseLogName(name)
    return log && readsFormat(line as Line, log.format) ? { file: folder + sep + name, format: log.format } : []
  })
  const [newest] = logs.sort((a, b) => b.format - a.format)
  const stats = newest && statSync(newest.file, { throwIfNoEntry: false })
  return newest && stats?.isFile() ? { ...newest, size: stats.size, changed: stats.mtimeMs } : []
}

/** A project's folder changes when a session starts in it, so the newest logs are in the newest projects. */
function newestLogs(root: string) {
  const projects = foldersIn(root)
    .map((folder) => ({ sessions: foldersIn(folder), changed: statSync(folder).mtimeMs }))
    .sort(newestFirst)
  let candidates: Log[] = []
  for (const { sessions } of projects) {
    if (candidates.length < ENOUGH_CANDIDATES) candidates = candidates.concat(sessions.flatMap(logIn))
  }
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

const load = (name: string) =>
  import(pathToFileURL(createRequire(join(persistence, 'package.json')).resolve(name)).href)

function* rowsOf(file: string) {
  for (const text of textsOf(file)) {
    for (const row of text.split('\n').filter(Boolean)) yield JSON.parse(row)
  }
}

/** dsh repairs a log that a crash cut short. */
async function inspect({ file, format }: Log, scan: SessionScan): Promise<void> {
  const rows = rowsOf(file)
  let header: object | undefined
  try {
    header = rows.next().value
  } catch {
    // The check of every log's header names this one.
  }
  if (!header || (noOld && format === 0)) return
  const foreignTypeIn = await logJudge(load, header, format)
  try {
    for (const row of rows) {
      const type = foreignTypeIn(row)
      if (type) return void scan.foreign.push({ file, type })
    }
  } catch {
    // The rest was cut short.
  }
}

const { total, logs } = newestLogs(root)
const scan: SessionScan = { total, read: 0, old: 0, foreign: [] }
let bytesRead = 0
for (const log of logs) {
  if (bytesRead > MAX_BYTES) break
  await inspect(log, scan)
  bytesRead += log.size
  scan.read++
  if (log.format === 0) scan.old++
}
console.log(JSON.stringify(scan))
