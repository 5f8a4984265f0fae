import { formatPercent, formatUsd } from '../../lib/text.ts'
import { DAY_MS, utcDay } from '../../lib/values.ts'
import { Html, html } from '../terminal/html.ts'
import { figureColumns } from '../terminal/table.ts'
import type { UsageReport } from './gather.ts'
import { detailTables, mainTables, minute, type Table } from './tables.ts'
import { filterText, headlines, notes, priceNote } from './text.ts'

const REPORT_STYLE = `
:root { --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #5b6577; --line: #e1e5ec; --data: #2f62d9; --stop: #c2410c; color-scheme: light dark }
@media (prefers-color-scheme: dark) {
  :root { --page: #11141a; --card: #1a1f28; --ink: #e7eaf0; --soft: #9aa4b5; --line: #2c3340; --data: #7aa2ff; --stop: #fb923c }
}
* { box-sizing: border-box }
body { max-width: 1180px; margin: auto; padding: 24px; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0 0 12px; font-size: 15px }
header p, footer, dt, th, .scale, .dates { color: var(--soft) }
header p { margin: 2px 0 18px; overflow-wrap: anywhere }
dl, main, .pair { display: grid; gap: 14px; margin: 0 0 14px }
dl { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)) }
.pair { grid-template-columns: repeat(auto-fit, minmax(min(520px, 100%), 1fr)); margin: 0 }
dl div, section, details, .note { min-width: 0; padding: 14px 16px; background: var(--card); border: 1px solid var(--line); border-radius: 8px }
dd { margin: 0; font-size: 21px; font-weight: 600 }
.note { border-left: 4px solid var(--stop) }
summary { font-weight: 600; cursor: pointer }
details[open] summary { margin-bottom: 12px }
.chart { display: grid; grid-template: 150px auto / auto 1fr; gap: 6px 10px; font-size: 12px }
.scale, .dates { display: flex; justify-content: space-between }
.scale { flex-direction: column; margin: -8px 0; text-align: right }
.dates { grid-column: 2 }
.columns { display: flex; align-items: end; gap: 2px; border: solid var(--line); border-width: 1px 0;
  background: linear-gradient(var(--line), var(--line)) center / 100% 1px no-repeat }
.columns i { flex: 1; background: var(--data); border-radius: 2px 2px 0 0 }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th { font-weight: 500; text-align: left }
th, td { padding: 6px 18px 6px 0; white-space: nowrap }
td { border-top: 1px solid var(--line); vertical-align: top }
td.long { white-space: normal; overflow-wrap: anywhere }
td:has(.bar) { width: 45% }
.figure { text-align: right }
.bar { height: 5px; margin-top: 4px; background: var(--line); border-radius: 3px }
.bar i { display: block; height: 100%; background: var(--data); border-radius: 3px }
.stop i { background: var(--stop) }
section details { padding: 8px 0 0; border: 0 }
section summary { color: var(--soft); font-weight: 400 }
@media (max-width: 860px) {
  body { padding: 14px }
  thead { display: none }
  table, tbody { display: block }
  tr { display: flex; flex-wrap: wrap; gap: 2px 14px; padding: 8px 0; border-top: 1px solid var(--line) }
  td, td.figure { max-width: 100%; padding: 0; border: 0; white-space: normal; overflow-wrap: anywhere; text-align: left }
  td:first-child { flex: 0 0 100%; font-weight: 600 }
  td + td::before { content: attr(data-label) " "; color: var(--soft) }
}
`

const CHARTED_DAYS = 90

type Day = UsageReport['spend']['byDay'][number]

const percentOf = (value: number, whole: number) => (whole > 0 ? Math.min(100, (value / whole) * 100).toFixed(1) : 0)

