import { stopEntry } from '../../lib/operator/stops.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { periodOf } from '../../lib/store/period.ts'
import { readStops } from '../../lib/store/stops.ts'
import type { Invocation, Outcome } from '../command.ts'
import { logText } from '../log/text.ts'
import { Failure } from '../os/failure.ts'

export async function run({ flags, home, terminal }: Invocation<'log'>): Promise<Outcome> {
  const period = periodOf(flags)
  if ('problem' in period) throw new Failure('usage', period.problem, period.fix)
  const { rule, session, profile: profiles } = flags
  const { stops, damaged } = readStops(supremeDir(home), { ...period, rule, session, profiles })
  if (flags.json) return { exitCode: 0, json: { entries: stops.map(stopEntry), damagedLines: damaged } }
  return { exitCode: 0, text: logText(stops, damaged, terminal) }
}
