import { appendFileSync, closeSync, mkdirSync, openSync, readdirSync, readSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { codeOf, isRecord, parseJson } from '../values.ts'

const NEWLINE = 0x0a
const CHUNK_BYTES = 1 << 18
/** Far above any record of ours. A longer line is damage, and is skipped without being held in memory. */
const MAX_LINE_BYTES = 1 << 24

/**
 * Appends in one write, which processes sharing the file cannot interleave.
 * The leading newline ends any line that a crash left torn, so that it cannot swallow ours.
 */
export function appendLines(file: string, lines: readonly string[]): void {
  const append = () => appendFileSync(file, `\n${lines.join('\n')}\n`, { mode: 0o600 })
  try {
    append()
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    append()
  }
}

export const appendRecord = (file: string, record: object): void => appendLines(file, [JSON.stringify(record)])

export interface ReadProgress {
  /** Just past the last whole line: pass it back to read only what is new. */
  offset: number
  /** Lines that were not JSON objects. */
  damaged: number
}

export function unlessMissing<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw error
  }
}

function parseRecord(line: string): Record<string, unknown> | undefined {
  const value = parseJson(line)
  return isRecord(value) ? value : undefined
}

/** Visits each record from `start` on, in flat memory. A missing file is an empty one. */
export function readRecords(file: string, visit: (record: Record<string, unknown>) => void, start = 0): ReadProgress {
  const progress = { offset: start, damaged: 0 }
  const size = unlessMissing(() => statSync(file, { throwIfNoEntry: false }))?.size ?? 0
  const descriptor = size > start ? unlessMissing(() => openSync(file, 'r')) : undefined
  if (descriptor === undefined) return progress
  let buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - start + 1))
  try {
    for (;;) {
      const bytes = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, progress.offset))
      const atEnd = bytes.length < buffer.length
      const wholeLines = bytes.lastIndexOf(NEWLINE) + 1
      for (const line of bytes.toString('utf8', 0, wholeLines).split('\n')) {
        const trimmed = line.trim()
        const record = trimmed && parseRecord(trimmed)
        if (record) visit(record)
        else if (trimmed) progress.damaged++
      }
      progress.offset += wholeLines
      if (atEnd) {
        // An editor may have dropped the last newline. A tail that does not parse may still be being written.
        const last = wholeLines < bytes.length && parseRecord(bytes.toString('utf8', wholeLines).trim())
        if (!last) return progress
        visit(last)
        return { ...progress, offset: progress.offset + bytes.length - wholeLines }
      }
      if (wholeLines > 0) continue
      if (buffer.length < MAX_LINE_BYTES) buffer = Buffer.allocUnsafe(buffer.length * 4)
      else progress.offset += buffer.length
    }
  } finally {
    closeSync(descriptor)
  }
}

/** The JSONL files of a folder, by name. */
export const recordFiles = (folder: string): string[] =>
  (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith('.jsonl')).sort()
