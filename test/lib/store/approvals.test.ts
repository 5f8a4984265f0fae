import assert from 'node:assert/strict'
import { appendFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Worker } from 'node:worker_threads'
import { buildSync } from 'esbuild'
import fc from 'fast-check'
import { approvalStore } from '../../../lib/store/approvals.ts'
import { packageRoot } from '../../../lib/store/locations.ts'
import { DAY_MS, sha256 } from '../../../lib/values.ts'
import { scratch } from '../../rig/scratch.ts'

const stopped = (command = 'a') => ({ call: sha256(command), tool: 'bash', rule: 'r', cwd: '/app', ttlMs: 1000 })

function storeWithClock() {
  const clock = { time: Date.now() }
  const folder = scratch()
  return { clock, folder, store: approvalStore(folder, () => clock.time) }
}

test('an approval serves its own call, once', () => {
  const { store } = storeWithClock()
  const token = store.request(stopped())
  assert.equal(store.use(stopped()), false)
  assert.equal(store.approve(token)?.status, 'approved')
  assert.equal(store.use(stopped('b')), false)
  assert.equal(store.use({ ...stopped(), call: `${stopped().call.slice(0, 12)}0` }), false)
  assert.equal(store.use(stopped()), true)
  assert.equal(store.use(stopped()), false)
  assert.equal(store.approve(token)?.status, 'used')
})

test('approvals and requests expire, and old files go', () => {
  const { store, clock, folder } = storeWithClock()
  store.approve(store.request(stopped()))
  const waiting = store.request(stopped('b'))
  clock.time += 1000
  assert.equal(store.use(stopped()), false)
  assert.deepEqual(
    store.list().map(({ token }) => token),
    [waiting],
  )
  clock.time += DAY_MS
  assert.equal(store.approve(waiting)?.status, 'expired')
  clock.time += 7 * DAY_MS
  const fresh = store.request(stopped('c'))
  assert.deepEqual(readdirSync(join(folder, 'approvals')), [`${fresh}.jsonl`])
})

test('a token that was never issued, or is a path, approves nothing', () => {
  const { store } = storeWithClock()
  assert.equal(store.approve('ALLOW-000000000000'), undefined)
  assert.equal(store.approve('../grants'), undefined)
})

test('a torn line loses nothing after it', () => {
  const { store, folder } = storeWithClock()
  const token = store.request(stopped())
  appendFileSync(join(folder, 'approvals', `${token}.jsonl`), '{"v":1,"act')
  store.approve(token)
  assert.equal(store.use(stopped()), true)
})

test('any sequence of actions follows the simple model', () => {
  const actions = fc.array(fc.constantFrom('request', 'approve', 'use', 'revoke'), { maxLength: 12 })
  const property = fc.property(actions, (sequence) => {
    const { store } = storeWithClock()
    const token = store.request(stopped())
    let state = 'pending'
    for (const action of sequence) {
      if (action === 'use') assert.equal(store.use(stopped()), state === 'approved')
      else if (action === 'request') store.request(stopped())
      else store[action](token)
      if (action === 'request' && state === 'closed') state = 'pending'
      if (action === 'approve' && state === 'pending') state = 'approved'
      if (action === 'revoke' || (action === 'use' && state === 'approved')) state = 'closed'
    }
  })
  fc.assert(property, { seed: 1, numRuns: 60 })
})

test('of several threads racing for each approval, exactly one wins', async () => {
  const { store, folder } = storeWithClock()
  const calls = Array.from({ length: 100 }, (_, index) => ({ ...stopped(String(index)), ttlMs: DAY_MS }))
  for (const call of calls) store.approve(store.request(call))
  const contents = `
    import { parentPort, workerData } from 'node:worker_threads'
    import { approvalStore } from './lib/store/approvals.ts'
    parentPort.once('message', () => parentPort.postMessage(workerData.calls.filter(approvalStore(workerData.folder).use)))
    parentPort.postMessage('ready')`
  const built = buildSync({
    stdin: { contents, resolveDir: packageRoot },
    bundle: true,
    platform: 'node',
    write: false,
  })
  const workers = [1, 2, 3].map(
    () => new Worker(built.outputFiles[0].text, { eval: true, workerData: { folder, calls } }),
  )
  const replies = () => Promise.all(workers.map((worker) => new Promise((resolve) => worker.once('message', resolve))))
  await replies()
  for (const worker of workers) worker.postMessage('go')
  const won = (await replies()).flat().map(({ call }: any) => call)
  assert.deepEqual(won.sort(), calls.map(({ call }) => call).sort())
})
