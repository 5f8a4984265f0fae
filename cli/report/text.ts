import { formatAmount } from '../../lib/operator/limits.ts'
import { ENDINGS, shortCallText } from '../../lib/operator/stops.ts'
import { formatCount, formatPercent, formatUsd, printable } from '../../lib/text.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { UsageReport } from './gather.ts'
import type { Spending } from './spending.ts'

/** The report in words and tables, which the terminal and the page both show. */
export interface Table {
  title: string
  header: string[]
  rows: string[][]
}

function duration(ms: number | null): string {
  if (ms === null) return '-'
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`
}

const minute = (time: string) => time.slice(0, 16).replace('T', ' ')
const rate = (share: number | null) => (share === null ? '-' : formatPercent(share))
const cost = ({ costUsd, unpricedRequests }: Spending) => formatUsd(costUsd) + (unpricedRequests > 0 ? '+' : '')

const SPEND_HEADER = ['Cost', 'Requests', 'Tokens in', 'Tokens out', 'Cache hits']
const spendCells = (spent: Spending) => [
  cost(spent),
  ...[spent.requests, spent.usageIn, spent.usageOut].map(formatCount),
  rate(spent.cacheHitRate),
]

export function filterText({ filter: { since, until, session } }: UsageReport): string {
  const parts = [since && `from ${minute(since)}`, until && `until ${minute(until)}`, session && `session ${session}`]
  return `${parts.filter(Boolean).join(', ') || 'all records'}; times in UTC`
}

export const headlines = ({ spend: { total }, stops, activity }: UsageReport): [label: string, figure: string][] => [
  ['Spent', cost(total)],
  [
    'Tokens',
    (total.usageIn + total.usageOut).toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 }),
  ],
  ['Cache hits', rate(total.cacheHitRate)],
  ['Turns', formatCount(activity.turns)],
  ['Tool calls', formatCount(activity.toolCalls)],
  ['Stops', formatCount(stops.byRule.reduce((sum, { denied, asked }) => sum + denied + asked, 0))],
]

/** A day that misses the cache after one that hit it usually means that something now changes the prompt's start. */
function cacheCollapse({ spend }: UsageReport): string | undefined {
  const [before, last] = spend.byDay.filter(({ requests }) => requests >= 20).slice(-2)
  if (!before || !last) return undefined
  const [was, now] = [Number(before.cacheHitRate), Number(last.cacheHitRate)]
  if (was < 0.5 || now > was / 2) return undefined
  return `Cache hits fell from ${rate(before.cacheHitRate)} to ${rate(last.cacheHitRate)} on ${last.day}. Look for a plugin that puts changing text in the system prompt.`
}

export function notes(report: UsageReport): string[] {
  const { spend, stops, activity, damagedLines, lostAuditRecords } = report
  const hasAudit = activity.turns + activity.modelCalls + activity.toolCalls > 0
  return [
    !hasAudit && spend.total.requests === 0 && stops.latest.length === 0 && 'No records match.',
    !hasAudit &&
      spend.total.requests > 0 &&
      'There is no audit log here, so activity is unknown. The core composition keeps none.',
    spend.total.unpricedRequests > 0 &&
      `+ marks costs that leave out ${formatCount(spend.total.unpricedRequests)} requests on routes with no known price.`,
    cacheCollapse(report),
    damagedLines > 0 && `Damaged lines skipped: ${formatCount(damagedLines)}.`,
    lostAuditRecords > 0 && `Audit records that could not be written: ${formatCount(lostAuditRecords)}.`,
    activity.droppedSpans > 0 && `Trace spans dropped: ${formatCount(activity.droppedSpans)}.`,
  ].filter((note) => typeof note === 'string')
}

export const tablesOf = ({ spend, budgets, stops, failures, latency, slowest }: UsageReport) =>
  ({
    budgets: {
      title: 'Left today',
      header: ['Limit', 'Left', 'Used', 'Cap'],
      rows: budgets.map(({ rule, route, unit, left, used, cap }) => [
        route ? `${route} (${rule})` : rule,
        ...[left, used, cap].map((amount) => formatAmount(unit, amount)),
      ]),
    },
    days: {
      title: 'Spend by day',
      header: ['Day', ...SPEND_HEADER],
      rows: spend.byDay.map((day) => [day.day, ...spendCells(day)]).reverse(),
    },
    models: {
      title: 'Spend by model',
      header: ['Model', ...SPEND_HEADER],
      rows: spend.byModel.map((model) => [model.route, ...spendCells(model)]),
    },
    sessions: {
      title: `Dearest sessions (of ${formatCount(spend.sessionCount)}), with their children`,
      header: ['Session', ...SPEND_HEADER, 'By children'],
      rows: spend.bySession.map((session) => [
        session.sessionId,
        ...spendCells(session),
        formatUsd(session.childrenCostUsd),
      ]),
    },
    rules: {
      title: 'Stops by rule',
      header: ['Rule', 'Denied', 'Not approved', 'Approved'],
      rows: stops.byRule.map(({ rule, denied, asked, approved }) => [
        rule,
        ...[denied, asked, approved].map(formatCount),
      ]),
    },
    stops: {
      title: 'Latest stops',
      header: ['Time', 'Outcome', 'Rule', 'Call'],
      rows: stops.latest.map((stop) => [minute(stop.time), ENDINGS[stop.outcome].en, stop.rule, shortCallText(stop)]),
    },
    notStopped: {
      title: 'Recorded, not stopped',
      header: ['Rule', 'Calls'],
      rows: stops.notStopped.map(({ rule, count }) => [rule, formatCount(count)]),
    },
    failures: {
      title: 'Failures',
      header: ['What', 'Error', 'Count'],
      rows: failures.map(({ subject, errorClass, count }) => [subject, errorClass, formatCount(count)]),
    },
    latency: {
      title: 'Latency',
      header: ['What', 'Calls', 'Median', '95th percentile'],
      rows: latency.map(({ subject, calls, p50Ms, p95Ms }) => [
        subject,
        formatCount(calls),
        duration(p50Ms),
        duration(p95Ms),
      ]),
    },
    slowest: {
      title: 'Slowest calls',
      header: ['Time', 'What', 'Took', 'Session'],
      rows: slowest.map(({ time, subject, latencyMs, sessionId }) => [
        minute(time),
        subject,
        duration(latencyMs),
        String(sessionId ?? ''),
      ]),
    },
  }) satisfies Record<string, Table>

const MAX_ROWS = 10

export function reportText(report: UsageReport, terminal: Terminal): string {
  const { paint } = terminal
  const section = ({ title, header, rows }: Table) => {
    const more = rows.length > MAX_ROWS ? [paint('dim', `and ${rows.length - MAX_ROWS} more in --json and --html`)] : []
    return [paint('bold', title), renderTable(header, rows.slice(0, MAX_ROWS), terminal), ...more].join('\n')
  }
  const summary = headlines(report).map(([label, figure]) => `${label} ${paint('bold', figure)}`)
  return [
    `${summary.join('   ')}\n${paint('dim', printable(filterText(report)))}`,
    ...Object.values(tablesOf(report))
      .filter(({ rows }) => rows.length > 0)
      .map(section),
    ...notes(report).map((note) => paint('yellow', note)),
  ].join('\n\n')
}
