import assert from 'node:assert/strict'
import { EventEmitter, once } from 'node:events'
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { utcDay } from '../../lib/values.ts'
import { inlinePlugin, linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { bash, call, isChild, STOCK_MODEL, workflow } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { SOURCE } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { sendJson, serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'
import { warmHome } from '../rig/warm.ts'

const policy = (keys) => ({ config: { 'supreme-policy': keys } })
const todo = (step) => call('todo_write', { todos: [{ content: `item ${step}`, status: 'pending' }] })
const endless = ({ step }) => ({ ...todo(step), usage: { prompt: 1000, cached: 900, completion: 0 } })
const dollarPerThousand = { routes: { [STOCK_ROUTE]: { price: { input: 1000, output: 1000 } } } }
const search = call('web_search', { queries: ['weather'] })
const tokensIn = (records) => records.reduce((sum, { usageIn, usageOut }) => sum + usageIn + usageOut, 0)

test('an ungranted route gets no request, and the printed command grants it', async () => {
  const dsh = warmHome({ grants: [], composition: 'core' })
  const refused = await dsh.cold.turn()
  assert.equal(refused.code, 1)
  assert.deepEqual([refused.requests, refused.sideRequests], [[], []])
  assert.match(refused.stderr, /Stopped by supreme \(rule route_cost_denied\): \S+ costs money, and has no grant/)

  const printed = /^ {2}(.* allow route .*--daily-usd 10)$/m.exec(refused.stderr)[1]
  assert.equal((await run('sh', ['-c', printed])).code, 0)
  assert.equal((await dsh.turn()).end.kind, 'completed')
  assert.equal((await dsh.supreme(['allow', 'revoke', STOCK_ROUTE])).code, 0)
  assert.equal((await dsh.turn()).requests.length, 0)
})

test("both names of DeepSeek's flash model share one grant, one price and one cap", async () => {
  const [current, former] = ['deepseek-official/deepseek-flash', 'deepseek-official/deepseek-v4-flash']
  const other = STOCK_MODEL === 'deepseek-flash' ? former : current
  const dsh = warmHome({ grants: [other], ...policy({ routes: { [other]: { price: { input: 1000, output: 0 } } } }) })
  const earlier = { v: 1, ts: Date.now(), route: other, usageIn: 1, usageCached: 0, usageOut: 0, costUsd: 7.5 }
  writeFiles(dsh.home, { [`supreme/spend/${utcDay(earlier.ts)}.jsonl`]: JSON.stringify(earlier) })
  const { requests, end } = await dsh.turn(endless)
  assert.equal(requests.length, 3)
  assert.match(end.error.message, /grant\.dailyUsd/)

  await dsh.supreme(['allow', 'route', `deepseek-official/${STOCK_MODEL}`, '--daily-usd', '20'])
  assert.match((await dsh.supreme(['allow', 'list'])).stdout, /^\S+flash: \$10\.\d\d of \$20\.00 used today\.\n$/)
  assert.equal((await dsh.supreme(['allow', 'revoke', other])).code, 0)
  assert.match((await dsh.supreme(['allow', 'list'])).stdout, /No route is granted/)
})

test('a person grants a refused model in the web chat, with no model call and no restart', async () => {
  const dsh = linkedHome({ grants: [] })
  const inputs = [
    'Hello',
    '/supreme allow route',
    `/supreme allow route ${STOCK_ROUTE} --daily-usd 2`,
    'Again',
    '/supreme',
    '/supreme spnd',
  ]
  const { answers, requests } = await dsh.converse(inputs)
  assert.ok(answers[0].error.message.includes(`/supreme allow route deepseek-official/${STOCK_MODEL} --daily-usd 10`))
  assert.equal(answers[1].kind, 'error')
  assert.match(answers[2].text, /Granted .* \$2 a day/)
  assert.deepEqual(answers[3], { kind: 'completed' })
  assert.match(answers[4].text, /STANDARD\.\nToday: \$0\.0000\d+, 1\d\d tokens.*\d+ records written, 0 lost/s)
  assert.match(answers[5].text, /Did you mean "spend"/)
  assert.equal(requests.length, 1)
})

test("a workflow's child and a compaction are refused too, and the operator is told why", async () => {
  const script = "return agent('Help', { model: 'deepseek-v4-pro' })"
  const { requests, sideRequests, stderr } = await linkedHome().converse(
    ['Go', `/supreme allow revoke ${STOCK_ROUTE}`, '/compact'],
    [call('workflow', { meta: { name: 'help', description: 'Help' }, script })],
    { profile: 'headless' },
  )
  assert.deepEqual(new Set(requests.map(({ model }) => model)), new Set([STOCK_MODEL]))
  assert.equal(sideRequests.length, 1, 'only the title was asked for')
  assert.match(stderr, /route_cost_denied\): .*-pro costs money.*route_cost_denied\): .*-flash costs money/s)
})

