import { scriptedModel } from '../../../test/rig/model.ts'
import { HEADLESS, installed, LINES } from '../as-installed.ts'
import type { Measure } from '../harness.ts'

const LAUNCHES = Number(process.env.SUPREME_BENCH_LAUNCHES) || 200
const AT_ONCE = 6

export const measure: Measure = async function* () {
  for (const { source, line } of LINES) {
    const { viaLauncher } = await installed(source)
    const model = await scriptedModel()
    let started = 0
    let finished = 0
    async function keepLaunching(): Promise<void> {
      while (started++ < LAUNCHES) {
        await viaLauncher(['dsh', ...HEADLESS, 'task'], { env: model.env }).then(() => finished++, console.error)
      }
    }
    await Promise.all(Array.from({ length: AT_ONCE }, keepLaunching))
    model.close()
    const name = `Turns that finished, of ${LAUNCHES} launches of one profile on dsh ${line}, ${AT_ONCE} at a time`
    yield { name, value: finished, unit: '', atLeast: LAUNCHES, detail: `${model.requests.length} reached the model` }
  }
}
