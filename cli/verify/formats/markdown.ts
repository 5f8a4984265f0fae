import { printable } from '../../../lib/text.ts'
import type { Finding } from '../../terminal/findings.ts'
import type { VerifyReport } from '../report.ts'
import { describeRun, tally } from './text.ts'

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
