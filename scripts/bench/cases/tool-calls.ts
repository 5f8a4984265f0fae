import { LINES } from '../as-installed.ts'
import { type Measure, ratio } from '../harness.ts'
import type { Readings } from '../tool-call-driver.ts'
import { callMs, driveToolCalls } from '../tool-call-timing.ts'

const ROUNDS = 2

export const measure: Measure = async function* () {
  for (const { source, line } of LINES) {
    const bare: Readings[] = []
    const governed: Readings[] = []
    for (let round = 0; round < ROUNDS; round++) {
      bare.push(await driveToolCalls({ composition: 'none', source }))
      governed.push(await driveToolCalls({ composition: 'standard', source }))
    }
    const against = (name: string, kind: keyof Readings) =>
      ratio(`${name} on dsh ${line}, against ungoverned`, callMs(governed, kind), callMs(bare, kind), { atMost: 1.3 })
    yield against('A tool call', 'plain')
    yield against('A three-part shell call', 'shell')
  }
}
