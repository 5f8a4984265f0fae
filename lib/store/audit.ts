import { rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { required } from '../fields.ts'
import { DAY_MS, isRecord, utcDay } from '../values.ts'
import { COST_CLASSES, DECISIONS, RISKS, VERIFICATION_STATUSES } from '../vocabulary.ts'
import { appendLines, appendRecord, readRecords, recordFiles } from './jsonl.ts'

const label = (description: string) => v.optional(v.pipe(v.string(), v.maxLength(256), v.description(description)))
const quantity = (description: string) => v.optional(v.pipe(v.number(), v.minValue(0), v.description(description)))
const choice = <const Options extends readonly string[]>(description: string, options: Options) =>
  v.optional(v.pipe(v.picklist(options), v.description(description)))

/** The allow-list: a field that is not named here never reaches the log. None may hold arguments or message text. */
export const AUDIT_FIELDS = {
  sessionId: label('The session.'),
  rootSessionId: label('The session that a person started, when this one is its child.'),
  childSessionId: label('The session that a delegation started.'),
  turn: quantity('The turn within the session.'),
  step: quantity('The step within the turn.'),
  plugin: label('The row that decided.'),
  provider: label('The model provider, or the subagent provider of a delegation.'),
  model: label('The model.'),
  purpose: label('Why a model was called outside the agent loop.'),
  costClass: choice('The cost class of the route.', COST_CLASSES),
  latencyMs: quantity('How long it took.'),
  ttftMs: quantity('Time to the first chunk of a model response.'),
  usageIn: quantity('Input tokens, cached ones included.'),
  usageCached: quantity('Input tokens read from the cache.'),
  usageOut: quantity('Output tokens.'),
  costUsd: quantity('The cost, where the route has a known price.'),
  tool: label('The tool.'),
  callId: label('The tool call.'),
  risk: choice('The risk class of the tool.', RISKS),
  decision: choice('What was decided.', DECISIONS),
  rule: label('The rule that decided.'),
  monitored: v.optional(v.pipe(v.boolean(), v.description('True when the decision was recorded but not enforced.'))),
  outcome: label('How it ended.'),
  errorClass: label('The code of a failure.'),
  findings: v.optional(v.pipe(v.record(v.string(), v.number()), v.description('Sensitive matches, counted by kind.'))),
  count: quantity('How many, for an event that counts something.'),
  verificationId: label('The validator.'),
  verificationStatus: choice('The result of the validator.', VERIFICATION_STATUSES),
  detail: label('Reason codes and labels from config.'),
}

export const AuditRecord = v.strictObject({
  v: v.pipe(v.literal(1), v.description('The format version.')),
  ts: v.pipe(v.number(), v.description('Milliseconds since the Unix epoch.')),
  pid: v.pipe(v.number(), v.description('The dsh process.')),
  seq: v.pipe(v.number(), v.description('The order within that process.')),
  event: v.pipe(v.string(), v.description('What happened.')),
  ...AUDIT_FIELDS,
})

export type AuditRecord = v.InferOutput<typeof AuditRecord>

export type AuditEvent = Omit<AuditRecord, 'v' | 'ts' | 'pid' | 'seq'>

const MAX_LABEL = 256
const FIELDS = new Set(['event', ...Object.keys(AUDIT_FIELDS)])

const countsIn = (findings: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(findings).filter(([, count]) => typeof count === 'number'))

/** Copies onto `record` only the fields that the schema names, whatever a caller passed. */
export function copyAllowed(event: AuditEvent, record: Record<string, unknown>): Record<string, unknown> {
  for (const field in event) {
    const value = event[field as keyof AuditEvent]
    if (value === undefined || !FIELDS.has(field)) continue
    if (typeof value === 'string') record[field] = value.slice(0, MAX_LABEL)
    else if (typeof value !== 'object') record[field] = value
    else if (field === 'findings' && isRecord(value)) record[field] = countsIn(value)
  }
  return record
}

interface Retention {
  maxFileBytes: number
  retentionDays: number
  maxTotalBytes: number
}

export const auditFolder = (stateDir: string): string => join(stateDir, 'audit')

const AUDIT_FILE = /^\d{4}-\d\d-\d\d\.\d+\.jsonl$/

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0

function prune(folder: string, { retentionDays, maxTotalBytes }: Retention, now: number): void {
  const firstDay = utcDay(Math.max(0, now - retentionDays * DAY_MS))
  let total = 0
  for (const name of recordFiles(folder)
    .filter((file) => AUDIT_FILE.test(file))
    .reverse()) {
    total += sizeOf(join(folder, name))
    if (name < firstDay || total > maxTotalBytes) rmSync(join(folder, name), { force: true })
  }
}

/** Appends to `DAY.PART.jsonl`. Rotation renames nothing, so processes that share the folder need no lock. */
export function auditWriter(stateDir: string, retention: Retention): (lines: string[], now: number) => void {
  const folder = auditFolder(stateDir)
  let current = { day: '', part: 0 }
  const file = () => join(folder, `${current.day}.${String(current.part).padStart(4, '0')}.jsonl`)
  return (lines, now) => {
    if (current.day !== utcDay(now)) current = { day: utcDay(now), part: 0 }
    while (sizeOf(file()) >= retention.maxFileBytes) current.part++
    if (sizeOf(file()) === 0) prune(folder, retention, now)
    appendLines(file(), lines)
  }
}

export const AuditFailure = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  lost: required('Audit records that could not be written.', v.number()),
  error: required('The last error.', v.string()),
})

export type AuditFailure = v.InferOutput<typeof AuditFailure>

/** Beside the audit folder, so that it can still be written when that folder cannot. */
export const auditFailuresFile = (stateDir: string): string => join(stateDir, 'audit-failures.jsonl')

export const noteAuditFailure = (stateDir: string, lost: number, error: string): void =>
  appendRecord(auditFailuresFile(stateDir), { v: 1, ts: Date.now(), lost, error } satisfies AuditFailure)

export function readAuditFailures(stateDir: string): AuditFailure[] {
  const failures: AuditFailure[] = []
  readRecords(auditFailuresFile(stateDir), (record) => v.is(AuditFailure, record) && failures.push(record))
  return failures
}