test("a grant's cap counts cached tokens, warns once, holds after a restart and is not retried", async () => {
  const retryEverything = inlinePlugin(
    'retrier',
    `export const apply = (ctx) => { ctx.on('agent/request-error', async () => ({ kind: 'retry' })) }`,
  )
  const dsh = linkedHome({ ...policy(dollarPerThousand), rows: [retryEverything] })
  const first = await dsh.turn(endless)
  assert.equal(first.requests.length, 10)
  assert.match(first.stderr, /SUPREME_BUDGET: .*grant\.dailyUsd.*\$10\.\d\d of \$10\.00/)
  assert.equal(first.stderr.match(/Warning \(grant\.dailyUsd\)/g).length, 1)
  assert.equal((await dsh.turn(endless)).requests.length, 0)
  assert.equal(dsh.audit('budget_warning').length, 1)

  const printed = /^ {2}(.* allow today --usd [\d.]+)$/m.exec(first.stderr)[1]
  assert.match((await run('sh', ['-c', printed])).stdout, /Work can go on/)
})

test('eight processes share one budget: no spend is lost, only requests in flight overshoot, and one alerts', async () => {
  const alerts = []
  const hook = await serve(({ event }, response) => {
    alerts.push(event)
    response.end()
  })
  const dsh = linkedHome({
    ...policy({ budget: { dailyTokens: 60_000 }, alerts: { webhook: hook.url } }),
    rows: [{ id: 'session-title-llm', disabled: true }],
  })
  // Boots of one profile trip over its generated cordis.yml, so they start in turn and wait at their first request.
  const running = []
  const gate = new EventEmitter()
  const allBooted = once(gate, 'open')
  const script = async (request) => {
    gate.emit('request')
    await allBooted
    return endless(request)
  }
  while (running.length < 8) {
    running.push(dsh.turn(script))
    await once(gate, 'request')
  }
  gate.emit('open')
  const turns = await Promise.all(running)
  const served = turns.flatMap(({ requests }) => requests).length
  for (const { stderr } of turns) assert.match(stderr, /budget\.dailyTokens/)
  assert.equal(tokensIn(dsh.records('spend')), served * 1000)
  assert.ok(served >= 60 && served <= 67, `${served} requests`)
  await until(() => alerts.length >= 2, 'both alerts arrive')
  await setTimeout(500)
  assert.deepEqual(alerts.sort(), ['near', 'reached'])
})

test("a session's budget covers its children and survives a resume, and a new session starts afresh", async () => {
  const dsh = warmHome(policy({ budget: { sessionTokens: 4000 } }))
  const profile = 'headless'
  const first = await dsh.cold.converse(['Go'], (request) => (isChild(request) ? endless(request) : workflow()), {
    profile,
  })
  assert.match(first.answers[0].error.message, /budget\.sessionTokens.*Start a new session/s)
  assert.equal(first.requests.length, 5)
  const resumed = await dsh.cold.converse(['/compact', 'More'], [], { profile, resume: first.sessionId })
  assert.match(resumed.answers[0].text, /budget\.sessionTokens/)
  assert.equal(resumed.requests.length, 0)
  assert.equal((await dsh.turn()).end.kind, 'completed')
})

