import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseConfig } from '../../../lib/config.ts'
import { retryAfterMs } from '../../../lib/retry.ts'
import { Config, isTraced } from '../../../plugins/observability/config.ts'
import { createExporter } from '../../../plugins/observability/traces/exporter.ts'
import { backendsOf } from '../../../plugins/observability/traces/index.ts'
import { otlpTargetOf, resourceOf } from '../../../plugins/observability/traces/otlp-settings.ts'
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
    otlp: { endpoint: `${server.url}?key=query-secret`, headers: { authorization: 'Bearer header-secret' } },
    retry: { baseDelayMs: 1, maxAttempts: 4 },
    batch: { exitTimeoutMs: 4000, ...batch },
  }
  const config = parseConfig(Config, keys)
  const [backend] = backendsOf(
    config,
    () => undefined,
    async () => undefined,
  )
  const exporter = createExporter(backend, config, ({ count, cause, message }) =>
    drops.push([count, cause, message].filter(Boolean)),
  )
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

test("a refusal carries the server's message, without the tokens that were sent", async () => {
  const refusal = { code: 16, message: 'no such key:\nheader-secret, query-secret' }
  assert.deepEqual((await exportTo([[401, refusal]])).drops, [[2, 'HTTP_401', 'no such key: …, …']])
  const partialSuccess = { rejectedSpans: 1, errorMessage: 'too old' }
  assert.deepEqual((await exportTo([[200, { partialSuccess }]])).drops, [[1, 'PARTIAL_SUCCESS', 'too old']])
})

/** `variables` are named without `OTEL_`, and `_` stands for `EXPORTER_OTLP_`. */
const envOf = (variables) => (name) => variables[name.replace('OTEL_', '').replace('EXPORTER_OTLP', '')] || undefined
const target = (variables, otlp = {}) => otlpTargetOf(parseConfig(Config, { otlp }).otlp, envOf(variables))

test('the URL is made as the exporter specification says, and keeps its query', () => {
  const urls = [
    [{ _ENDPOINT: 'http://a:4318' }, {}, 'http://a:4318/v1/traces'],
    [{ _ENDPOINT: 'http://a/otlp/?token=x' }, {}, 'http://a/otlp/v1/traces?token=x'],
    [{ _ENDPOINT: 'http://a', _TRACES_ENDPOINT: 'https://b/in' }, {}, 'https://b/in'],
    [{ _ENDPOINT: 'http://a' }, { endpoint: 'http://c?token=x' }, 'http://c/v1/traces?token=x'],
    [{}, { endpoint: 'http://c/v1/traces/?token=x' }, 'http://c/v1/traces?token=x'],
    [{ _ENDPOINT: 'http://a', TRACES_EXPORTER: 'none' }, {}, undefined],
    [{ _ENDPOINT: 'http://a', TRACES_EXPORTER: 'console, OTLP' }, {}, 'http://a/v1/traces'],
    [{ _METRICS_ENDPOINT: 'http://a', _ENDPOINT: '' }, {}, undefined],
  ]
  for (const [variables, otlp, url] of urls) assert.equal(target(variables, otlp)?.url, url)
  assert.throws(() => target({ _ENDPOINT: 'http://a:4317', _PROTOCOL: 'grpc' }), /gRPC/)
  assert.throws(() => target({ _ENDPOINT: 'a:4318' }), /must be an http or https URL/)
  assert.ok(!isTraced(parseConfig(Config, {}), envOf({ _ENDPOINT: 'http://a', SDK_DISABLED: 'TRUE' })))
})

test("options for traces beat general ones, config beats both, and no other server gets the variables' token", () => {
  const variables = {
    _ENDPOINT: 'http://a',
    _HEADERS: 'general=1',
    _TRACES_HEADERS: ' Authorization = Basic%20cGs6c2s= ,X-Team=a%2Cb,broken',
    _COMPRESSION: 'GZIP',
    _TIMEOUT: '250',
  }
  const headers = { authorization: 'Basic cGs6c2s=', 'x-team': 'a,b' }
  assert.deepEqual(target(variables), { url: 'http://a/v1/traces', headers, gzip: true, timeoutMs: 250 })
  const configured = target(variables, { headers: { 'x-TEAM': 'c' }, compression: 'none' })
  assert.deepEqual([configured.headers['x-team'], configured.gzip], ['c', false])
  assert.deepEqual(target(variables, { endpoint: 'http://b' }).headers, {})
  assert.deepEqual(target({ ...variables, _ENDPOINT: '' }, { endpoint: 'http://b' }).headers, headers)

  const resource = { RESOURCE_ATTRIBUTES: 'service.name=third,team=a%20b' }
  const names = [
    [{ serviceName: 'first' }, { ...resource, SERVICE_NAME: 'second' }],
    [{}, { ...resource, SERVICE_NAME: 'second' }],
    [{}, resource],
    [{}, {}],
  ].map(([otlp, env]) => resourceOf(otlp, envOf(env))['service.name'])
  assert.deepEqual(names, ['first', 'second', 'third', 'deepseek-harness'])
  assert.equal(resourceOf({}, envOf(resource)).team, 'a b')
})

test('the queue is bounded', async () => {
  const { batches, drops } = await exportTo([], 10, { maxRecords: 2, maxQueueRecords: 4 })
  assert.deepEqual([batches, drops.length], [[2, 2, 2], 4])
})

test('Retry-After is seconds or a date, and retry-after-ms wins', () => {
  const now = Date.UTC(2030, 0, 1)
  const values = ['3', '0.5', new Date(now + 9000).toUTCString(), new Date(0).toUTCString(), 'soon']
  const headers = [
    ...values.map((value) => ({ 'retry-after': value })),
    {},
    { 'retry-after': '3', 'retry-after-ms': '0' },
  ]
  assert.deepEqual(
    headers.map((header) => retryAfterMs(new Headers(header), now)),
    [3000, 500, 9000, 0, undefined, undefined, 0],
  )
})
