import { stopsByRule } from '../../lib/operator/stops.ts'
import type { AuditRecord } from '../../lib/store/audit.ts'
import { OUTCOMES, type StopOutcome, type StopRecord } from '../../lib/store/stops.ts'
import { Tally } from './tally.ts'

const LISTED_STOPS = 50

const DECISIONS = { denied: 'deny', asked: 'ask', approved: 'allow', monitored: 'allow', redacted: 'allow' }

function outcomeOf({ decision, outcome }: AuditRecord): StopOutcome {
  if (decision === 'deny') return 'denied'
  if (outcome === 'cancelled') return outcome
  return outcome === 'rejected' ? 'refused' : 'unattended'
}

/** The audit log is kept for longer than the record of stops, but knows neither the call nor the reason. */
const asStop = (record: AuditRecord): StopRecord => ({
  v: 1,
  ts: record.ts,
  project: '',
  sessionId: record.sessionId,
  tool: String(record.tool ?? (record.model ? 'model' : 'turn')),
  call: record.model && !record.tool ? `${record.provider}/${record.model}` : '',
  rule: String(record.rule),
  reason: '',
  outcome: outcomeOf(record),
})

const listed = ({ ts, tool, call, rule, reason, outcome, project, sessionId }: StopRecord) => ({
  time: new Date(ts).toISOString(),
  subject: tool === 'model' ? call : tool,
  sessionId: sessionId ?? null,
  project,
  tool,
  call,
  rule,
  reason,
  decision: DECISIONS[OUTCOMES[outcome]],
  outcome,
})

/** Adds up the `recorded` stops, and those of the audit log that came before them. */
export function stopTally(recorded: StopRecord[]) {
  const earlier: StopRecord[] = []
  const monitored = new Tally(() => ({ count: 0 }))
  const recordStart = recorded[0]?.ts ?? Infinity

  return {
    add(record: AuditRecord): void {
      if (record.event !== 'decision' || (record.decision !== 'ask' && record.decision !== 'deny')) return
      if (record.monitored) monitored.of(String(record.rule)).count++
      else if (record.ts < recordStart && record.purpose !== 'session-title') earlier.push(asStop(record))
    },
    summary() {
      const stops = [...earlier.sort((a, b) => a.ts - b.ts), ...recorded]
      const { stopped, notStopped } = stopsByRule(stops)
      // Under `core` only the record counts what was monitored. Elsewhere the audit log counts it too.
      for (const { rule, count } of notStopped) monitored.of(rule).count = Math.max(count, monitored.of(rule).count)
      return {
        byRule: stopped,
        notStopped: [...monitored].map(([rule, { count }]) => ({ rule, count })).sort((a, b) => b.count - a.count),
        latest: stops.slice(-LISTED_STOPS).reverse().map(listed),
      }
    },
  }
}
