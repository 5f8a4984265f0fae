import { counted, printable } from '../../lib/text.ts'
import { PACKAGE_NAME, VERSION } from '../../lib/vocabulary.ts'
import { nextTurnArea, stoppedText } from '../health/next-turn.ts'
import {
  type Area,
  areaOf,
  detailsOf,
  type Finding,
  hasFailure,
  isFault,
  renderAreas,
  summarize,
} from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { wrap } from '../terminal/wrap.ts'
import { HOME_CHECKS, MACHINE_CHECKS } from './checks.ts'
import type { DoctorContext } from './context.ts'

const STORED = ['sessions', 'sessions-folder', 'storage', 'locks']
const GOVERNANCE = ['governance', 'choices', 'with', 'repository', 'restart', 'rules', 'approvals', 'log-upload']
const BOOT = ['boot', 'web-page', 'services', 'tool-call', 'sandbox', 'port']

function installText({ install, node, pnpm }: DoctorContext, findings: readonly Finding[]): string {
  const programs = `dsh ${install?.version}, on Node ${node?.version}, with pnpm ${pnpm?.version}.`
  return [programs, ...findings.flatMap(({ id, detail }) => (id === 'proxy' ? detail : []))].join(' ')
}

function areasOf(findings: readonly Finding[], context: DoctorContext): Area[] {
  let rest = findings
  function take(ids: readonly string[]): Finding[] {
    const taken = rest.filter(({ id }) => ids.includes(id))
    rest = rest.filter(({ id }) => !ids.includes(id))
    return taken
  }
  /** A sentence on the profiles that passed a check, or else why none did. */
  function inProfiles(id: string, sentence: string, skippedBy = id): string {
    const names = findings.flatMap((each) => (each.id === id && each.status === 'pass' ? (each.profile ?? []) : []))
    const skipped = detailsOf(
      findings.filter((each) => each.id === skippedBy),
      'skip',
    )
    return names.length > 0 ? `${names.join(', ')}: ${sentence}` : skipped
  }
  const idsOf = (table: readonly { id: string }[]) => table.map(({ id }) => id)
  const [machine, home] = [take(idsOf(MACHINE_CHECKS)), take(idsOf(HOME_CHECKS))]
  const [stored, governance, boot, repairs] = [take(STORED), take(GOVERNANCE), take(BOOT), take(['repair'])]
  const nextTurn = nextTurnArea(findings, rest)
  take(idsOf(nextTurn.findings))
  const isGoverned = governance.some(({ id, status }) => id === 'governance' && status !== 'skip')
  const governed = areaOf('Governance', inProfiles('governance', 'the policy is on, with valid settings.'), governance)
  return [
    areaOf('Install', installText(context, machine), machine),
    areaOf('Home', 'Its folders, settings and keys are in order.', home),
    areaOf('Profiles', inProfiles('manifest', 'every file reads, and every plugin is there.'), rest),
    areaOf('Sessions', detailsOf(stored.filter(({ id, profile }) => id === 'sessions' && profile)), stored),
    // That session logs stay here is no reason to show governance as passed where there is none.
    isGoverned || governance.some(isFault) ? governed : { ...governed, status: 'skip' },
    areaOf('Boot', inProfiles('tool-call', 'dsh starts, and a real turn runs a tool.', 'boot'), boot),
    nextTurn,
    {
      title: 'Repairs',
      summary: [detailsOf(repairs, 'pass'), detailsOf(repairs, 'skip')].join('\n').trim(),
      findings: repairs,
    },
  ]
}

export function textReport(checks: Finding[], context: DoctorContext, terminal: Terminal): string {
  const { pass, warn, fail, skip } = summarize(checks)
  const noFailures = terminal.paint(warn > 0 ? 'yellow' : 'green', 'No failures')
  const verdict = fail > 0 ? terminal.paint('red', 'Problems found') : noFailures
  const repairs = new Set(checks.flatMap(({ repair }) => repair?.summary ?? [])).size
  const offersRepairs = repairs > 0 && !checks.some(({ id }) => id === 'repair')
  const isPartial = context.profiles.length < context.existing.length
  const profiles = isPartial ? context.profiles.flatMap(({ name }) => ['--profile', name]) : []
  const notes = [
    stoppedText(checks),
    context.quick && 'This was a quick look: it did not boot any profile, so none is proven to work.',
    offersRepairs &&
      `To apply ${counted(repairs, 'safe repair')}, run: ${context.command('doctor', '--fix', ...profiles)}`,
  ]
  return [
    renderAreas(areasOf(checks, context), terminal),
    '',
    `${verdict}: ${fail} failed, ${warn} warned, ${pass} passed, ${skip} skipped.`,
    ...notes.flatMap((note) => (note ? wrap(printable(note), terminal.width) : [])),
  ].join('\n')
}

/** 0 clean, 1 warnings, 2 failures. */
export const communityExitCode = (checks: readonly Finding[]): number =>
  hasFailure(checks) ? 2 : Number(checks.some(isFault))

/** The format that several dsh doctors share. */
export function communityReport(checks: readonly Finding[], context: DoctorContext) {
  return {
    schema: 'dsh-doctor/v1',
    tool: `${PACKAGE_NAME}@${VERSION}`,
    generatedAt: new Date().toISOString(),
    profile: context.profiles.map(({ name }) => name).join(','),
    exitCode: communityExitCode(checks),
    ok: communityExitCode(checks) === 0,
    summary: summarize(checks),
    checks: checks.map(({ id, status, detail, fix, profile }) => ({
      name: id === 'home' ? 'ds_home' : id,
      status,
      detail: [profile && `[${profile}]`, detail, fix && `Fix: ${fix}`].filter(Boolean).join(' '),
    })),
  }
}
