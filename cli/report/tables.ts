// The report as tables of words, which the terminal and the page both show.
import { formatAmount } from '../../lib/operator/limits.ts'
import { ENDINGS, minuteOf, shortCallText } from '../../lib/operator/stops.ts'
import { formatCount, formatPercent, formatUsd } from '../../lib/text.ts'
import type { UsageReport } from './gather.ts'
import { UNKNOWN } from './groups.ts'
import { shortSessionId } from './session-id.ts'
import type { Spending } from './spending.ts'

export interface Table {
  title: string
  header: string[]
  rows: string[][]
}

function duration(ms: number | null): string {
  if (ms === null) return '-'
  return ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`
}

export const minute = (time: string | null): string => (time ? minuteOf(Date.parse(time)) : '-')
export const rate = (share: number | null): string => (share === null ? '-' : formatPercent(share))
export const cost = ({ costUsd, unpricedRequests }: Spending): string =>
  formatUsd(costUsd) + (unpricedRequests > 0 ? '+' : '')

export const SPEND_HEADER = ['Cost', 'Requests', 'Tokens in', 'Tokens out', 'Cache hits']

export const spendCells = (spent: Spending): string[] => [
  cost(spent),
  ...[spent.requests, spent.usageIn, spent.usageOut].map(formatCount),
  rate(spent.cacheHitRate),
]

/** The ledger may come from another system, so both kinds of slash separate. */
const folderName = (project: string | null) => project?.split(/[\\/]/).findLast(Boolean) ?? project ?? UNKNOWN

/** What was spent and what was stopped. */
export const mainTables = ({ spend, budgets, stops, failovers }: UsageReport) =>
  ({
    budgets: {
      title: 'Left now',
      header: ['Limit', 'Left', 'Used', 'Cap', 'Resets'],
      rows: budgets.map(({ rule, route, unit, left, used, cap, resetsAt }) => [
        route ? `${route} (${rule})` : rule,
        ...[left, used, cap].map((amount) => formatAmount(unit, amount)),
        minute(resetsAt),
      ]),
    },
    projects: {
      title: 'Spend by project',
      header: ['Project', ...SPEND_HEADER],
      rows: spend.byProject.map((project) => [project.project ?? UNKNOWN, ...spendCells(project)]),
    },
    models: {
      title: 'Spend by model',
      header: ['Model', ...SPEND_HEADER],
      rows: spend.byModel.map((model) => [model.route, ...spendCells(model)]),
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
    failovers: {
      title: 'Failovers',
      header: ['From', 'To', 'Times', 'Latest'],
      rows: failovers.map(({ from, to, count, latest }) => [from ?? UNKNOWN, to, formatCount(count), minute(latest)]),
    },
    sessions: {
      title: `Costliest sessions (of ${formatCount(spend.sessionCount)}), with their children`,
      header: ['Session', 'Cost', 'Requests', 'By children', 'First request'],
      rows: spend.bySession.map((session) => [
        `${folderName(session.project)} ${shortSessionId(String(session.sessionId))}`,
        cost(session),
        formatCount(session.requests),
        formatUsd(session.childrenCostUsd),
        minute(session.firstRequest),
      ]),
    },
  }) satisfies Record<string, Table>

/** The page folds these, and the terminal shows their first rows. */
export const detailTables = ({ spend, stops, failures, latency, slowest }: UsageReport): Table[] => [
  {
    title: 'Spend by day',
    header: ['Day', ...SPEND_HEADER],
    rows: spend.byDay.map((day) => [day.day, ...spendCells(day)]).reverse(),
  },
  {
    title: 'Recorded, not stopped',
    header: ['Rule', 'Calls'],
    rows: stops.notStopped.map(({ rule, count }) => [rule, formatCount(count)]),
  },
  {
    title: 'Failures',
    header: ['What', 'Error', 'Count'],
    rows: failures.map(({ subject, errorClass, count }) => [subject, errorClass, formatCount(count)]),
  },
  {
    title: 'Latency',
    header: ['What', 'Calls', 'Median', '95th percentile'],
    rows: latency.map(({ subject, calls, p50Ms, p95Ms }) => [
      subject,
      formatCount(calls),
      duration(p50Ms),
      duration(p95Ms),
    ]),
  },
  {
    title: 'Slowest calls',
    header: ['What', 'Took', 'Time', 'Session'],
    rows: slowest.map(({ time, subject, latencyMs, sessionId }) => [
      subject,
      duration(latencyMs),
      minute(time),
      shortSessionId(String(sessionId ?? '')),
    ]),
  },
]
