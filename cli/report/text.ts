import { counted, formatCount, printable } from '../../lib/text.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { SpendReport, UsageReport } from './gather.ts'
import { type Group, type Grouping, nameColumns, UNKNOWN } from './groups.ts'
import { cost, detailTables, mainTables, minute, rate, SPEND_HEADER, spendCells, type Table } from './tables.ts'

export function filterText({ filter: { since, until, session, profiles } }: SpendReport): string {
  const parts = [
    since && `from ${minute(since)}`,
    until && `until ${minute(until)}`,
    session && `session ${session}`,
    profiles && `profile ${profiles.join(' and ')}`,
  ]
  return `${parts.filter(Boolean).join(', ') || 'all records'}; times in UTC`
}

const sum = (counts: number[]) => formatCount(counts.reduce((total, count) => total + count, 0))

export const headlines = ({
  spend: { total },
  stops,
  failovers,
  activity,
}: UsageReport): [label: string, figure: string][] => [
  ['Spent', cost(total)],
  ['Stops', sum(stops.byRule.map(({ denied, asked }) => denied + asked))],
  ['Failovers', sum(failovers.map(({ count }) => count))],
  ['Turns', formatCount(activity.turns)],
  [
    'Tokens',
    (total.usageIn + total.usageOut).toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 }),
  ],
  ['Cache hits', rate(total.cacheHitRate)],
]

/** A day that misses the cache after one that hit it usually means that something now changes the prompt's start. */
function cacheCollapse({ spend }: UsageReport): string | undefined {
  const [before, last] = spend.byDay.filter(({ requests }) => requests >= 20).slice(-2)
  if (!before || !last) return undefined
  const [was, now] = [Number(before.cacheHitRate), Number(last.cacheHitRate)]
  if (was < 0.5 || now > was / 2) return undefined
  return `Cache hits fell from ${rate(before.cacheHitRate)} to ${rate(last.cacheHitRate)} on ${last.day}. Look for a plugin that puts changing text in the system prompt.`
}

const present = (lines: (string | false | undefined)[]) => lines.filter((line) => typeof line === 'string')

/** What the sums leave out or guess. */
export const spendNotes = ({ spend: { total }, requestsWithNoProfile, damagedLines }: SpendReport): string[] =>
  present([
    total.unpricedRequests > 0 &&
      `+ marks costs that leave out ${counted(total.unpricedRequests, 'request')} on routes with no known price.`,
    total.estimatedRequests > 0 &&
      `The usage of ${counted(total.estimatedRequests, 'request')} is estimated: searches, cut responses and missing counts.`,
    requestsWithNoProfile > 0 &&
      `Left out: ${counted(requestsWithNoProfile, 'older request')} with no profile on record.`,
    damagedLines > 0 && `Damaged lines skipped: ${formatCount(damagedLines)}.`,
  ])

export function notes(report: UsageReport): string[] {
  const { spend, stops, activity, failedAlerts, lostAuditRecords } = report
  const hasAudit = activity.turns + activity.modelCalls + activity.toolCalls > 0
  return present([
    !hasAudit && spend.total.requests === 0 && stops.latest.length === 0 && 'No records match.',
    !hasAudit &&
      spend.total.requests > 0 &&
      'There is no audit log here, so activity is unknown. The core composition keeps none.',
    ...spendNotes(report),
    cacheCollapse(report),
    failedAlerts.length > 0 &&
      `alerts.webhook did not take ${counted(failedAlerts.length, 'alert')} this month. The last error was ${failedAlerts.at(-1)?.error}.`,
    lostAuditRecords > 0 && `Audit records that could not be written: ${formatCount(lostAuditRecords)}.`,
    activity.droppedSpans > 0 && `Trace spans dropped: ${formatCount(activity.droppedSpans)}.`,
  ])
}

export const priceNote = ({ priceDates }: UsageReport): string[] =>
  present([
    priceDates.length > 0 &&
      `Built-in prices are those of ${priceDates.join(' and ')}. Your provider's bill is the authority.`,
  ])

const [MAIN_ROWS, DETAIL_ROWS] = [10, 3]

export function reportText(report: UsageReport, terminal: Terminal): string {
  const { paint } = terminal
  function section({ title, header, rows }: Table, shown: number): string[] {
    if (rows.length === 0) return []
    const more = rows.length > shown ? [paint('dim', `and ${rows.length - shown} more in --json and --html`)] : []
    return [[paint('bold', title), renderTable(header, rows.slice(0, shown), terminal), ...more].join('\n')]
  }
  const summary = headlines(report).map(([label, figure]) => `${label} ${paint('bold', figure)}`)
  return [
    `${summary.join('   ')}\n${paint('dim', printable(filterText(report)))}`,
    ...Object.values(mainTables(report)).flatMap((table) => section(table, MAIN_ROWS)),
    ...detailTables(report).flatMap((table) => section(table, DETAIL_ROWS)),
    ...notes(report).map((note) => paint('yellow', printable(note))),
    ...priceNote(report).map((note) => paint('dim', note)),
  ].join('\n\n')
}

export function groupsText(report: SpendReport, groups: Group[], by: Grouping, terminal: Terminal): string {
  const { paint } = terminal
  const names = nameColumns(by)
  const header = [...names.map((name) => name.replace(/^./, (first) => first.toUpperCase())), ...SPEND_HEADER]
  const rows = groups.map((group) => [...names.map((name) => group[name] ?? UNKNOWN), ...spendCells(group)])
  return [
    `Spent ${paint('bold', cost(report.spend.total))}\n${paint('dim', printable(filterText(report)))}`,
    rows.length > 0 ? renderTable(header, rows, terminal) : 'No records match.',
    ...spendNotes(report).map((note) => paint('yellow', note)),
  ].join('\n\n')
}
