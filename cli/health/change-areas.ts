import { type Area, areaOf, detailsOf, type Finding } from '../terminal/findings.ts'
import { nextTurnArea } from './next-turn.ts'

const TRIAL = ['boot', 'services', 'tool-call', 'shell', 'route-refused', 'audit-record', 'settings-act']

/** What changed beyond the request is said even though it is fine. */
const CHANGES = ['move', 'difference', 'with', 'choices']

/** The report of `setup` or `compose` on a change. `profiles` says what became of them. */
export function changeAreas(findings: readonly Finding[], profiles: string): Area[] {
  const having = (ids: readonly string[]) => findings.filter(({ id }) => ids.includes(id))
  const nextTurn = nextTurnArea(findings)
  const placed = [...having([...TRIAL, ...CHANGES]), ...nextTurn.findings]
  return [
    { title: 'Changes', summary: detailsOf(having(CHANGES), 'pass'), findings: having(CHANGES) },
    { title: 'Profiles', summary: profiles, findings: findings.filter((finding) => !placed.includes(finding)) },
    areaOf('Trial', 'A real turn ran a tool, and a model with no grant was refused.', having(TRIAL)),
    nextTurn,
  ]
}