test('the step limit ends a turn, and the next turn goes on', async () => {
  const dsh = warmHome(policy({ budget: { maxStepsPerTurn: 3 }, lang: 'zh-CN' }))
  const { answers, requests } = await dsh.converse(['Go', 'Go on'], endless)
  assert.equal(requests.length, 6)
  assert.match(answers[0].error.message, /budget\.maxStepsPerTurn.*请发送新消息/)
})

test('a tool storm is stopped at the first call too many', async () => {
  const dsh = warmHome(policy({ budget: { toolStorm: { maxCalls: 3 } } }))
  const { end } = await dsh.turn(endless)
  assert.match(end.error.message, /budget\.toolStorm\.maxCalls/)
  assert.deepEqual(
    dsh.audit('tool_call').map(({ outcome }) => outcome),
    ['ok', 'ok', 'ok', 'stopped'],
  )
})

test('monitor mode records a passed budget and stops nothing', async () => {
  const dsh = warmHome(policy({ budget: { dailyTokens: 1, mode: 'monitor' } }))
  assert.equal((await dsh.turn([todo(1), todo(2)])).end.kind, 'completed')
  assert.deepEqual(
    dsh
      .audit('decision')
      .filter(({ rule }) => rule === 'budget.dailyTokens')
      .map(({ monitored }) => monitored),
    [true],
  )
})

test('web search is counted, and refused where only a free model is allowed', async () => {
  const paid = warmHome()
  assert.equal((await paid.turn([search])).searches.length, 1)
  const [{ usageIn, usageOut, costUsd, estimated }] = paid
    .records('spend')
    .filter(({ purpose }) => purpose === 'web-search')
  assert.deepEqual([usageIn, usageOut, estimated], [6500, 900, true])
  assert.ok([0.00303, 0.001515].includes(Number(costUsd.toFixed(6))), `${costUsd} is flash's price, at peak or off it`)

  const free = linkedHome({
    grants: [],
    ...policy({ routes: { 'deepseek-official/local': { costClass: 'FREE_CONFIRMED' } } }),
    rows: [{ id: 'agent-default-model', config: { provider: 'deepseek-official', model: 'local' } }],
  })
  const { code, searches, results } = await free.turn([search])
  assert.deepEqual([code, searches], [0, []])
  assert.match(results[0], /route_cost_denied/)
})

test("DeepSeek's search and fetch APIs are counted, once for each request that leaves", async () => {
  const served = []
  const api = await serve((_body, response, { url }) => {
    served.push(url)
    sendJson(response, { results: [], content: 'A page' })
  })
  const rows = [
    { id: 'web', config: { searchProvider: 'deepseek-search-api', fetchProvider: 'deepseek-fetch-api' } },
    { id: 'web-deepseek-api', config: { baseURL: api.url } },
  ]
  const dsh = linkedHome({ source: 'wheel', rows, ...policy({ searchUsd: 4 }) })
  const fetch = (path) => call('web_fetch', { url: `https://example.com/${path}` })
  const twoQueries = call('web_search', { queries: ['a', 'b', 'a'] })
  const noQuery = call('web_search', { queries: [' '] })
  const { stderr } = await dsh.turn([noQuery, twoQueries, twoQueries, fetch('one'), fetch('two')])
  const purposes = dsh.records('spend').flatMap(({ purpose, costUsd }) => (costUsd === 4 ? purpose : []))
  assert.deepEqual(served, ['/search', '/search', '/fetch'])
  assert.deepEqual(purposes, ['web-search', 'web-search', 'web-fetch'])
  assert.match(stderr, /grant\.dailyUsd/)

  const free = linkedHome({
    source: 'wheel',
    grants: [],
    ...policy({ routes: { 'deepseek-official/local': { costClass: 'FREE_CONFIRMED' } } }),
    rows: [...rows, { id: 'agent-default-model', config: { provider: 'deepseek-official', model: 'local' } }],
  })
  assert.match((await free.turn([fetch('one')])).results[0], /route_cost_denied/)
  assert.equal(served.length, 3)
})

