import type { Invocation, Outcome } from '../command.ts'
import { diagnoseFiles } from '../doctor/diagnose.ts'
import { statusJson, statusText } from '../status/render.ts'
import { statusOf } from '../status/status.ts'

export async function run({ flags, home, terminal }: Invocation<'status'>): Promise<Outcome> {
  const { context, findings } = await diagnoseFiles({ home, named: flags.dsh, profiles: flags.profile })
  const { profiles, install } = context
  const areNamed = flags.profile !== undefined
  const status = await statusOf({ home, dshVersion: install?.version, profiles, findings, areNamed })
  return {
    exitCode: status.canRun ? 0 : 1,
    findings: status.findings,
    text: (shown) => statusText(status, shown, terminal),
    json: statusJson(status),
  }
}
