import { canonicalRoute } from '../../lib/dsh/routes.ts'
import type { SpendRecord } from '../../lib/spend/record.ts'
import { DAY_MS, utcDay } from '../../lib/values.ts'
import { Tally } from './tally.ts'

const LISTED_SESSIONS = 20

export const noSpend = () => ({
  costUsd: 0,
  requests: 0,
  unpricedRequests: 0,
  estimatedRequests: 0,
  usageIn: 0,
  usageCached: 0,
  usageCacheWrite: 0,
  usageOut: 0,
})

type Sums = ReturnType<typeof noSpend>

function add(sums: Sums, record: SpendRecord): void {
  sums.requests++
  if (typeof record.costUsd === 'number') sums.costUsd += record.costUsd
  else sums.unpricedRequests++
  if (record.estimated) sums.estimatedRequests++
  sums.usageIn += record.usageIn
  sums.usageCached += record.usageCached
  if (typeof record.usageCacheWrite === 'number') sums.usageCacheWrite += record.usageCacheWrite
  sums.usageOut += record.usageOut
}

const withRate = <Entry extends Sums>(sums: Entry) => ({
  ...sums,
  cacheHitRate: sums.usageIn > 0 ? sums.usageCached / sums.usageIn : null,
})

export type Spending = ReturnType<typeof withRate<Sums>>

const costliestFirst = <Key, Entry extends Sums>(tally: Map<Key, Entry>) =>
  [...tally].sort(([, a], [, b]) => b.costUsd - a.costUsd || b.usageIn - a.usageIn)

/** Joins the groups to which `keyOf` gives one key. Each keeps the name of its first. */
function joined(groups: [name: string, Sums][], keyOf: (name: string) => string): Map<string, Sums> {
  const names = new Map(groups.toReversed().map(([name]) => [keyOf(name), name]))
  const tally = new Tally(noSpend)
  for (const [name, sums] of groups) {
    const entry = tally.of(names.get(keyOf(name)) ?? name)
    for (const field of Object.keys(sums) as (keyof Sums)[]) entry[field] += sums[field]
  }
  return tally
}

/** An older record has no project or profile, and a request outside a session has no session. */
const nameOrNull = (value: unknown) => (typeof value === 'string' ? value : null)

/** Adds up the spend ledger, which every composition keeps. */
export function spendTally() {
  const total = noSpend()
  const days = new Tally<Sums, number>(noSpend)
  const routes = new Tally(noSpend)
  const projects = new Tally<Sums, string | null>(noSpend)
  const profiles = new Tally<Sums, string | null>(noSpend)
  const noSession = () => ({ project: null as string | null, firstTs: Infinity, ...noSpend(), childrenCostUsd: 0 })
  const sessions = new Tally<ReturnType<typeof noSession>, string | null>(noSession)

  function addToSession(record: SpendRecord): void {
    const session = sessions.of(nameOrNull(record.rootSessionId ?? record.sessionId))
    add(session, record)
    session.project ??= nameOrNull(record.project)
    session.firstTs = Math.min(session.firstTs, record.ts)
    if (record.rootSessionId && record.sessionId !== record.rootSessionId)
      session.childrenCostUsd += record.costUsd ?? 0
  }

  const sessionRow = ([sessionId, { firstTs, ...sums }]: [string | null, ReturnType<typeof noSession>]) => ({
    sessionId,
    firstRequest: new Date(firstTs).toISOString(),
    ...withRate(sums),
  })

  return {
    add(record: SpendRecord): void {
      add(total, record)
      add(days.of(Math.floor(record.ts / DAY_MS)), record)
      add(routes.of(record.route), record)
      add(projects.of(nameOrNull(record.project)), record)
      add(profiles.of(nameOrNull(record.profile)), record)
      addToSession(record)
    },
    everySession: () => costliestFirst(sessions).map(sessionRow),
    summary() {
      const byDay = [...days]
        .sort(([a], [b]) => a - b)
        .map(([day, sums]): [string, Sums] => [utcDay(day * DAY_MS), sums])
      const byMonth = joined(byDay, (day) => day.slice(0, 7))
      const byModel = joined(costliestFirst(routes), canonicalRoute)
      const named = costliestFirst(sessions).filter(([sessionId]) => sessionId !== null)
      return {
        total: withRate(total),
        byDay: byDay.map(([day, sums]) => ({ day, ...withRate(sums) })),
        byMonth: [...byMonth].map(([day, sums]) => ({ month: day.slice(0, 7), ...withRate(sums) })),
        byModel: costliestFirst(byModel).map(([route, sums]) => ({ route, ...withRate(sums) })),
        byProject: costliestFirst(projects).map(([project, sums]) => ({ project, ...withRate(sums) })),
        byProfile: costliestFirst(profiles).map(([profile, sums]) => ({ profile, ...withRate(sums) })),
        sessionCount: named.length,
        bySession: named.slice(0, LISTED_SESSIONS).map(sessionRow),
      }
    },
  }
}

export type SpendTally = ReturnType<typeof spendTally>
export type SpendSummary = ReturnType<SpendTally['summary']>
