import type { Measure } from '../harness.ts'
import { driveToolCalls } from '../tool-call-timing.ts'

const megabytes = (reading: { heap: number } | undefined) => (reading?.heap ?? Number.NaN) / 1e6

export const measure: Measure = async function* () {
  const bare = await driveToolCalls()
  const { plain, shell } = await driveToolCalls({ composition: 'supreme' }, { batches: 5, callsInBatch: 10_000 })
  const heapAbove = (reading: { heap: number } | undefined) => megabytes(shell.at(-1)) - megabytes(reading)
  yield {
    name: 'Heap of seven plugins after 100,000 calls',
    value: heapAbove(bare.shell.at(-1)),
    unit: 'MB',
    atMost: 30,
  }
  yield { name: 'Its growth over the last 90,000', value: heapAbove(plain[0]), unit: 'MB', atMost: 2 }
}
