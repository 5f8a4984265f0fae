/** A look at the name and the header of every stored session's log, by the rules that dsh lists them by. */
import { closeSync, type Dirent, existsSync, openSync, readdirSync, readSync } from 'node:fs'
import { sep } from 'node:path'
import { decompress } from 'fzstd'
import type { Line } from '../../lib/dsh/line.ts'
import { parseLogName, placeOf, readsFormat } from '../../lib/dsh/stored-sessions.ts'
import { realPath } from '../../lib/paths.ts'
import { codeOf, isRecord, parseJson } from '../../lib/values.ts'
import { isReadOnly } from './access.ts'

export type LogFault =
  /** Compressed where the profile does not compress, or the other way round. */
  | 'encoding'
  /** In a project's folder, as the first releases stored them. */
  | 'flat'
  | 'closed-folder'
  | 'closed-file'
  /** A project's folder that can be read, but takes no new session. */
  | 'read-only'
  /** Its first bytes are not what the compressor writes. */
  | 'damaged'
  /** It ends before its header does, or has none. */
  | 'empty'
  /** Its header has another format than its name says, or fields that dsh has dropped. */
  | 'mislabelled'
  | 'misplaced'
  | 'copy'

export interface SessionScan {
  total: number
  /** False if there were more sessions than the limit, and so none was opened. */
  isWhole: boolean
  /** `to` is where a misplaced session belongs. */
  faults: { kind: LogFault; path: string; to?: string }[]
}

export interface LogFolder {
  folder: string
  compressed: boolean
  line: Line
}

const ZSTD_MAGIC = 0xfd2fb528
/** Room for a header whose folder has the longest path that any system allows. */
const MAX_HEADER_BYTES = 1 << 16
const [stored, decoded] = [Buffer.alloc(MAX_HEADER_BYTES), Buffer.alloc(MAX_HEADER_BYTES)]

function firstBytes(file: string): Buffer {
  const descriptor = openSync(file, 'r')
  try {
    const start = stored.subarray(0, readSync(descriptor, stored, 0, 1024, 0))
    return start.length < 1024 || holdsHeader(start) ? start : stored.subarray(0, readSync(descriptor, stored))
  } finally {
    closeSync(descriptor)
  }
}

const isZstd = (bytes: Buffer) => bytes.length >= 4 && bytes.readUInt32LE(0) === ZSTD_MAGIC

/** dsh gives the header a frame of its own, with one block. The fields are those of RFC 8878, section 3.1.1. */
function firstFrameEnd(bytes: Buffer): number {
  const descriptor = bytes[4] ?? 0
  const [sizeFlag, isOneSegment, hasChecksum] = [descriptor >> 6, (descriptor >> 5) & 1, (descriptor >> 2) & 1]
  const block = 6 - isOneSegment + (sizeFlag ? 1 << sizeFlag : isOneSegment)
  return block + 3 > bytes.length ? Infinity : block + 3 + (bytes.readUIntLE(block, 3) >> 3) + 4 * hasChecksum
}

const holdsHeader = (bytes: Buffer) => (isZstd(bytes) ? firstFrameEnd(bytes) <= bytes.length : bytes.includes('\n'))

/** Node 20 cannot read zstd, so a library does. Undefined for a frame that does not decode. */
function decode(frame: Buffer): Buffer | undefined {
  try {
    decompress(frame, decoded.fill(0))
    return decoded
  } catch {
    return undefined
  }
}

type Header = Record<string, unknown> & { id: string; cwd?: string }

function readHeader(file: string, compressed: boolean): Header | LogFault {
  const bytes = firstBytes(file)
  if (compressed && bytes.length >= 4 && !isZstd(bytes)) return 'damaged'
  if (!holdsHeader(bytes)) return 'empty'
  const text = compressed ? decode(bytes.subarray(0, firstFrameEnd(bytes))) : bytes
  if (!text?.includes('\n')) return 'damaged'
  const header = parseJson(text.toString('utf8', 0, text.indexOf('\n')))
  const isHeader = isRecord(header) && typeof header.id === 'string' && typeof (header.cwd ?? '') === 'string'
  return isHeader ? (header as Header) : 'empty'
}

const isMislabelled = (header: Header, format: number, line: Line) =>
  'sandboxMode' in header || 'approvalPolicy' in header || (line === '0.2' && header.version !== format)

/** Stops short of opening the logs if there are more sessions than `limit`. */
export function scanSessions({ folder: root, compressed, line }: LogFolder, limit = Infinity): SessionScan {
  const faults: SessionScan['faults'] = []
  const report = (kind: LogFault, path: string, to?: string) => void faults.push({ kind, path, to })
  /** The ids of the sessions that are in their place. */
  const placed = new Set<string>()
  const strays: { folder: string; id: string; to: string }[] = []

  function entriesIn(folder: string): Dirent[] {
    try {
      return readdirSync(folder, { withFileTypes: true })
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') report('closed-folder', folder)
      return []
    }
  }

  function sessionsIn(project: string): string[] {
    return entriesIn(project).flatMap((entry) => {
      const path = project + sep + entry.name
      if (entry.isFile() && /\.jsonl(?:\.zstd)?$/.test(entry.name)) report('flat', path)
      return entry.isDirectory() ? path : []
    })
  }

  /** dsh opens the log in the newest format that it reads. */
  function logIn(folder: string): { file: string; format: number } | undefined {
    let newest: { file: string; format: number } | undefined
    for (const entry of entriesIn(folder)) {
      const log = parseLogName(entry.name)
      if (!log || !readsFormat(line, log.format)) continue
      const file = folder + sep + entry.name
      if (log.compressed !== compressed) report('encoding', file)
      else if (!entry.isFile() && !entry.isSymbolicLink()) report('closed-file', file)
      else if (log.format >= (newest?.format ?? 0)) newest = { file, format: log.format }
    }
    return newest
  }

  function judge(folder: string, file: string, format: number): void {
    const header = readHeader(file, compressed)
    if (typeof header === 'string') report(header, file)
    else if (isMislabelled(header, format, line)) report('mislabelled', file)
    else locate(folder, header)
  }

  function locate(folder: string, header: Header): void {
    const to = [root, ...placeOf(header)].join(sep)
    if (to !== folder && realPath(to) !== realPath(folder)) strays.push({ folder, id: header.id, to })
    else if (placed.has(header.id)) report('copy', folder)
    else placed.add(header.id)
  }

  const projects = entriesIn(root).flatMap((entry) => (entry.isDirectory() ? root + sep + entry.name : []))
  const sessions = projects.flatMap(sessionsIn)
  const isReported = (project: string) => faults.some(({ path }) => path === project)
  for (const project of projects.filter(isReadOnly)) if (!isReported(project)) report('read-only', project)
  const isWhole = sessions.length <= limit
  for (const folder of isWhole ? sessions : []) {
    const log = logIn(folder)
    try {
      if (log) judge(folder, log.file, log.format)
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') report('closed-file', log?.file ?? folder)
    }
  }
  for (const { folder, id, to } of strays) {
    if (placed.has(id) || existsSync(to)) report('copy', folder)
    else report('misplaced', folder, to)
    placed.add(id)
  }
  return { total: sessions.length, isWhole, faults }
}
