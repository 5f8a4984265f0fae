import { type AuditEvent, auditWriter, copyAllowed, noteAuditFailure } from '../../lib/store/audit.ts'
import { notify } from '../../lib/text.ts'
import { messageOf } from '../../lib/values.ts'
import type { ObservabilityConfig } from './config.ts'

const FLUSH_AFTER_MS = 200
const FLUSH_AT_RECORDS = 1000

/** Queues records and writes them in batches. Nothing here throws: a failed write is counted and shown. */
export function openAuditLog(stateDir: string, config: ObservabilityConfig) {
  const write = auditWriter(stateDir, config)
  const stats = { written: 0, lost: 0 }
  let queue: object[] = []
  let timer: NodeJS.Timeout | undefined
  let seq = 0
  let unreported = { lost: 0, error: '' }

  function reportLosses(): void {
    if (unreported.lost === 0) return
    try {
      noteAuditFailure(stateDir, unreported.lost, unreported.error)
      unreported = { lost: 0, error: '' }
    } catch {
      // The whole disk is failing. The count is kept for the next try, and stderr has been told.
    }
  }

  function flush(): void {
    clearTimeout(timer)
    timer = undefined
    const batch = queue
    if (batch.length === 0) return
    queue = []
    try {
      write(
        batch.map((record) => JSON.stringify(record)),
        Date.now(),
      )
      stats.written += batch.length
      reportLosses()
    } catch (error) {
      const isFirst = stats.lost === 0
      stats.lost += batch.length
      unreported = { lost: unreported.lost + batch.length, error: messageOf(error) }
      if (!isFirst) return
      notify(`The audit log cannot be written, so records are being lost: ${unreported.error}`)
      reportLosses()
    }
  }

  return {
    flush,
    stats: () => ({ ...stats }),
    record(event: AuditEvent): void {
      queue.push(copyAllowed(event, { v: 1, ts: Date.now(), pid: process.pid, seq: ++seq }))
      if (queue.length >= FLUSH_AT_RECORDS) flush()
      else timer ??= setTimeout(flush, FLUSH_AFTER_MS).unref()
    },
    close(): void {
      flush()
      reportLosses()
      if (stats.lost > 0) notify(`${stats.lost} audit records could not be written.`)
    },
  }
}
