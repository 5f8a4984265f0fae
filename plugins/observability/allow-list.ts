import { AUDIT_FIELDS, type AuditEvent } from '../../lib/store/audit-record.ts'
import { isRecord } from '../../lib/values.ts'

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