test('a signed-in account needs a grant of its own, and pays at the listed prices, for its searches too', async () => {
  const route = 'deepseek-account/deepseek-flash'
  const signedIn = `export const apply = (ctx) => void ctx.provide('deepseekAccount', { resolveToken: async () => 'token' })`
  const dsh = linkedHome({
    source: 'wheel',
    rows: [
      inlinePlugin('signed-in', signedIn),
      { id: 'agent-default-model', config: { provider: 'deepseek-account', model: 'deepseek-flash' } },
    ],
  })
  const refused = await dsh.turn()
  assert.deepEqual(refused.requests, [])
  assert.ok(refused.stderr.includes(`allow route ${route} --daily-usd 10`), refused.stderr)
  assert.equal((await dsh.supreme(['allow', 'route', route, '--daily-usd', '10'])).code, 0)
  assert.equal((await dsh.turn([search])).code, 0)
  const spend = dsh.records('spend')
  assert.ok(spend.some(({ purpose }) => purpose === 'web-search'))
  assert.deepEqual(new Set(spend.map((record) => `${record.route} ${record.costUsd > 0}`)), new Set([`${route} true`]))
})

test('paid routes stop when spend cannot be recorded', async () => {
  const unwritable = warmHome()
  writeFileSync(join(unwritable.home, 'supreme', 'spend'), 'a file where the folder belongs')
  const { requests, end } = await unwritable.turn()
  assert.equal(requests.length, 0)
  assert.match(end.error.message, /spend_unrecorded/)
})

test('paid routes stop on a full disk', { skip: process.platform !== 'linux' }, async () => {
  const dsh = warmHome()
  mkdirSync(join(dsh.home, 'supreme', 'spend'))
  symlinkSync('/dev/full', join(dsh.home, 'supreme', 'spend', `${utcDay(Date.now())}.jsonl`))
  const { requests, end } = await dsh.turn()
  assert.equal(requests.length, 0)
  assert.match(end.error.message, /spend_unrecorded.*ENOSPC/)
})

test('a clock crossing midnight starts a new daily cap', async () => {
  const clock = inlinePlugin(
    'clock',
    `export function apply(ctx) {
      let now = Date.UTC(2030, 0, 1, 23, 59, 59)
      Date.now = () => now
      ctx.on('session/event', (_, { type, data }) => { if (type === 'step/end' && data.step === 2) now += 2000 })
    }`,
  )
  const dsh = linkedHome({
    ...policy({ budget: { dailyTokens: 3000 } }),
    rows: [clock, { id: 'session-title-llm', disabled: true }],
  })
  await dsh.turn(endless)
  assert.deepEqual(
    dsh.records('spend').map(({ ts }) => utcDay(ts).slice(-2)),
    ['01', '01', '02', '02', '02'],
  )
})

test('config reloaded during a turn lets no request past the new policy, and loses no spend', async () => {
  // 0.2's headless does not watch its files unless told to.
  const watching = SOURCE === 'npm' ? [] : [{ id: 'hmr', disabled: false }]
  const dsh = linkedHome({ rows: watching })
  const tightened = [...watching, { id: 'supreme-policy', config: { budget: { dailyTokens: 1 } } }]
  const turn = dsh.turn([bash('true'), bash('touch started; sleep 60')])
  await until(() => existsSync(join(dsh.workspace, 'started')), 'the second call runs')
  // Again and again, because dsh starts to watch the file some time after it has booted, and then waits for a lull.
  const patch = join(dsh.home, 'profiles', 'headless', 'cordis.patch.yml')
  writeFileSync(patch, JSON.stringify(tightened))
  const editor = setInterval(() => writeFileSync(patch, JSON.stringify(tightened)), 3000)
  const { requests } = await turn.finally(() => clearInterval(editor))
  assert.equal(requests.length, 2)
  assert.equal(dsh.records('spend').filter(({ purpose }) => !purpose).length, 2)
})
