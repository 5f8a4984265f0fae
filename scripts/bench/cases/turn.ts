import { supremeDir } from '../../../lib/store/locations.ts'
import { type HomeOptions, linkedHome } from '../../../test/rig/home.ts'
import { bash } from '../../../test/rig/model.ts'
import { type Measure, race, ratio, succeeding } from '../harness.ts'
import { writeHistory } from '../records.ts'

function turnIn(composition: HomeOptions['composition'], days = 0) {
  const dsh = linkedHome({ composition })
  writeHistory(supremeDir(dsh.home), days, 1000)
  return () => succeeding(dsh.turn([bash('echo hi')]))
}

/** What the plugins alone cost: dsh is started directly, and every contender has a compile cache. */
export const measure: Measure = async function* () {
  const contenders = { bare: turnIn('none'), supreme: turnIn('supreme'), aged: turnIn('supreme', 365) }
  const { bare, supreme, aged } = await race(contenders, 13)
  yield ratio('A headless turn under `supreme`, against ungoverned', supreme, bare, { atMost: 1.1 })
  yield ratio('That turn with a year of records (1.1 million), against none', aged, supreme, { atMost: 1.05 })
}
