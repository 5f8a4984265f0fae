import { supremeDir } from '../../../lib/store/locations.ts'
import { homeAt } from '../../../test/rig/home.ts'
import { run } from '../../../test/rig/process.ts'
import { scratch } from '../../../test/rig/scratch.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'
import { writeStops } from '../records.ts'

const BUSY_DAY = 200

function homeWithStops(perDay: number) {
  const { home, supreme } = homeAt(scratch())
  writeStops(supremeDir(home), perDay)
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
