import { resolve } from 'node:path'
import { supremeDir } from '../../lib/store/locations.ts'
import { periodOf } from '../../lib/store/period.ts'
import { printable } from '../../lib/text.ts'
import type { Invocation, Outcome } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { writeOutput } from '../os/files.ts'
import { listProfiles, selectProfiles } from '../profile/locations.ts'
import { policyConfigs } from '../profile/policy.ts'
import { gatherReport, gatherSpend, type Query, type SpendReport } from '../report/gather.ts'
import { groupsCsv, groupsOf } from '../report/groups.ts'
import { reportPage } from '../report/page.ts'
import { sessionIdOf } from '../report/session-id.ts'
import { groupsText, reportText, spendNotes } from '../report/text.ts'

/** A profile that is gone can still be asked for, if the ledger names it. Any other name is a slip. */
function checkProfiles({ home, flags }: Invocation<'report'>, { spend }: SpendReport): void {
  const unrecorded = flags.profile?.filter((name) => !spend.byProfile.some(({ profile }) => profile === name))
  if (unrecorded?.length) selectProfiles(home, unrecorded)
}

function grouped(invocation: Invocation<'report'>, query: Query): Outcome {
  const { by = 'day', format, html } = invocation.flags
  if (html) throw new Failure('usage', '--html writes the whole report.', 'Leave out --by and --format, or --html.')
  const { tally, summary } = gatherSpend(query)
  checkProfiles(invocation, summary)
  const groups = groupsOf(tally, by)
  // The CSV has no room for what its sums leave out.
  if (format === 'csv') for (const note of spendNotes(summary)) invocation.terminal.progress(note)
  const text = () => (format === 'csv' ? groupsCsv(groups, by) : groupsText(summary, groups, by, invocation.terminal))
  return { exitCode: 0, text, json: { by, groups, ...summary } }
}

export async function run(invocation: Invocation<'report'>): Promise<Outcome> {
  const { flags, home, terminal } = invocation
  const period = periodOf(flags)
  if ('problem' in period) throw new Failure('usage', period.problem, period.fix)
  const stateDir = supremeDir(home)
  const session = flags.session && sessionIdOf(stateDir, flags.session)
  const query = { stateDir, period, session, profiles: flags.profile }
  if (flags.by || flags.format === 'csv') return grouped(invocation, query)

  const present = flags.profile?.filter((name) => listProfiles(home).includes(name))
  const report = gatherReport(query, policyConfigs(home, present?.length ? present : undefined))
  checkProfiles(invocation, report)
  if (!flags.html) return { exitCode: 0, text: reportText(report, terminal), json: report }
  const page = resolve(flags.html)
  writeOutput('--html', page, reportPage(report))
  return { exitCode: 0, text: `Wrote ${printable(page)}`, json: { ...report, html: page } }
}
