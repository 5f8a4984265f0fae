/**
 * Can the next real turn run? `setup`, `compose`, `doctor`, `verify` and `status` all ask this one table. A finding
 * that says no has `stopsTurn`. It fails where something is broken, and warns where a key, a grant or money is lacking.
 */
import { type Area, areaOf, detailsOf, type Finding, isFault } from '../terminal/findings.ts'
import { approvals } from './approvals.ts'
import { type Check, runChecks, type TurnSubject } from './check.ts'
import { locks } from './locks.ts'
import { apiKey, defaultRoute, spend } from './route.ts'
import { sessions } from './sessions.ts'
import { droppedSettings, preset } from './settings.ts'
import { storage } from './stores.ts'
import { webPage } from './web-page.ts'

export const NEXT_TURN_CHECKS: readonly Check<TurnSubject>[] = [
  defaultRoute,
  apiKey,
  spend,
  sessions,
  storage,
  locks,
  droppedSettings,
  preset,
  webPage,
  approvals,
]

export async function checkNextTurn(subjects: readonly TurnSubject[]): Promise<Finding[]> {
  const scans = new Map()
  const findings = await Promise.all(subjects.map((subject) => runChecks(NEXT_TURN_CHECKS, { ...subject, scans })))
  return findings.flat()
}

/** Doctor has always called the first of these `route`. */
export const NEXT_TURN_IDS = ['route', ...NEXT_TURN_CHECKS.map(({ id }) => id)]

/** The line of a report for those of `unplaced` that this table made. Any of `findings` can keep it from passing. */
export function nextTurnArea(findings: readonly Finding[], unplaced = findings): Area {
  const own = unplaced.filter(({ id }) => NEXT_TURN_IDS.includes(id))
  const routes = own.filter(({ id }) => id === 'route' || id === defaultRoute.id)
  const isStopped = findings.some(({ stopsTurn }) => stopsTurn)
  const area = areaOf('Next turn', detailsOf(routes, 'pass') || 'Nothing stands in its way.', own)
  if (!isStopped || own.length === 0 || own.some(isFault)) return area
  return { ...area, summary: 'It cannot run until the faults above are mended.', status: 'fail' }
}

/** Says where the next turn cannot run. Undefined if it can everywhere. */
export function stoppedText(findings: readonly Finding[]): string | undefined {
  const stopping = findings.filter(({ stopsTurn }) => stopsTurn)
  if (stopping.length === 0) return undefined
  const names = [...new Set(stopping.map(({ profile }) => profile))]
  return names.includes(undefined) ? 'The next turn cannot run.' : `The next turn cannot run in ${names.join(' or ')}.`
}
