import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { usageFields } from '../../../lib/dsh/model.ts'
import { meter } from '../../../lib/spend/meter.ts'

/** A request of about 1,000 tokens, read to its end or abandoned after `readOnly` chunks. */
async function metered(chunks, { readOnly = Infinity, signal } = {}) {
  const readings = []
  async function* respond() {
    yield* chunks
  }
  let read = 0
  for await (const _ of meter({ messages: ['y'.repeat(3980)], signal }, respond, (each) => readings.push(each)))
    if (++read === readOnly) break
  assert.equal(readings.length, 1)
  const [{ usage, estimated }] = readings
  return usage && { ...usageFields(usage), estimated }
}

const text = (characters) => ({ type: 'text-delta', index: 0, text: characters })
const usage = (counts) => ({ type: 'usage', usage: counts })
const failed = (code, more) => ({ type: 'finish', reason: { kind: 'error', failure: { code, message: '', ...more } } })
const STOP = { type: 'finish', reason: { kind: 'stop' } }
const estimate = (usageOut) => ({ usageIn: 999, usageCached: 0, usageOut, estimated: true })

test('a response that is abandoned is charged by estimate, and Chinese by its bytes', async () => {
  assert.deepEqual(await metered([text('x'.repeat(400)), STOP], { readOnly: 1 }), estimate(100))
  assert.deepEqual(await metered([text('字'.repeat(400)), STOP], { readOnly: 1 }), estimate(300))
})

test("a cut tool call counts its arguments, not the one token of Anthropic's first event", async () => {
  const call = { type: 'tool-call-delta', index: 0, argumentsDelta: 'x'.repeat(40_000) }
  const reported = usage({ inputTokens: 50, cacheReadTokens: 7000, outputTokens: 1 })
  assert.deepEqual(await metered([call, reported, failed('TRANSPORT')]), {
    usageIn: 7050,
    usageCached: 7000,
    usageOut: 10_000,
    estimated: true,
  })
})

test('before its first chunk, a request is charged if it was cut off, and not if it was turned away', async () => {
  const none = usage({ inputTokens: 0, outputTokens: 0 })
  for (const code of ['ABORTED', 'TIMEOUT', 'STREAM_CLOSED'])
    assert.deepEqual(await metered([none, failed(code)]), estimate(0))
  for (const code of ['RATE_LIMIT', 'MISSING_CREDENTIAL']) assert.equal(await metered([none, failed(code)]), undefined)
  assert.equal(await metered([failed('TIMEOUT', { status: 408 })]), undefined)
  assert.equal(await metered([failed('ABORTED')], { signal: AbortSignal.abort() }), undefined)
})

test('sound usage is taken as it is, and a count in a string is no less than it says', async () => {
  const reply = (counts) => metered([text('x'.repeat(4000)), usage(counts), STOP])
  assert.deepEqual(await reply({ inputTokens: 5, outputTokens: 6 }), {
    usageIn: 5,
    usageCached: 0,
    usageOut: 6,
    estimated: false,
  })
  assert.deepEqual(await reply({ inputTokens: 999, outputTokens: '90000' }), estimate(90_000))
  assert.deepEqual(await reply({ inputTokens: 999, outputTokens: 0 }), estimate(1000))
})

test('whatever the counts are, the response is charged, in numbers that the ledger takes', async () => {
  const odd = fc.oneof(
    fc.constantFrom(undefined, null, 0, -1, Number.NaN, Infinity, 1e300, '', '7', 'x', true, {}),
    fc.nat(),
  )
  const counts = fc.record({ inputTokens: odd, outputTokens: odd, cacheReadTokens: odd, cacheWriteTokens: odd })
  const isCharged = async (reported) => {
    const { usageIn, usageCached, usageOut } = await metered([text('x'.repeat(4000)), usage(reported), STOP])
    assert.ok([usageIn, usageCached, usageOut].every(Number.isSafeInteger))
    assert.ok(usageIn > 0 && usageOut > 0 && usageCached >= 0 && usageCached <= usageIn)
  }
  await fc.assert(fc.asyncProperty(counts, isCharged), { seed: 1, numRuns: 500 })
})
