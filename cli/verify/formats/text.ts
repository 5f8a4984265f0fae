import { printable } from '../../../lib/text.ts'
import { type Finding, renderFindings } from '../../terminal/findings.ts'
import type { Terminal } from '../../terminal/terminal.ts'
import type { VerifyReport } from '../report.ts'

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

/** Gates that one cause kept from running share a line. */
function folded(checks: readonly Finding[]): Finding[] {
  const groups = new Map<string, Finding[]>()
  for (const check of checks) {
    const { id, status, profile, detail } = check
    const key = JSON.stringify([profile, status, detail, status === 'pass' && id])
    groups.set(key, [...(groups.get(key) ?? []), check])
  }
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first) return []
    const time = first.status === 'skip' ? '' : ` (${first.ms} ms)`
    const also = rest.length > 0 ? `\nLikewise: ${rest.map(({ id }) => id).join(', ')}.` : ''
    return { ...first, detail: `${first.detail}${time}${also}` }
  })
}

export function textReport(report: VerifyReport, terminal: Terminal): string {
  const verdict = terminal.paint(VERDICT_STYLES[report.verdict], `VERDICT ${report.verdict}`)
  const checks = renderFindings(folded(report.checks), terminal)
  return `${checks}\n\n${printable(describeRun(report))}\n${verdict}: ${tally(report)}`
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
