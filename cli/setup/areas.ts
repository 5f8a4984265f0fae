import { getOrSet } from '../../lib/values.ts'
import { nextTurnArea } from '../health/next-turn.ts'
import { type Area, areaOf, detailsOf, type Finding } from '../terminal/findings.ts'

const TOOLS = ['node', 'pnpm', 'dsh', 'dsh-gone', 'dsh-line', 'dsh-variable']
const TRIAL = ['boot', 'services', 'tool-call', 'shell', 'route-refused', 'audit-record', 'settings-act']
/** What changed beyond the request is said even though it is fine. */
const CHANGES = ['move', 'difference', 'with', 'choices']

const isUploadOff = ({ id, detail }: Finding) => id === 'log-upload' && detail.includes('is off')

/** Such as `web, headless: standard, updated.` */
function profilesText(findings: readonly Finding[], compositions: Map<string, string>): string {
  const namesByState = new Map<string, string[]>()
  for (const [name, composition] of compositions) {
    const bundle = findings.find(({ id, profile }) => id === 'bundle' && profile === name)
    const change = bundle?.detail.match(/, (?:installed|updated)/)?.[0] ?? ''
    getOrSet(namesByState, composition + change, () => []).push(name)
  }
  const states = [...namesByState].map(([state, names]) => `${names.join(', ')}: ${state}.`)
  return [...states, ...(findings.some(isUploadOff) ? ['Session-log upload is off.'] : [])].join(' ')
}

/** `dsh` says which dsh was used. `compositions` has those that are now in force, by profile. */
export function setupAreas(findings: readonly Finding[], dsh: string, compositions: Map<string, string>): Area[] {
  const having = (ids: readonly string[]) => findings.filter(({ id }) => ids.includes(id))
  const nextTurn = nextTurnArea(findings)
  const placed = [...having([...TOOLS, ...TRIAL, ...CHANGES]), ...nextTurn.findings]
  const ofProfiles = findings.filter((finding) => !placed.includes(finding))
  const uploads = ofProfiles.filter((finding) => finding.id === 'log-upload' && !isUploadOff(finding))
  const changes = [...having(CHANGES), ...uploads]
  return [
    { title: 'dsh', summary: dsh, findings: having(TOOLS) },
    { title: 'Changes', summary: detailsOf(changes, 'pass'), findings: changes },
    {
      title: 'Profiles',
      summary: profilesText(findings, compositions) || detailsOf(having(['composition']), 'skip'),
      findings: ofProfiles.filter((finding) => !uploads.includes(finding)),
    },
    areaOf('Trial', 'A real turn ran a tool, and a model with no grant was refused.', having(TRIAL)),
    nextTurn,
  ]
}
