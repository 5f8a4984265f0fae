import { bash, scriptedModel } from '../../../test/rig/model.ts'
import { bareTurn, HEADLESS, installed, LINES } from '../as-installed.ts'
import { type Measure, race, ratio } from '../harness.ts'

/** The turn runs a command, as the boot that `setup` makes does. */
export const measure: Measure = async function* () {
  const model = await scriptedModel([bash('echo hi')])
  for (const { source, line } of LINES) {
    const { viaLauncher } = await installed(source)
    const { repeat, turn } = await race({
      repeat: () => viaLauncher(['setup', ...HEADLESS]),
      turn: bareTurn(source, { env: model.env }),
    })
    yield ratio(`A repeated \`setup\` of one profile on dsh ${line}, against a bare turn`, repeat, turn, { atMost: 1 })
  }
  model.close()
}
