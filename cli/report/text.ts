import { printable } from '../../lib/text.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { UsageReport } from './gather.ts'
import { headlines, notes, scopeOf, type Table, tablesOf } from './wording.ts'

const MAX_ROWS = 10

export function reportText(report: UsageReport, terminal: Terminal): string {
  const { paint } = terminal
  const section = ({ title, header, rows }: Table) => {
    const more = rows.length > MAX_ROWS ? [paint('dim', `and ${rows.length - MAX_ROWS} more in --json and --html`)] : []
    return [paint('bold', title), renderTable(header, rows.slice(0, MAX_ROWS), terminal), ...more].join('\n')
  }
  const summary = headlines(report).map(([label, figure]) => `${label} ${paint('bold', figure)}`)
  return [
    `${summary.join('   ')}\n${paint('dim', printable(scopeOf(report)))}`,
    ...Object.values(tablesOf(report))
      .filter(({ rows }) => rows.length > 0)
      .map(section),
    ...notes(report).map((note) => paint('yellow', note)),
  ].join('\n\n')
}
