import { join } from 'node:path'
import { parseRoute } from '../../lib/dsh/model.ts'
import { usingFile } from '../../lib/spend/file-fault.ts'
import { LimitLog } from '../../lib/spend/limit-log.ts'
import { leftOf, resetOf, type SpendSettings } from '../../lib/spend/limits.ts'
import { pricingOf } from '../../lib/spend/prices.ts'
import { isSpendRecord, type SpendRecord, spendFolder } from '../../lib/spend/record.ts'
import { limitsNow } from '../../lib/spend/standing.ts'
import { type AuditRecord, auditFolder, readAuditFailures } from '../../lib/store/audit.ts'
import { readRecords, recordFiles } from '../../lib/store/jsonl.ts'
import { mayHold, type Period } from '../../lib/store/period.ts'
import { readStops } from '../../lib/store/stops.ts'
import { activityTally } from './activity.ts'
import { type SpendSummary, spendTally } from './spending.ts'
import { stopTally } from './stops.ts'

export interface Query {
  stateDir: string
  period: Period
  /** A whole id. */
  session: string | undefined
  profiles: string[] | undefined
}

type StoredRecord = Record<string, unknown>

/** The end of the year 9999, past which a day has no plain date. */
const LAST_DATE = 253_402_300_799_999

const isAuditRecord = (line: StoredRecord): line is AuditRecord => typeof line.event === 'string'

const isWithin = (ts: number, { since, until }: Period) => ts >= since && ts < until

const timeText = (time: number | undefined) => (time && time < Infinity ? new Date(time).toISOString() : null)

/** Visits the period's records in a folder. Returns how many lines were damaged. */
function readFolder<Kind extends StoredRecord>(
  folder: string,
  period: Period,
  isKind: (line: StoredRecord) => line is Kind,
  visit: (record: Kind) => void,
): number {
  let damaged = 0
  function check(line: StoredRecord): void {
    const { ts } = line
    if (typeof ts !== 'number' || ts > LAST_DATE || !isKind(line)) damaged++
    else if (isWithin(ts, period)) visit(line)
  }
  for (const name of recordFiles(folder).filter((file) => mayHold(file, period))) {
    const progress = usingFile(join(folder, name), () => readRecords(join(folder, name), check))
    damaged += progress.damaged
  }
  return damaged
}

/** A session and its descendants. For one that is itself a child, only the audit log names them. */
function familyOf({ stateDir, period, session }: Query): Set<unknown> {
  const family = new Set<unknown>([session])
  readFolder(auditFolder(stateDir), { ...period, since: 0 }, isAuditRecord, ({ sessionId, childSessionId }) => {
    if (childSessionId && family.has(sessionId)) family.add(childSessionId)
  })
  return family
}

/** Whether a record is of the session that was asked for, if one was. */
function sessionFilter(query: Query): (record: SpendRecord | AuditRecord) => boolean {
  if (query.session === undefined) return () => true
  const family = familyOf(query)
  return ({ sessionId, rootSessionId }) => family.has(sessionId) || family.has(rootSessionId)
}

/** One pass over the ledger. */
export function gatherSpend(query: Query) {
  const { stateDir, period, session, profiles } = query
  const tally = spendTally()
  const isOfSession = sessionFilter(query)
  const sessionsOfProfiles = new Set<unknown>()
  let requestsWithNoProfile = 0
  const damagedLines = readFolder(spendFolder(stateDir), period, isSpendRecord, (record) => {
    if (!isOfSession(record)) return
    if (!profiles) return tally.add(record)
    if (record.profile === undefined) requestsWithNoProfile++
    if (!profiles.includes(record.profile ?? '')) return
    sessionsOfProfiles.add(record.sessionId ?? '')
    tally.add(record)
  })
  const filter = {
    since: timeText(period.since),
    until: timeText(period.until),
    session: session ?? null,
    profiles: profiles ?? null,
  }
  const summary = {
    madeAt: new Date().toISOString(),
    filter,
    spend: tally.summary(),
    requestsWithNoProfile,
    damagedLines,
  }
  return { tally, isOfSession, sessionsOfProfiles, summary }
}

export type SpendReport = ReturnType<typeof gatherSpend>['summary']

/** What is left now under each grant and each daily or monthly budget. */
const budgetsLeft = (stateDir: string, configs: SpendSettings[]) =>
  limitsNow(stateDir, configs).map((limit) => {
    const { rule, route = null, unit, cap, used } = limit
    return { rule, route, unit, cap, used, left: leftOf(limit), resetsAt: timeText(resetOf(limit, Date.now())) }
  })

/** When our prices for the models in use were current. */
function priceDates({ byModel }: SpendSummary, configs: SpendSettings[]): string[] {
  const used = byModel.flatMap(({ route }) => parseRoute(route) ?? [])
  const dates = configs.flatMap(({ routes }) => used.flatMap((route) => pricingOf(route, routes).date ?? []))
  return [...new Set(dates)].sort()
}

export function gatherReport(query: Query, configs: SpendSettings[]) {
  const { stateDir, period, session, profiles } = query
  const { summary, isOfSession, sessionsOfProfiles } = gatherSpend(query)
  const recorded = readStops(stateDir, { ...period, session, profiles })
  const [activity, stops] = [activityTally(), stopTally(recorded.stops)]
  const damaged = readFolder(auditFolder(stateDir), period, isAuditRecord, (record) => {
    // The audit log names no profile, but the ledger tells each session's.
    if (!isOfSession(record) || (profiles && !sessionsOfProfiles.has(record.sessionId))) return
    activity.add(record)
    stops.add(record)
  })
  const lost = readAuditFailures(stateDir).filter(({ ts }) => isWithin(ts, period))
  const failedAlerts = new LimitLog(stateDir).alertFailures(Date.now()).filter(({ ts }) => isWithin(ts, period))
  return {
    ...summary,
    budgets: budgetsLeft(stateDir, configs),
    priceDates: priceDates(summary.spend, configs),
    stops: stops.summary(),
    ...activity.summary(),
    failedAlerts: failedAlerts.map(({ ts, error }) => ({ time: timeText(ts), error })),
    damagedLines: summary.damagedLines + recorded.damaged + damaged,
    lostAuditRecords: lost.reduce((sum, failure) => sum + failure.lost, 0),
  }
}

export type UsageReport = ReturnType<typeof gatherReport>
