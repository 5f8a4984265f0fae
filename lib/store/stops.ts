import { rmSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { optional, required } from '../fields.ts'
import { DAY_MS, utcDay } from '../values.ts'
import { appendRecord, readRecords, recordFiles } from './jsonl.ts'

/** How a stop can end, and what each ending counts as. */
export const OUTCOMES = {
  denied: 'denied',
  refused: 'asked',
  cancelled: 'asked',
  unattended: 'asked',
  approved: 'approved',
  'allowed-once': 'approved',
  'auto-approved': 'approved',
  monitored: 'monitored',
  redacted: 'redacted',
} as const

export type StopOutcome = keyof typeof OUTCOMES

/** One line of `stops/<day>.jsonl`. */
export const StopRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  project: required("The root of the session's repository, or else its workspace.", v.string()),
  profile: optional("dsh's profile.", v.string()),
  sessionId: optional('The session.', v.string()),
  parentIds: optional('The sessions that it works for, nearest first.', v.array(v.string())),
  tool: required('The tool; `model` for a model request, and `turn` for anything else.', v.string()),
  call: required('The command, path, arguments or route, redacted and cut.', v.string()),
  rule: required('The rule.', v.string()),
  reason: required('Why, redacted and cut.', v.string()),
  outcome: required('How it ended.', v.picklist(Object.keys(OUTCOMES) as StopOutcome[])),
  token: optional('What `supreme allow once` takes for this call.', v.string()),
})

export type StopRecord = v.InferOutput<typeof StopRecord>

export const KEPT_DAYS = 30

export const stopsFolder = (stateDir: string): string => join(stateDir, 'stops')

const firstKeptDay = (now: number) => utcDay(now - KEPT_DAYS * DAY_MS)

const dayFiles = (stateDir: string) =>
  recordFiles(stopsFolder(stateDir))
    .filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name))
    .map((name) => ({ day: name.slice(0, 10), file: join(stopsFolder(stateDir), name) }))

export function removeOldStops(stateDir: string, now = Date.now()): void {
  for (const { day, file } of dayFiles(stateDir)) if (day < firstKeptDay(now)) rmSync(file, { force: true })
}

export const appendStop = (stateDir: string, record: StopRecord): void =>
  appendRecord(join(stopsFolder(stateDir), `${utcDay(record.ts)}.jsonl`), record)

export interface StopQuery {
  /** From `since`, up to but not including `until`. */
  since?: number
  until?: number
  rule?: string
  /** An id, or the start of one. Its children are included. */
  session?: string
  profiles?: string[]
  /** Only this many, the latest. Older files are then not read. */
  latest?: number
}

/** Several times quicker than the schema, which matters for a month of records. */
const isStop = (line: Record<string, unknown>): line is StopRecord =>
  typeof line.ts === 'number' &&
  [line.project, line.tool, line.call, line.rule, line.reason].every((field) => typeof field === 'string') &&
  Object.hasOwn(OUTCOMES, String(line.outcome)) &&
  (line.parentIds === undefined || Array.isArray(line.parentIds))

function matches({ ts, rule, profile = '', sessionId = '', parentIds = [] }: StopRecord, query: StopQuery): boolean {
  const { since = 0, until = Infinity, session } = query
  if (ts < since || ts >= until || (query.rule !== undefined && rule !== query.rule)) return false
  if (query.profiles && !query.profiles.includes(profile)) return false
  return session === undefined || [sessionId, ...parentIds].some((id) => String(id).startsWith(session))
}

/** The stops of the last 30 days that match, newest last, and how many lines could not be read. */
export function readStops(stateDir: string, query: StopQuery = {}, now = Date.now()) {
  const { since = 0, until = Infinity, latest = Infinity } = query
  const stops: StopRecord[] = []
  let damaged = 0
  for (const { day, file } of dayFiles(stateDir).reverse()) {
    const start = Date.parse(day)
    if (stops.length >= latest || day < firstKeptDay(now) || start + DAY_MS <= since) break
    if (start >= until) continue
    const progress = readRecords(file, (line) => {
      if (!isStop(line) || Math.abs(line.ts - start) > DAY_MS) damaged++
      else if (matches(line, query)) stops.push(line)
    })
    damaged += progress.damaged
  }
  return { stops: stops.sort((a, b) => a.ts - b.ts).slice(-latest), damaged }
}
