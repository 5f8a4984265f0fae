import assert from 'node:assert/strict'
import { test } from 'node:test'
import { setImmediate } from 'node:timers/promises'
import { limiter } from '../../../cli/os/limiter.ts'

test('no more run at once than allowed, in order, and one that fails frees its place', async () => {
  const limited = limiter(2)
  const started = []
  let running = 0
  const work = (id) => async () => {
    started.push([id, ++running])
    await setImmediate()
    running--
    if (id < 2) throw new Error('failed')
  }
  const results = await Promise.allSettled([0, 1, 2, 3].map((id) => limited(work(id))))
  assert.deepEqual(started, [
    [0, 1],
    [1, 2],
    [2, 2],
    [3, 2],
  ])
  assert.deepEqual(
    results.map(({ status }) => status),
    ['rejected', 'rejected', 'fulfilled', 'fulfilled'],
  )
})
