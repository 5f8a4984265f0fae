import { printable } from '../../../lib/text.ts'
import { getOrSet } from '../../../lib/values.ts'
import { type Finding, renderAreas } from '../../terminal/findings.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import { wrap } from '../../terminal/wrap.ts'
import { GUARANTEES } from '../guarantees.ts'
import type { GateFinding, VerifyReport } from '../report.ts'
import { guaranteeOf } from '../verify.ts'

const VERDICT_STYLES = { COMPLETE: 'green', PARTIAL: 'yellow', FAILED: 'red' } as const

function tally({ summary: { pass, warn, fail, skip }, verdict, ms }: VerifyReport): string {
  const counts = `${pass} passed, ${fail} failed, ${warn} warned, ${skip} skipped, in ${(ms / 1000).toFixed(1)} s.`
  return verdict === 'PARTIAL' ? `${counts} Not every gate was run.` : counts
}

/** What a report is evidence for. */
function describeRun({ versions: { supreme, dsh = 'not found', platform }, profiles }: VerifyReport): string {
  const configs = profiles.map(({ name, configHash }) => `${name} at config ${configHash.slice(0, 12)}`)
  return `supreme ${supreme}, dsh ${dsh}, ${platform}; ${configs.join(', ')}.`
}

/** Gates that one cause kept from passing share an entry. */
function folded(checks: readonly Finding[]): Finding[] {
  const groups = new Map<string, Finding[]>()
  for (const check of checks) {
    const { id, status, profile, detail } = check
    getOrSet(groups, JSON.stringify([profile, status, detail, status === 'pass' && id]), () => []).push(check)
  }
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first || rest.length === 0) return first ?? []
    return { ...first, detail: `${first.detail}\nLikewise: ${rest.map(({ id }) => id).join(', ')}.` }
  })
}

/** A gate counts once, under the first of these that it is in any profile. */
const OUTCOMES: [string, (check: Finding) => boolean | undefined][] = [
  ['failed', ({ status }) => status === 'fail'],
  ['warned', ({ status }) => status === 'warn'],
  ['mechanism only', ({ mechanismOnly }) => mechanismOnly],
  ['proven', ({ status }) => status === 'pass'],
]

function summaryOf(checks: readonly GateFinding[]): string {
  const ids = [...new Set(checks.map(({ id }) => id))]
  const outcomes = ids.map((id) => OUTCOMES.find(([, is]) => checks.some((check) => check.id === id && is(check)))?.[0])
  const counts = OUTCOMES.toReversed().flatMap(([name]) => {
    const { length } = outcomes.filter((outcome) => outcome === name)
    return length > 0 ? `${length} ${name}` : []
  })
  const turnedOff = new Set(checks.filter((check) => check.turnedOff).map(({ detail }) => `Not in force: ${detail}`))
  return [counts.join(', ') || 'not tested', ...turnedOff].join('\n')
}

const MECHANISM_NOTE = '"Mechanism only" ran on a test setting, and is no proof of yours.'

/** A row a guarantee, with the profiles folded together. Whatever is not fine stands under its row, in full. */
export function textReport(report: VerifyReport, terminal: Terminal): string {
  const { checks, verdict } = report
  const areas = Object.entries(GUARANTEES).map(([guarantee, title]) => {
    const own = checks.filter(({ id }) => guaranteeOf(id) === guarantee)
    return { title, summary: summaryOf(own), findings: folded(own) }
  })
  const notes = [
    ...(checks.some(({ mechanismOnly }) => mechanismOnly) ? [MECHANISM_NOTE] : []),
    ...(terminal.verbose ? [] : ['For each gate and its evidence, add --verbose.']),
    printable(describeRun(report)),
  ]
  return [
    renderAreas(areas, terminal),
    '',
    ...notes.map((note) => terminal.paint('dim', wrap(note, terminal.width))),
    `${terminal.paint(VERDICT_STYLES[verdict], `VERDICT ${verdict}`)}: ${tally(report)}`,
  ].join('\n')
}

const plain = (text: string) =>
  printable(text)
    .replace(/[\\`*_[\]|~$@]/g, '\\$&')
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('\n', '<br>')

function row({ status, profile = '', id, detail, fix, ms }: Finding): string {
  const result = status === 'fail' ? '**FAIL**' : status.toUpperCase()
  const evidence = plain(fix ? `${detail}\nFix: ${fix}` : detail)
  return `| ${result} | ${plain(profile)} | ${id} | ${evidence} | ${ms} ms |`
}

/** Failures and warnings come first, because a summary page is read from the top. */
export function markdownReport(report: VerifyReport): string {
  const urgency = ({ status }: Finding) => ['warn', 'fail'].indexOf(status)
  return [
    `## supreme verify: ${report.verdict}`,
    '',
    `${tally(report)} ${plain(describeRun(report))}`,
    '',
    '| Result | Profile | Gate | Evidence | Time |',
    '| --- | --- | --- | --- | ---: |',
    ...report.checks.toSorted((a, b) => urgency(b) - urgency(a)).map(row),
  ].join('\n')
}
