import { rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { required } from '../../lib/fields.ts'
import { appendLines, appendRecord, readRecords, recordFiles } from '../../lib/store/jsonl.ts'
import { DAY_MS, utcDay } from '../../lib/time.ts'
import type { ObservabilityConfig } from './config.ts'

type Retention = Pick<ObservabilityConfig, 'maxFileBytes' | 'retentionDays' | 'maxTotalBytes'>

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

/** Beside the audit folder, so that it can still be written when that folder is the trouble. */
export const auditFailuresFile = (stateDir: string): string => join(stateDir, 'audit-failures.jsonl')

export const noteAuditFailure = (stateDir: string, lost: number, error: string): void =>
  appendRecord(auditFailuresFile(stateDir), { v: 1, ts: Date.now(), lost, error } satisfies AuditFailure)

export function readAuditFailures(stateDir: string): AuditFailure[] {
  const failures: AuditFailure[] = []
  readRecords(auditFailuresFile(stateDir), (record) => v.is(AuditFailure, record) && failures.push(record))
  return failures
}
