import { PACKAGE_NAME, VERSION } from '../../lib/vocabulary.ts'
import { type Finding, hasFailure, renderFindings, type Status } from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { Diagnosis } from './diagnose.ts'

export function summarize(checks: readonly Finding[]): Record<Status, number> {
  const summary = { pass: 0, warn: 0, fail: 0, skip: 0 }
  for (const { status } of checks) summary[status]++
  return summary
}

export function textReport(checks: Finding[], { context }: Diagnosis, terminal: Terminal): string {
  const { pass, warn, fail, skip } = summarize(checks)
  const verdict = fail > 0 ? terminal.paint('red', 'Problems found') : terminal.paint('green', 'No failures')
  const repairs = new Set(checks.flatMap(({ repair }) => repair?.summary ?? [])).size
  const offersRepairs = repairs > 0 && !checks.some(({ id }) => id === 'repair')
  const profiles =
    context.profiles.length < context.existing.length ? context.profiles.flatMap(({ name }) => ['--profile', name]) : []
  return [
    renderFindings(checks, terminal),
    '',
    `${verdict}: ${fail} failed, ${warn} warned, ${pass} passed, ${skip} skipped.`,
    ...(context.quick ? ['This was a quick look: it did not boot any profile, so none is proven to work.'] : []),
    ...(offersRepairs
      ? [`To apply ${repairs} safe repair(s), run: ${context.command('doctor', '--fix', ...profiles)}`]
      : []),
  ].join('\n')
}

/** The format that several dsh doctors share. Its exit codes are 0 clean, 1 warnings, 2 failures. */
export function communityReport(checks: readonly Finding[], { context }: Diagnosis) {
  const summary = summarize(checks)
  return {
    schema: 'dsh-doctor/v1',
    tool: `${PACKAGE_NAME}@${VERSION}`,
    generatedAt: new Date().toISOString(),
    profile: context.profiles.map(({ name }) => name).join(','),
    exitCode: hasFailure(checks) ? 2 : Math.min(summary.warn, 1),
    ok: !hasFailure(checks),
    summary,
    checks: checks.map(({ id, status, detail, fix, profile }) => ({
      name: id === 'home' ? 'ds_home' : id,
      status,
      detail: [profile && `[${profile}]`, detail, fix && `Fix: ${fix}`].filter(Boolean).join(' '),
    })),
  }
}
