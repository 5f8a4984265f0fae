import { join } from 'node:path'
import { appendLines } from '../../../lib/store/jsonl.ts'
import { supremeDir } from '../../../lib/store/locations.ts'
import { KEPT_DAYS, type StopRecord, stopsFolder } from '../../../lib/store/stops.ts'
import { DAY_MS, utcDay } from '../../../lib/values.ts'
import { homeAt } from '../../../test/rig/home.ts'
import { run } from '../../../test/rig/process.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'

const BUSY_DAY = 200

const stopAt = (ts: number, index: number): StopRecord => ({
  v: 1,
  ts,
  project: `/home/kim/project-${index % 7}`,
  sessionId: `session-${crypto.randomUUID()}`,
  tool: 'bash',
  call: `cd services/api-${index} && npm test -- --reporter dot &&\n  git push origin release/${index}`,
  rule: `rule-${index % 12}`,
  reason: `Pushes are reviewed. The rule matches "git push origin release/${index}".`,
  outcome: 'unattended',
  token: 'ALLOW-3f9c2a71b0de',
})

function homeWithStops(perDay: number) {
  const { home, supreme } = homeAt(scratch())
  for (let age = 0; age < KEPT_DAYS; age++) {
    const day = utcDay(Date.now() - age * DAY_MS)
    const stops = Array.from({ length: perDay }, (_, index) => JSON.stringify(stopAt(Date.parse(day) + index, index)))
    appendLines(join(stopsFolder(supremeDir(home)), `${day}.jsonl`), stops)
  }
  return () => succeeding(supreme(['log', '--output', 'log.txt']))
}

export const measure: Measure = async function* () {
  const times = await race({
    node: () => succeeding(run(process.execPath, ['-e', '0'])),
    busy: homeWithStops(BUSY_DAY),
    tenfold: homeWithStops(BUSY_DAY * 10),
  })
  yield ratio('`log` on 6,000 stops, against `node -e 0`', times.busy, times.node, { atMost: 4 })
  yield ratio('`log` on 60,000 stops, against 6,000', times.tenfold, times.busy, { atMost: 10 })
}