/** One column for each of the latest days, quiet ones too, so that gaps show as gaps. */
function dayChart(
  title: string,
  days: Day[],
  measure: (day: Day) => number,
  format: (value: number) => string,
  top?: number,
) {
  const first = Date.parse(days.at(0)?.day ?? '')
  const last = Date.parse(days.at(-1)?.day ?? '')
  const count = Math.min(CHARTED_DAYS, Math.max(7, (last - first) / DAY_MS + 1))
  const values = new Map(days.map((each) => [each.day, measure(each)]))
  const dates = Array.from({ length: count }, (_, index) => utcDay(last - (count - 1 - index) * DAY_MS))
  const scale = top ?? Math.max(...dates.map((date) => values.get(date) ?? 0))
  const columns = dates.map((date) => {
    const value = values.get(date)
    return html`<i style="height:${percentOf(value ?? 0, scale)}%" title="${date}: ${value === undefined ? 'no requests' : format(value)}"></i>`
  })
  return html`<section><h2>${title}</h2><div class="chart" role="img" aria-label="${title}; the figures are in the table of spend by day">
<div class="scale">${[scale, scale / 2, 0].map((value) => html`<span>${format(value)}</span>`)}</div><div class="columns">${columns}</div>
<div class="dates"><span>${dates.at(0) ?? ''}</span><span>${dates.at(-1) ?? ''}</span></div></div></section>`
}

const SHOWN_ROWS = 10
/** A cell that is longer may wrap. */
const LONG_CELL = 24

/** `bars` gives each row a bar under its name, as a share of a full one. On a narrow screen, cells carry their labels. */
function tableOf(header: string[], rows: string[][], bars: number[] = [], tone = '') {
  const isFigure = figureColumns(header, rows)
  const kind = (column: number, cell = '') => (isFigure[column] ? 'figure' : cell.length > LONG_CELL && 'long')
  const bar = (share: number | undefined) =>
    share !== undefined && html`<div class="bar ${tone}"><i style="width:${percentOf(share, 1)}%"></i></div>`
  const line = (cells: string[], row: number) =>
    html`<tr>${cells.map((cell, column) => html`<td class="${kind(column, cell)}" data-label="${header[column] ?? ''}">${cell}${column === 0 && bar(bars[row])}</td>`)}</tr>\n`
  return html`<table><thead><tr>${header.map((cell, column) => html`<th class="${kind(column)}">${cell}</th>`)}</tr></thead>
<tbody>${rows.map(line)}</tbody></table>`
}

function section({ title, header, rows }: Table, bars: number[] = [], tone = '') {
  if (rows.length === 0) return false
  const rest = rows.slice(SHOWN_ROWS)
  const more =
    rest.length > 0 &&
    html`<details><summary>${rest.length} more</summary>${tableOf(header, rest, bars.slice(SHOWN_ROWS), tone)}</details>`
  return html`<section><h2>${title}</h2>${tableOf(header, rows.slice(0, SHOWN_ROWS), bars, tone)}${more}</section>\n`
}

const folded = ({ title, header, rows }: Table) =>
  rows.length > 0 && html`<details><summary>${title}</summary>${tableOf(header, rows)}</details>\n`

const relative = (values: number[]) => {
  const largest = values.reduce((most, value) => Math.max(most, value), 0)
  return values.map((value) => value / (largest || 1))
}

/** One page with no script and nothing to fetch. */
export function reportPage(report: UsageReport): string {
  const { byDay, byModel, byProject } = report.spend
  const tables = mainTables(report)
  const costShares = (groups: { costUsd: number }[]) => relative(groups.map(({ costUsd }) => costUsd))
  const leftShares = report.budgets.map(({ left, cap }) => (cap > 0 ? left / cap : 0))
  const stopShares = relative(report.stops.byRule.map(({ denied, asked }) => denied + asked))
  const costChart = byDay.length > 0 && dayChart('Cost a day', byDay, ({ costUsd }) => costUsd, formatUsd)
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>supreme report</title><style>${new Html(REPORT_STYLE)}</style></head><body>
<header><h1>What agents did and cost</h1><p>Made ${minute(report.madeAt)}; ${filterText(report)}</p></header>
<dl>${headlines(report).map(([label, figure]) => html`<div><dt>${label}</dt><dd>${figure}</dd></div>`)}</dl>
${notes(report).map((note) => html`<p class="note">${note}</p>`)}
<main>
<div class="pair">${costChart}${section(tables.rules, stopShares, 'stop')}</div>
${section(tables.budgets, leftShares)}
${section(tables.projects, costShares(byProject))}
${section(tables.models, costShares(byModel))}
${[tables.stops, tables.failovers, tables.sessions].map((table) => section(table))}
${byDay.length > 0 && dayChart('Cache hit rate', byDay, ({ cacheHitRate }) => cacheHitRate ?? 0, formatPercent, 1)}
${detailTables(report).map(folded)}
</main><footer>${priceNote(report)}</footer></body></html>
`.markup
}
