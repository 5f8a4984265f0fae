import { join } from 'node:path'
import type { SpendSettings } from '../../lib/spend/limits.ts'
import { isSpendRecord, spendFolder } from '../../lib/spend/record.ts'
import { limitsNow } from '../../lib/spend/standing.ts'
import { type AuditRecord, auditFolder, readAuditFailures } from '../../lib/store/audit.ts'
import { readRecords, recordFiles } from '../../lib/store/jsonl.ts'
import { mayHold, type Period } from '../../lib/store/period.ts'
import { readStops } from '../../lib/store/stops.ts'
import { activityTally } from './activity.ts'
import { spendTally } from './spending.ts'
import { stopTally } from './stops.ts'

interface Query {
  stateDir: string
  period: Period
  session: string | undefined
  configs: SpendSettings[]
}

type StoredRecord = Record<string, unknown>

const LAST_DATE = 8.64e15

const isAuditRecord = (line: StoredRecord): line is AuditRecord => typeof line.event === 'string'

/** What is left today under each grant and daily budget. */
function budgetsLeft({ stateDir, configs }: Query) {
  return limitsNow(stateDir, configs).map(({ rule, route = null, unit, cap, used }) => ({
    rule,
    route,
    unit,
    cap,
    used,
    left: Math.max(0, cap - used),
  }))
}

/** One pass over the records. */
export function gatherReport(query: Query) {
  const { stateDir, period, session } = query
  // The session and its descendants, as they are found.
  const family = new Set<unknown>([session])
  const inPeriod = (ts: number) => ts >= period.since && ts < period.until
  const recorded = readStops(stateDir, { ...period, session })
  let damagedLines = recorded.damaged

  function read<Kind extends StoredRecord>(
    folder: string,
    isKind: (line: StoredRecord) => line is Kind,
    add: (record: Kind) => void,
  ): void {
    for (const file of recordFiles(folder).filter((name) => mayHold(name, period))) {
      const { damaged } = readRecords(join(folder, file), (line) => {
        const { ts, sessionId, rootSessionId, childSessionId } = line
        if (typeof ts !== 'number' || ts > LAST_DATE || !isKind(line)) return void damagedLines++
        if (session !== undefined && !family.has(sessionId) && rootSessionId !== session) return
        if (session !== undefined && childSessionId) family.add(childSessionId)
        if (inPeriod(ts)) add(line)
      })
      damagedLines += damaged
    }
  }

  const [activity, stops, spend] = [activityTally(), stopTally(recorded.stops), spendTally()]
  // The audit log first: it names the children of a session that is itself a child.
  read(auditFolder(stateDir), isAuditRecord, (record) => {
    activity.add(record)
    stops.add(record)
  })
  read(spendFolder(stateDir), isSpendRecord, spend.add)
  const bound = (time: number) => (time > 0 && time < Infinity ? new Date(time).toISOString() : null)
  return {
    filter: { since: bound(period.since), until: bound(period.until), session: session ?? null },
    spend: spend.summary(),
    budgets: budgetsLeft(query),
    stops: stops.summary(),
    ...activity.summary(),
    damagedLines,
    lostAuditRecords: readAuditFailures(stateDir).reduce((sum, { ts, lost }) => sum + (inPeriod(ts) ? lost : 0), 0),
  }
}

export type UsageReport = ReturnType<typeof gatherReport>
