import { resolve } from 'node:path'
import { supremeDir } from '../../lib/store/locations.ts'
import { periodOf } from '../../lib/store/period.ts'
import { printable } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { writeOutput } from '../os/files.ts'
import { policyConfigs } from '../profile/policy.ts'
import { gatherReport } from '../report/gather.ts'
import { reportPage } from '../report/page.ts'
import { reportText } from '../report/text.ts'

export async function run({ flags, home, terminal }: Invocation<'report'>): Promise<Outcome> {
  const period = periodOf(flags)
  if ('problem' in period) throw new Failure('usage', period.problem, period.fix)
  const report = gatherReport({
    stateDir: supremeDir(home),
    period,
    session: flags.session,
    configs: policyConfigs(home, flags.profile),
  })
  if (!flags.html) return { exitCode: 0, text: reportText(report, terminal), json: report }
  const page = resolve(flags.html)
  writeOutput('--html', page, reportPage(report))
  return { exitCode: 0, text: `Wrote ${printable(page)}`, json: { ...report, html: page } }
}
