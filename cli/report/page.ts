import { formatPercent, formatUsd } from '../../lib/figures.ts'
import { DAY_MS, utcDay } from '../../lib/time.ts'
import { Html, html } from '../terminal/html.ts'
import { figureColumns } from '../terminal/table.ts'
import type { Report } from './gather.ts'
import { REPORT_STYLE } from './page-style.ts'
import { headlines, notes, scopeOf, type Table, tablesOf } from './wording.ts'

const CHARTED_DAYS = 90

type Day = Report['spend']['byDay'][number]

const percentOf = (value: number, whole: number) => (whole > 0 ? Math.min(100, (value / whole) * 100).toFixed(1) : 0)

/** One column for each of the latest days, quiet ones too, so that gaps show as gaps. */
function dayChart(
  title: string,
  days: Day[],
  measure: (day: Day) => number,
  format: (value: number) => string,
  top?: number,
) {
  const [first, last] = [days.at(0), days.at(-1)].map((each) => Date.parse(each?.day ?? '')) as [number, number]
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

/** `bars` gives each row a bar under its name, as a share of a full one. */
function tableSection({ title, header, rows }: Table, bars: number[] = [], tone = '') {
  if (rows.length === 0) return false
  const isFigure = figureColumns(header, rows)
  const align = (column: number) => (isFigure[column] ? 'figure' : '')
  const bar = (share: number | undefined) =>
    share !== undefined && html`<div class="bar ${tone}"><i style="width:${percentOf(share, 1)}%"></i></div>`
  const line = (cells: string[], row: number) =>
    html`<tr>${cells.map((cell, column) => html`<td class="${align(column)}">${cell}${column === 0 && bar(bars[row])}</td>`)}</tr>\n`
  return html`<section class="${header.length > 4 || header.includes('Session') ? 'wide' : ''}"><h2>${title}</h2><div class="scroll" tabindex="0"><table>
<thead><tr>${header.map((cell, column) => html`<th class="${align(column)}">${cell}</th>`)}</tr></thead><tbody>${rows.map(line)}</tbody></table></div></section>`
}

const relative = (values: number[]) => values.map((value) => value / (Math.max(...values) || 1))

/** One page with no script and nothing to fetch. */
export function reportPage(report: Report): string {
  const { byDay, byModel } = report.spend
  const tables = tablesOf(report)
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>supreme report</title><style>${new Html(REPORT_STYLE)}</style></head><body>
<header><h1>What agents did and cost</h1><p>${scopeOf(report)}</p></header>
<dl>${headlines(report).map(([label, figure]) => html`<div><dt>${label}</dt><dd>${figure}</dd></div>`)}</dl>
${notes(report).map((note) => html`<p class="note">${note}</p>`)}
<main>
${byDay.length > 0 && dayChart('Cost a day', byDay, ({ costUsd }) => costUsd, formatUsd)}
${byDay.length > 0 && dayChart('Cache hit rate', byDay, ({ cacheHitRate }) => cacheHitRate ?? 0, formatPercent, 1)}
${tableSection(
  tables.budgets,
  report.budgets.map(({ used, cap }) => (cap > 0 ? used / cap : 1)),
)}
${tableSection(tables.rules, relative(report.stops.byRule.map(({ denied, asked }) => denied + asked)), 'stop')}
${tableSection(tables.models, relative(byModel.map(({ costUsd }) => costUsd)))}
${[tables.stops, tables.sessions, tables.failures, tables.latency, tables.slowest, tables.days].map((table) => tableSection(table))}
</main></body></html>
`.markup
}
