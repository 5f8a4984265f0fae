import type { AuditRecord } from '../../lib/store/audit.ts'
import { Latencies, Tally, Top } from './tally.ts'

const NO_COUNTS = { sessions: 0, turns: 0, modelCalls: 0, toolCalls: 0, delegations: 0, droppedSpans: 0 }
const LISTED_STOPS = 50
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

/** Adds up the audit log: what was stopped, what failed and what was slow. */
export function activityTally() {
  const counts = { ...NO_COUNTS }
  const rules = new Tally(() => ({ denied: 0, asked: 0, monitored: 0 }))
  const calls = new Tally(() => ({ calls: 0, latencies: new Latencies() }))
  const failures = new Tally(() => new Tally(() => ({ count: 0 })))
  const stops = new Top<AuditRecord>(LISTED_STOPS, ({ ts }) => ts)
  const slowest = new Top<AuditRecord>(LISTED_SLOW_CALLS, ({ latencyMs = 0 }) => latencyMs)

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

  function addDecision(record: AuditRecord): void {
    if (record.decision !== 'ask' && record.decision !== 'deny') return
    const outcome = record.decision === 'ask' ? 'asked' : 'denied'
    rules.of(String(record.rule))[record.monitored ? 'monitored' : outcome]++
    if (!record.monitored) stops.add(record)
  }

  return {
    add(record: AuditRecord): void {
      const { event } = record
      const counter = COUNTERS.get(event)
      if (counter) counts[counter] += Number(record.count ?? 1)
      if (event === 'tool_call' || event === 'llm_request') addCall(record)
      else if (event === 'decision') addDecision(record)
      else if (event === 'turn_end') addFailure(record)
    },
    summary: () => ({
      activity: counts,
      stops: {
        byRule: [...rules]
          .map(([rule, entry]) => ({ rule, ...entry }))
          .sort((a, b) => b.denied + b.asked - a.denied - a.asked),
        latest: stops
          .best()
          .map((record) => ({ ...whenAndWhat(record), rule: String(record.rule), decision: String(record.decision) })),
      },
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
