import type { SpendRecord } from '../../lib/spend/record.ts'
import { DAY_MS, utcDay } from '../../lib/values.ts'
import { Tally } from './tally.ts'

const LISTED_SESSIONS = 20

const noSpend = () => ({ requests: 0, costUsd: 0, unpricedRequests: 0, usageIn: 0, usageCached: 0, usageOut: 0 })
type Sums = ReturnType<typeof noSpend>

function add(sums: Sums, record: SpendRecord): void {
  sums.requests++
  if (record.costUsd === undefined) sums.unpricedRequests++
  else sums.costUsd += record.costUsd
  sums.usageIn += record.usageIn
  sums.usageCached += record.usageCached
  sums.usageOut += record.usageOut
}

const withRate = <Entry extends Sums>(sums: Entry) => ({
  ...sums,
  cacheHitRate: sums.usageIn > 0 ? sums.usageCached / sums.usageIn : null,
})

export type Spending = ReturnType<typeof withRate<Sums>>

const costliestFirst = <Entry extends Sums>(tally: Map<string, Entry>) =>
  [...tally].sort(([, a], [, b]) => b.costUsd - a.costUsd || b.usageIn - a.usageIn)

/** Adds up the spend ledger, which every composition keeps. */
export function spendTally() {
  const total = noSpend()
  const days = new Tally<Sums, number>(noSpend)
  const routes = new Tally(noSpend)
  const sessions = new Tally(() => ({ ...noSpend(), childrenCostUsd: 0 }))
  return {
    add(record: SpendRecord): void {
      add(total, record)
      add(days.of(Math.floor(record.ts / DAY_MS)), record)
      add(routes.of(record.route), record)
      if (typeof record.rootSessionId !== 'string') return
      const session = sessions.of(record.rootSessionId)
      add(session, record)
      if (record.sessionId !== record.rootSessionId) session.childrenCostUsd += record.costUsd ?? 0
    },
    summary: () => ({
      total: withRate(total),
      byDay: [...days]
        .sort(([a], [b]) => a - b)
        .map(([day, sums]) => ({ day: utcDay(day * DAY_MS), ...withRate(sums) })),
      byModel: costliestFirst(routes).map(([route, sums]) => ({ route, ...withRate(sums) })),
      sessionCount: sessions.size,
      bySession: costliestFirst(sessions)
        .slice(0, LISTED_SESSIONS)
        .map(([sessionId, sums]) => ({ sessionId, ...withRate(sums) })),
    }),
  }
}
