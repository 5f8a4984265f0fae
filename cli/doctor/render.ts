import { PACKAGE_NAME, VERSION } from '../../lib/vocabulary.ts'
import { type Finding, hasFailure, isFault, renderFindings, summarize } from '../terminal/findings.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { DoctorContext } from './context.ts'

export function textReport(checks: Finding[], context: DoctorContext, terminal: Terminal): string {
  const { pass, warn, fail, skip } = summarize(checks)
  const verdict = fail > 0 ? terminal.paint('red', 'Problems found') : terminal.paint('green', 'No failures')
  const repairs = new Set(checks.flatMap(({ repair }) => repair?.summary ?? [])).size
  const offersRepairs = repairs > 0 && !checks.some(({ id }) => id === 'repair')
  const isPartial = context.profiles.length < context.existing.length
  const profiles = isPartial ? context.profiles.flatMap(({ name }) => ['--profile', name]) : []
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
    ok: !hasFailure(checks),
    summary: summarize(checks),
    checks: checks.map(({ id, status, detail, fix, profile }) => ({
      name: id === 'home' ? 'ds_home' : id,
      status,
      detail: [profile && `[${profile}]`, detail, fix && `Fix: ${fix}`].filter(Boolean).join(' '),
    })),
  }
}
