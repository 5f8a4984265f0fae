import assert from 'node:assert/strict'
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { Validator } from '@cfworker/json-schema'
import { packageRoot } from '../../lib/store/locations.ts'
import { utcDay } from '../../lib/values.ts'
import { linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { call } from '../rig/model.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'
import { chatStream, messagesStream } from '../rig/wires.ts'

const QUIET = ['session-title-llm', 'llm-retry'].map((id) => ({ id, disabled: true }))
const STREAM = { 'content-type': 'text/event-stream' }
const streamOf = (url, reply) => (url.endsWith('/messages') ? messagesStream : chatStream)(reply)

/** The events of a long tool call, up to the one that holds its arguments. */
function unfinishedCall(url) {
  const stream = streamOf(url, call('write', { content: Array.from({ length: 8000 }, (_, n) => n + 1000).join(' ') }))
  return stream.slice(0, stream.indexOf('\n\n', stream.indexOf('8999')) + 2)
}

test('odd usage and cut streams are charged by estimate, and what was never served is not', async () => {
  const text = Array.from({ length: 800 }, (_, n) => n + 1000).join(' ')
  const withCount = (completion) => (response, url) =>
    response.writeHead(200, STREAM).end(streamOf(url, { text, usage: { prompt: 5000, completion } }))
  const answers = [
    withCount(null),
    withCount('many'),
    withCount(-5),
    (response, url) => response.writeHead(200, STREAM).write(unfinishedCall(url), () => response.socket.end()),
    (response) => response.socket.destroy(),
    (response) => {
      response.writeHead(503, { connection: 'close' }).end()
      model.server.close()
    },
  ]
  const model = await serve((_body, response, { url }) => answers.shift()(response, url))
  const dsh = linkedHome({ rows: QUIET })
  mkdirSync(join(dsh.workspace, '.git'))
  const cwd = join(dsh.workspace, 'src')
  mkdirSync(cwd)
  const prompts = [...answers.keys(), 'nobody listens'].map((each) => `Case ${each}`)
  await dsh.converse(prompts, [], { profile: 'headless', cwd, env: { DEEPSEEK_BASE_URL: model.url } })

  const spend = dsh.records('spend')
  assert.deepEqual(
    spend.map(({ usageOut }) => Math.floor(usageOut / 1000)),
    [1, 1, 1, 10, 0],
  )
  for (const { usageIn, costUsd, estimated, project, profile } of spend) {
    assert.ok(usageIn > 1000 && costUsd > 0)
    assert.deepEqual([estimated, project, profile], [true, dsh.workspace, 'headless'])
  }
  assert.equal(dsh.audit('llm_request').length, 7)
})

test('a closed terminal mid-stream is charged, and still ends dsh', {
  skip: process.platform === 'win32',
}, async () => {
  let isStreaming = false
  const model = await serve((_body, response, { url }) =>
    response.writeHead(200, STREAM).write(unfinishedCall(url), () => {
      isStreaming = true
    }),
  )
  const dsh = linkedHome({ rows: QUIET })
  const { child, done } = dsh.startDsh(['--profile', 'headless', 'Go'], { env: { DEEPSEEK_BASE_URL: model.url } })
  await until(() => isStreaming, 'the response has begun')
  child.kill('SIGHUP')
  await done
  assert.equal(child.signalCode, 'SIGHUP')
  const [{ usageIn, estimated }, ...others] = dsh.records('spend')
  assert.deepEqual([usageIn > 1000, estimated, others], [true, true, []])
})

test('in a chat, each limit says what it is and is lifted there, while a webhook that hangs hears of it', async () => {
  const alerts = []
  const hook = await serve((body, _response, { url }) => alerts.push({ url, ...body }))
  const policy = {
    routes: { [STOCK_ROUTE]: { price: { input: 1000, output: 0 } } },
    grants: { 'deepseek-official/*': { dailyUsd: 100 } },
    budget: { monthlyUsd: 20, sessionUsd: 9 },
    alerts: { webhook: `${hook.url}/T000/hidden-path` },
  }
  const dsh = linkedHome({ grants: [], config: { 'supreme-policy': policy }, rows: QUIET })
  // As an older release wrote them: one in this month, and one just before it.
  const monthStart = Date.parse(utcDay(Date.now()).slice(0, 7))
  for (const [ts, costUsd] of [
    [monthStart, 14],
    [monthStart - 1, 500],
  ]) {
    const record = { v: 1, ts, route: 'other/model', usageIn: 1, usageCached: 0, usageOut: 0, costUsd }
    writeFiles(dsh.home, { [`supreme/spend/${utcDay(ts)}.jsonl`]: JSON.stringify(record) })
  }
  const steps = [
    ['$2.50', 'completed'],
    ['$4.50', 'completed'],
    [
      'Refused',
      /^Stopped by supreme \(rule budget\.monthlyUsd\): To go on today, send this here:\n {2}\/supreme allow today --usd 1\.7\n/,
    ],
    [
      '/compact',
      /This month's budget for all models .*\$21\.00 of \$20\.00 used, \$0\.00 left\. It resets at \d+-\d\d-01 00:00 UTC/,
    ],
    ['/supreme allow today --usd 0.5', /still stopped by budget\.monthlyUsd.*allow today --usd 1\.2$/s],
    ['/supreme allow today --usd $10', /\$21\.00 of \$30\.50 used\.\nWork can go on/],
    ['$2.50', 'completed'],
    ['Refused', /budget\.sessionUsd.*allow today --usd 2\.3\n.*\$9\.50 of \$9\.00/s],
    [
      '/supreme allow today --usd 2.3',
      /^This session's budget \(budget\.sessionUsd\) has \$2\.30 more[^\n]+\nWork can go on/,
    ],
    ['$0.10', 'completed'],
    [`/supreme allow route ${STOCK_ROUTE} --daily-usd 500`, /is granted in config, by supreme-policy\.grants\./],
    ['/supreme spend', /grant for deepseek-official\/\* .*\$9\.60 of \$100\.00 used, \$90\.40 left\. It resets at/],
    ['/compact', /^Compact/],
  ]
  const costs = [2500, 4500, 2500, 100, 1]
  const script = () => ({ text: 'done', usage: { prompt: costs.shift(), completion: 0 } })
  const { answers, stderr } = await dsh.converse(
    steps.map(([input]) => input),
    script,
  )
  for (const [index, [input, expected]] of steps.entries()) {
    const { kind, text, error } = answers[index]
    if (expected === 'completed') assert.equal(kind, expected, input)
    else assert.match(text ?? error.message, expected)
  }
  assert.match(stderr, /Warning \(budget\.monthlyUsd\): .*\$16\.50 of \$20\.00.* request was for deepseek-official/)
  assert.match(stderr, /Warning \(budget\.sessionUsd\): .* is reached: \$9\.50/, 'a response that jumps past the cap')

  await until(() => alerts.length >= 3, 'the alerts arrive')
  assert.deepEqual(alerts.map(({ rule, event, used }) => `${rule} ${event} ${used}`).sort(), [
    'budget.monthlyUsd near 16.5',
    'budget.monthlyUsd reached 21',
    'budget.sessionUsd reached 9.5',
  ])
  for (const { url, text, profile } of alerts) {
    assert.deepEqual([url, profile], ['/T000/hidden-path', 'web'])
    assert.match(text, /^supreme on .*It resets|Start a new session/)
  }
  hook.close()
  const failures = () => dsh.records('limits').filter(({ event }) => event === 'alert-failed')
  await until(() => failures().length === 3, 'the failures are noted')

  const validator = new Validator(JSON.parse(readFileSync(join(packageRoot, 'schemas/limit.schema.json'), 'utf8')), '7')
  for (const record of dsh.records('limits')) assert.deepEqual(validator.validate(record).errors, [])
  const shown = await Promise.all(
    [
      ['compose'],
      ['compose', '--json'],
      ['report'],
      ['compose', '--dry-run', '--set', `supreme-policy.alerts.webhook=${hook.url}/new/hidden-path/${'x'.repeat(90)}`],
    ].map((args) => dsh.supreme(args, { env: runtimeEnv() })),
  )
  const stored = ['limits', 'audit', 'stops'].flatMap(dsh.records)
  assert.doesNotMatch(JSON.stringify([shown, stored, stderr]), /hidden-path/)
  assert.match(shown[0].stdout, /webhook/)
  assert.match(shown[3].stdout, /^\+.*\[hidden\]/m)
})

test('a model on loopback is free in one step, which its refusal and its cap both name', async () => {
  const model = await serve((_body, response) => response.writeHead(200, STREAM).end(chatStream({ text: 'done' })))
  const local = {
    api: 'openai-completions',
    baseURL: model.url,
    apiKeyEnv: 'DEEPSEEK_API_KEY',
    models: [{ id: 'small' }],
  }
  const dsh = linkedHome({
    rows: [
      ...QUIET,
      { id: 'llm-pi-ai', config: { providers: { local } } },
      { id: 'agent-default-model', config: { provider: 'local', model: 'small' } },
    ],
  })
  const free = '/supreme allow route local/small --free'
  const { answers } = await dsh.converse([
    'Hi',
    '/supreme allow route local/smal --free',
    '/supreme allow route local/small --daily-tokens 1',
    'Hi',
    'Hi',
    free,
    'Hi',
  ])
  assert.ok(answers[0].error.message.includes(`If this model costs nothing, send this here:\n  ${free}\n`))
  assert.match(answers[1].text, /Did you mean "local\/small"/)
  assert.match(answers[4].error.message, /grant\.dailyTokens.*"allow route local\/small --free" lifts its cap/s)
  assert.equal(answers[6].kind, 'completed')
  assert.deepEqual(
    dsh.records('spend').map(({ costUsd }) => costUsd),
    [undefined, 0],
  )
})
