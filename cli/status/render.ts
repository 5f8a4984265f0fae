import { supremeCommand } from '../../lib/operator/command-line.ts'
import { describeLimit, limitName } from '../../lib/operator/limits.ts'
import { minuteOf, stopEntry, stopSummary } from '../../lib/operator/stops.ts'
import { isStopping, leftOf, resetOf } from '../../lib/spend/limits.ts'
import { formatCount, formatUsd, printable } from '../../lib/text.ts'
import { stoppedText } from '../health/next-turn.ts'
import { type Area, areaOf, detailsOf, type Finding, renderAreas } from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { wrap } from '../terminal/wrap.ts'
import type { Status } from './status.ts'

const DRIFT = ['drift', 'with', 'choices', 'interrupted']
const GOVERNANCE = ['governance', 'restart', 'approvals']

/** The whole call is in `supreme log`. */
const MAX_CALL_LENGTH = 100

function governedText({ home, dshVersion, profiles }: Status): string {
  const governed = profiles.filter(({ governed }) => governed)
  const others = profiles.filter(({ governed }) => !governed).map(({ name }) => name)
  if (governed.length === 0) return `No profile is. To govern them, run: ${supremeCommand(home, 'setup')}`
  const named = governed.map(({ name, composition }) => (composition ? `${name} (${composition})` : name))
  const rest = others.length > 0 ? ` Not governed: ${others.join(', ')}.` : ''
  return `${named.join(', ')}, on dsh ${dshVersion ?? 'not found'}.${rest}`
}

function spendText({ spend }: Status): string {
  if (!spend) return 'It cannot be read.'
  const today = `${formatUsd(spend.today.usd)} and ${formatCount(spend.today.tokens)} tokens today.`
  const limits = spend.limits.map(
    (limit) => `${limitName(limit).en}: ${describeLimit(limit)}${isStopping(limit) ? ', used up' : ''}.`,
  )
  return [today, ...limits].join('\n')
}

function stopsText({ stops }: Status): string {
  const lines = stops.map((stop) => {
    const call =
      stop.call && stop.call.length > MAX_CALL_LENGTH ? `${stop.call.slice(0, MAX_CALL_LENGTH)}...` : stop.call
    return `${minuteOf(stop.ts)} ${stopSummary({ ...stop, call }, 'en')}`
  })
  return lines.join('\n') || 'None in the last 30 days.'
}

export function statusText(status: Status, findings: readonly Finding[], terminal: Terminal): string {
  const having = (ids: readonly string[]) => findings.filter(({ id }) => ids.includes(id))
  const ofProject = having(['repository']).filter(({ stopsTurn }) => !stopsTurn)
  const elsewhere = [...DRIFT, ...GOVERNANCE, 'repository']
  const ofTurn = findings.filter(({ id, stopsTurn }) => stopsTurn || !elsewhere.includes(id))
  const ofGovernance = having(GOVERNANCE).filter(({ stopsTurn }) => !stopsTurn)
  const routes = detailsOf(having(['route']), 'pass')
  const isAnyGoverned = status.profiles.some(({ governed }) => governed)
  const areas: Area[] = [
    {
      title: 'Governed',
      summary: governedText(status),
      findings: ofGovernance,
      status: isAnyGoverned ? 'pass' : 'warn',
    },
    { title: 'Next turn', summary: status.canRun ? routes : '', findings: ofTurn, status: 'pass' },
    areaOf('Drift', 'None.', having(DRIFT)),
    { title: 'Project', summary: detailsOf(ofProject, 'pass'), findings: ofProject },
    { title: 'Spend', summary: spendText(status), findings: [], status: 'info' },
    { title: 'Stops', summary: stopsText(status), findings: [], status: 'info' },
  ]
  const verdict = stoppedText(findings) ?? 'The next turn can run, as far as the files show.'
  const painted = terminal.paint(status.canRun ? 'green' : 'red', wrap(printable(verdict), terminal.width))
  return `${renderAreas(areas, terminal)}\n\n${painted}`
}

export function statusJson({ home, dshVersion, canRun, profiles, spend, stops }: Status, now = Date.now()) {
  const limits = spend?.limits.map((limit) => {
    const { rule, route = null, project = null, unit, period, used, cap } = limit
    const reset = resetOf(limit, now)
    return {
      rule,
      route,
      project,
      unit,
      period,
      used,
      cap,
      left: leftOf(limit),
      resetsAt: reset ? new Date(reset).toISOString() : null,
    }
  })
  return {
    home,
    dsh: { version: dshVersion ?? null },
    canRun,
    profiles,
    spend: spend ? { todayUsd: spend.today.usd, todayTokens: spend.today.tokens, limits } : null,
    stops: stops.map(stopEntry),
  }
}
