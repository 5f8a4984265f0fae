import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseConfig } from '../../../lib/config.ts'
import { Config } from '../../../plugins/observability/config.ts'
import { backendsOf } from '../../../plugins/observability/traces/backends.ts'
import { createExporter, retryAfterMs } from '../../../plugins/observability/traces/exporter.ts'
import { sendJson, serve } from '../../rig/server.ts'

const span = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), name: 'step 1', startMs: 1, endMs: 2, attributes: {} }

async function exportTo(answers, spanCount = 2, batch = {}) {
  const [batches, drops] = [[], []]
  const server = await serve((body, response) => {
    const [status, answer] = answers[batches.length] ?? [200]
    batches.push(body.resourceSpans[0].scopeSpans[0].spans.length)
    sendJson(response, answer ?? {}, status)
  })
  const keys = {
    otlp: { endpoint: server.url },
    retry: { baseDelayMs: 1, maxAttempts: 4 },
    batch: { exitTimeoutMs: 4000, ...batch },
  }
  const config = parseConfig(Config, keys)
  const exporter = createExporter(backendsOf(config, async () => undefined)[0], config, (...drop) => drops.push(drop))
  for (let count = 0; count < spanCount; count++) exporter.add(span)
  await exporter.close()
  server.close()
  return { batches, drops }
}

test('only the statuses that OTLP calls retryable are retried, a bounded number of times', async () => {
  assert.deepEqual(await exportTo([[429], [502], [503]]), { batches: [2, 2, 2, 2], drops: [] })
  assert.deepEqual(await exportTo(Array(9).fill([504])), { batches: [2, 2, 2, 2], drops: [[2, 'HTTP_504']] })
  for (const status of [400, 401, 500])
    assert.deepEqual(await exportTo([[status]]), { batches: [2], drops: [[2, `HTTP_${status}`]] })
})

test('a partial success is counted and not retried', async () => {
  assert.deepEqual(await exportTo([[200, { partialSuccess: { rejectedSpans: '1' } }]]), {
    batches: [2],
    drops: [[1, 'PARTIAL_SUCCESS']],
  })
})

test('the queue is bounded', async () => {
  const { batches, drops } = await exportTo([], 10, { maxRecords: 2, maxQueueRecords: 4 })
  assert.deepEqual([batches, drops.length], [[2, 2, 2], 4])
})

test('Retry-After is seconds or a date', () => {
  const now = Date.UTC(2030, 0, 1)
  const headers = ['3', new Date(now + 9000).toUTCString(), 'soon', null]
  assert.deepEqual(
    headers.map((header) => retryAfterMs(header, now)),
    [3000, 9000, undefined, undefined],
  )
})
