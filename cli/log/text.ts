import { callText, ENDINGS, minuteOf, oneLine } from '../../lib/operator/stops.ts'
import { KEPT_DAYS, OUTCOMES, type StopRecord } from '../../lib/store/stops.ts'
import { formatCount, printable } from '../../lib/text.ts'
import type { Style, Terminal } from '../terminal/terminal.ts'

const STYLES = { denied: 'red', asked: 'yellow', approved: 'green', monitored: 'dim', redacted: 'dim' } as const

/** Asking the terminal for each line would take longer than all the rest. */
function painter({ paint }: Terminal, style: Style): (text: string) => string {
  const [open, close] = paint(style, '|').split('|')
  return (text) => open + text + close
}

/** Three lines a stop: when and how it ended, the call, and why. */
export function logText(stops: StopRecord[], damaged: number, terminal: Terminal): string {
  const [bold, dim] = [painter(terminal, 'bold'), painter(terminal, 'dim')]
  const endings = new Map(Object.entries(OUTCOMES).map(([outcome, kind]) => [outcome, painter(terminal, STYLES[kind])]))
  function entry(stop: StopRecord): string {
    const { ts, outcome, rule, token, project, sessionId, reason } = stop
    const where = printable([token, project, sessionId].filter(Boolean).join('  '))
    return [
      `${minuteOf(ts)}  ${endings.get(outcome)?.(ENDINGS[outcome].en)}  ${printable(rule)}  ${dim(where)}`,
      `  ${bold(printable(callText(stop)))}`,
      `  ${printable(oneLine(reason))}`,
    ].join('\n')
  }
  const summary =
    stops.length > 0
      ? `Entries: ${formatCount(stops.length)}. Times are in UTC.`
      : `No stops match. The record keeps ${KEPT_DAYS} days.`
  const skipped = damaged > 0 ? ` Damaged lines skipped: ${formatCount(damaged)}.` : ''
  return [...stops.map(entry), dim(summary + skipped)].join('\n\n')
}
