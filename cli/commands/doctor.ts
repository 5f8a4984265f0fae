import type { Invocation, Outcome } from '../command.ts'
import { diagnose } from '../doctor/diagnose.ts'
import { communityReport, summarize, textReport } from '../doctor/render.ts'
import { programOf } from '../runtime/install.ts'
import { hasFailure } from '../terminal/findings.ts'

export async function run({ flags, home, terminal }: Invocation<'doctor'>): Promise<Outcome> {
  // A repair is kept only once a boot has shown that it did no harm, so --fix overrules --quick.
  const request = { home, named: flags.dsh, profiles: flags.profile, quick: Boolean(flags.quick && !flags.fix) }
  if (!request.quick && process.stderr.isTTY) terminal.progress('Checking the files, then booting each profile')
  const diagnosis = flags.fix
    ? await (await import('../doctor/repair/fix.ts')).diagnoseAndRepair(request, terminal, Boolean(flags.yes))
    : await diagnose(request)
  // Only a failure or a warning quotes anything from outside, so a clean run need not load the secret detectors.
  const hide = diagnosis.results.some(({ status }) => status === 'fail' || status === 'warn')
    ? (await import('../health/hide-secrets.ts')).secretHider(diagnosis.context)
    : (text: string) => text
  const checks = diagnosis.results.map(({ blocksBoot: _, ...finding }) => ({
    ...finding,
    detail: hide(finding.detail),
    fix: finding.fix && hide(finding.fix),
  }))

  if (flags.format === 'dsh-doctor') {
    const report = communityReport(checks, diagnosis)
    return { exitCode: report.exitCode, text: JSON.stringify(report, null, 2) }
  }
  const { install, node } = diagnosis.context
  const dsh = {
    version: install?.version ?? null,
    node: node?.path ?? null,
    entry: install ? programOf(install) : null,
  }
  return {
    exitCode: hasFailure(checks) ? 1 : 0,
    text: textReport(checks, diagnosis, terminal),
    json: {
      home,
      quick: request.quick,
      dsh,
      summary: summarize(checks),
      checks: checks.map(({ repair, ...rest }) => ({ ...rest, repair: repair && hide(repair.summary) })),
    },
  }
}
