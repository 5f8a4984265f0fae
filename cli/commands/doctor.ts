import type { Invocation, Outcome } from '../command.ts'
import type { DoctorRequest } from '../doctor/context.ts'
import { type Diagnosis, diagnoseFiles } from '../doctor/diagnose.ts'
import { communityExitCode, communityReport, textReport } from '../doctor/render.ts'
import { loadBundle } from '../os/bundles.ts'
import { programOf } from '../runtime/install.ts'
import { type Finding, hasFailure, summarize } from '../terminal/findings.ts'

/** More than this would add a fifth to the time of `--quick`. */
const QUICK_SESSIONS = 200

function diagnosisOf(request: DoctorRequest, { flags, terminal }: Invocation<'doctor'>): Promise<Diagnosis> {
  if (request.quick) return diagnoseFiles(request, QUICK_SESSIONS)
  terminal.working('Checking the files, then booting each profile')
  const { diagnose, diagnoseAndRepair } = loadBundle<typeof import('../doctor/fix.ts')>('doctor-full')
  return flags.fix ? diagnoseAndRepair(request, terminal, Boolean(flags.yes)) : diagnose(request)
}

export async function run(invocation: Invocation<'doctor'>): Promise<Outcome> {
  const { flags, home, terminal } = invocation
  // A repair is kept only once a boot has shown that it did no harm, so --fix overrules --quick.
  const request = { home, named: flags.dsh, profiles: flags.profile, quick: Boolean(flags.quick && !flags.fix) }
  const { findings, context } = await diagnosisOf(request, invocation)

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
