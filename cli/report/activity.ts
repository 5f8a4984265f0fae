import type { AuditRecord } from '../../lib/store/audit.ts'
import { Latencies, Tally, Top } from './tally.ts'

const NO_COUNTS = { sessions: 0, turns: 0, modelCalls: 0, toolCalls: 0, delegations: 0, droppedSpans: 0 }
const LISTED_SLOW_CALLS = 10

const COUNTERS = new Map<string, keyof typeof NO_COUNTS>([
  ['session_started', 'sessions'],
  ['turn_end', 'turns'],
  ['llm_request', 'modelCalls'],
  ['tool_call', 'toolCalls'],
  ['subagent_started', 'delegations'],
  ['spans_dropped', 'droppedSpans'],
])

const subjectOf = ({ tool, provider, model }: AuditRecord) => String(tool ?? (model ? `${provider}/${model}` : 'turn'))

const whenAndWhat = (record: AuditRecord) => ({
  time: new Date(record.ts).toISOString(),
  subject: subjectOf(record),
  sessionId: record.sessionId ?? null,
})

/** Adds up the audit log: what happened, what failed and what was slow. */
export function activityTally() {
  const counts = { ...NO_COUNTS }
  const calls = new Tally(() => ({ calls: 0, latencies: new Latencies() }))
  const failures = new Tally(() => new Tally(() => ({ count: 0 })))
  const slowest = new Top<AuditRecord>(LISTED_SLOW_CALLS, ({ latencyMs = 0 }) => latencyMs)
  const failovers = new Tally(() => new Tally(() => ({ count: 0, ts: 0 })))

  function addFailover(record: AuditRecord): void {
    const from = /^from=(\S+)/.exec(String(record.detail))?.[1]
    const entry = failovers.of(from ?? '').of(subjectOf(record))
    entry.count++
    entry.ts = Math.max(entry.ts, record.ts)
  }

  function addFailure(record: AuditRecord): void {
    if (record.errorClass) failures.of(subjectOf(record)).of(String(record.errorClass)).count++
  }

  function addCall(record: AuditRecord): void {
    addFailure(record)
    if (typeof record.latencyMs !== 'number') return
    const entry = calls.of(subjectOf(record))
    entry.calls++
    entry.latencies.add(record.latencyMs)
    slowest.add(record)
  }

  return {
    add(record: AuditRecord): void {
      const { event } = record
      const counter = COUNTERS.get(event)
      if (counter) counts[counter] += Number(record.count ?? 1)
      if (event === 'tool_call' || event === 'llm_request') addCall(record)
      else if (event === 'turn_end') addFailure(record)
      else if (event === 'route_decision' && record.rule === 'FAILOVER') addFailover(record)
    },
    summary: () => ({
      activity: counts,
      failovers: [...failovers]
        .flatMap(([from, targets]) =>
          [...targets].map(([to, { count, ts }]) => ({
            from: from || null,
            to,
            count,
            latest: new Date(ts).toISOString(),
          })),
        )
        .sort((a, b) => b.count - a.count),
      failures: [...failures]
        .flatMap(([subject, classes]) =>
          [...classes].map(([errorClass, { count }]) => ({ subject, errorClass, count })),
        )
        .sort((a, b) => b.count - a.count),
      latency: [...calls]
        .map(([subject, entry]) => ({
          subject,
          calls: entry.calls,
          p50Ms: entry.latencies.percentile(0.5),
          p95Ms: entry.latencies.percentile(0.95),
        }))
        .sort((a, b) => Number(b.p95Ms) - Number(a.p95Ms)),
      slowest: slowest.best().map((record) => ({ ...whenAndWhat(record), latencyMs: record.latencyMs ?? 0 })),
    }),
  }
}
