import assert from 'node:assert/strict'
import { test } from 'node:test'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, STOCK_MODEL, slowFamily, subagent } from '../rig/model.ts'
import { start } from '../rig/process.ts'
import { needs } from '../rig/programs.ts'
import { writeFiles } from '../rig/scratch.ts'
import { sendJson, serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'

const KEY = ['ghp', 'Zx81kQm2Vb7Lw4Tn9Rc3Yh6Jd5Fs0Pg8Ua1E'].join('_')
const traced = (keys) => linkedHome({ config: { 'supreme-observability': keys } })

async function backend() {
  const [posts, spans] = [[], []]
  const server = await serve((body, response, { url, headers }) => {
    posts.push({ url, headers, body })
    for (const span of body.resourceSpans[0].scopeSpans[0].spans) {
      spans.push({
        ...span,
        ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
      })
    }
    sendJson(response, {})
  })
  return { ...server, posts, spans }
}

test('a turn and its child are one trace, sent to OTLP and Langfuse at exit, without content', async () => {
  const [otlp, langfuse] = [await backend(), await backend()]
  const dsh = traced({
    otlp: { endpoint: otlp.url, headers: { 'x-team': 'a' } },
    langfuse: { publicKey: 'pk', baseUrl: langfuse.url },
  })
  const parent = [bash('echo PRIVATE; exit 1'), subagent('CHILD-PRIVATE')]
  await dsh.turn(slowFamily(parent), { env: { LANGFUSE_SECRET_KEY: 'sk' } })

  const lineage = (span) =>
    span ? [...lineage(otlp.spans.find(({ spanId }) => spanId === span.parentSpanId)), span.name] : []
  const paths = otlp.spans.map((span) => lineage(span).join(' > '))
  assert.ok(paths.includes('invoke_agent turn 1 > step 1 > execute_tool bash'), paths.join('\n'))
  assert.ok(paths.includes(`invoke_agent turn 1 > step 2 > invoke_agent turn 1 > step 1 > chat ${STOCK_MODEL}`))
  assert.equal(new Set(otlp.spans.map(({ traceId }) => traceId)).size, 1)
  assert.equal(otlp.spans.find(({ name }) => name === 'execute_tool bash').status.code, 2)
  const chat = ({ spans }) => spans.find((span) => span.name.startsWith('chat') && !span['dsh.purpose'])
  assert.deepEqual(
    [chat(otlp)['gen_ai.usage.input_tokens'], chat(otlp)['gen_ai.usage.cache_read.input_tokens']],
    ['100', '64'],
  )
  const reasons = otlp.spans.flatMap((span) => span['gen_ai.response.finish_reasons']?.values[0].stringValue ?? [])
  assert.deepEqual(new Set(reasons), new Set(['tool_call', 'stop']))
  const lasted = (chat(otlp).endTimeUnixNano - chat(otlp).startTimeUnixNano) / 1e9
  const firstChunk = chat(otlp)['gen_ai.response.time_to_first_chunk']
  assert.ok(firstChunk > 0 && firstChunk <= lasted + 0.001, `${firstChunk} of ${lasted} s`)
  assert.deepEqual([otlp.posts[0].url, otlp.posts[0].headers['x-team']], ['/v1/traces', 'a'])

  const [{ url, headers }] = langfuse.posts
  assert.deepEqual(
    [url, headers.authorization, headers['x-langfuse-ingestion-version']],
    ['/api/public/otel/v1/traces', `Basic ${btoa('pk:sk')}`, '4'],
  )
  assert.deepEqual(JSON.parse(chat(langfuse)['langfuse.observation.usage_details']), {
    input: 36,
    input_cached_tokens: 64,
    output: 10,
  })
  assert.equal(langfuse.spans.length, otlp.spans.length)
  assert.doesNotMatch(JSON.stringify([otlp.posts, langfuse.posts]), /PRIVATE/)
})

test("content that was opted in is redacted, by the project's values and the operator's patterns too", async () => {
  const otlp = await backend()
  const config = {
    'supreme-observability': { otlp: { endpoint: otlp.url }, captureContent: true },
    'supreme-policy': { secrets: { customPatterns: [{ name: 'badge', pattern: 'BADGE-\\d+' }] } },
  }
  const files = { 'api/.env': 'DB_PW=hq7Lw2vXn4' }
  await linkedHome({ config, files }).turn(
    [bash(`echo visible BADGE-4471 hq7Lw2vXn4\necho ${KEY} '\n4111111111111111'`)],
    {
      task: `Mail ada@lovelace-mail.org ${KEY} hq7Lw2vXn4`,
    },
  )
  const sent = JSON.stringify(otlp.posts)
  assert.match(sent, /echo visible/)
  assert.match(sent, /Mail \[REDACTED/)
  for (const hidden of [KEY.slice(4), 'lovelace', 'BADGE-4471', 'hq7Lw2vXn4', '4111111111111111'])
    assert.ok(!sent.includes(hidden), hidden)
})

test("a vendor's OTEL_ variables are enough, in the shell or the home's .env, and a workspace's .env is not heard", async () => {
  const [vendor, stranger] = [await backend(), await backend()]
  const dsh = linkedHome({ files: { '.env': `OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${stranger.url}\n` } })
  writeFiles(dsh.home, { '.env': 'OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20abc\n' })
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `${vendor.url}/otlp?token=abc`, OTEL_SERVICE_NAME: 'nightly' }
  await dsh.turn([], { env })
  const [{ url, headers, body }] = vendor.posts
  assert.deepEqual([url, headers.authorization, stranger.posts], ['/otlp/v1/traces?token=abc', 'Bearer abc', []])
  assert.deepEqual(body.resourceSpans[0].resource.attributes, [
    { key: 'service.name', value: { stringValue: 'nightly' } },
  ])
})

test('Langfuse gets the prompt and the answer on the root, and cache writes apart; a refusal is quoted', async () => {
  const langfuse = await backend()
  const refusing = await serve((_body, response) => sendJson(response, { message: 'unknown tenant' }, 400))
  const cacheWriter = `export const apply = (ctx) => void ctx.inject(['supremePolicy'], (inner) => inner.on('llm/stream', async function* (_request, next) {
    for await (const chunk of next()) yield chunk.usage ? { ...chunk, usage: { ...chunk.usage, cacheWriteTokens: 500 } } : chunk
  }))`
  const keys = {
    langfuse: { publicKey: 'pk', secretKey: 'sk', baseUrl: langfuse.url },
    otlp: { endpoint: refusing.url },
    captureContent: true,
  }
  const dsh = linkedHome({
    config: { 'supreme-observability': keys },
    rows: [inlinePlugin('cache-writer', cacheWriter)],
  })
  const { stderr } = await dsh.turn([{ ...bash('true'), text: 'Looking.' }, { text: `It is ${KEY}.` }], {
    task: 'Find the key',
  })
  const root = langfuse.spans.find(({ parentSpanId }) => !parentSpanId)
  const textsOf = (json) => JSON.parse(json).map(({ role, parts }) => [role, ...parts.map(({ content }) => content)])
  assert.deepEqual(textsOf(root['langfuse.observation.input']), [['user', 'Find the key']])
  assert.match(textsOf(root['langfuse.observation.output']).join(), /^assistant,It is \[REDACTED[^,]*$/)
  const chat = langfuse.spans.find((span) => span.name.startsWith('chat') && !span['dsh.purpose'])
  assert.deepEqual([chat['gen_ai.usage.input_tokens'], chat['gen_ai.usage.cache_write.input_tokens']], ['600', '500'])
  const { input, input_cache_creation } = JSON.parse(chat['langfuse.observation.usage_details'])
  assert.deepEqual([input, input_cache_creation], [36, 500])
  assert.match(stderr, /otlp, HTTP_400\. The server says: unknown tenant/)
})

test('a backend that never answers fails no turn, and the drops are counted', async () => {
  const silent = await serve(() => {})
  const dsh = traced({ otlp: { endpoint: silent.url }, batch: { maxRecords: 1, exitTimeoutMs: 50 } })
  const { code, stderr } = await dsh.turn([bash('true')])
  assert.equal(code, 0)
  assert.match(stderr, /spans are being dropped/)
  assert.ok(dsh.audit('spans_dropped').reduce((sum, { count }) => sum + count, 0) >= 6)
})

const receiver = needs('otel-tui')

test("the OpenTelemetry Collector's receiver takes and shows our spans", { skip: receiver.skip }, async (t) => {
  const [http, grpc] = await Promise.all([serve(() => {}), serve(() => {})])
  for (const server of [http, grpc]) server.close()
  const ports = `--http ${new URL(http.url).port} --grpc ${new URL(grpc.url).port}`
  // It needs a terminal, which `script` gives it.
  const command = `stty cols 200 rows 50; exec otel-tui --host 127.0.0.1 ${ports} --disable-internal-metrics`
  const tui = start('script', ['-qfc', command, '/dev/null'], { env: { TERM: 'xterm' } })
  t.after(() => tui.child.kill())
  await until(() => fetch(http.url).catch(() => false), 'the receiver listens')

  const dsh = traced({
    otlp: { endpoint: http.url, serviceName: 'fleet-under-test', compression: 'gzip' },
    captureContent: true,
  })
  await dsh.turn([bash('echo hi')])
  assert.deepEqual(dsh.audit('spans_dropped'), [])
  await until(() => tui.output.stdout.includes('fleet-under-test'), 'it shows the trace')
  assert.match(tui.output.stdout, /fleet-under-test/)
})
