import type { Invocation, Outcome } from '../command.ts'
import { diagnose } from '../doctor/diagnose.ts'
import { communityExitCode, communityReport, textReport } from '../doctor/render.ts'
import { programOf } from '../runtime/install.ts'
import { type Finding, hasFailure, summarize } from '../terminal/findings.ts'

export async function run({ flags, home, terminal }: Invocation<'doctor'>): Promise<Outcome> {
  // A repair is kept only once a boot has shown that it did no harm, so --fix overrules --quick.
  const request = { home, named: flags.dsh, profiles: flags.profile, quick: Boolean(flags.quick && !flags.fix) }
  if (!request.quick) terminal.working('Checking the files, then booting each profile')
  const diagnosis = flags.fix
    ? await (await import('../doctor/fix.ts')).diagnoseAndRepair(request, terminal, Boolean(flags.yes))
    : await diagnose(request)
  const { findings, context } = diagnosis

  if (flags.format === 'dsh-doctor') {
    const text = (shown: Finding[]) => JSON.stringify(communityReport(shown, context), null, 2)
    return { exitCode: communityExitCode(findings), findings, text }
  }
  const { install, node } = context
  const dsh = {
    version: install?.version ?? null,
    node: node?.path ?? null,
    entry: install ? programOf(install) : null,
  }
  return {
    exitCode: hasFailure(findings) ? 1 : 0,
    findings,
    text: (shown) => textReport(shown, context, terminal),
    json: { home, quick: request.quick, dsh, summary: summarize(findings) },
  }
}
