import assert from 'node:assert/strict'
import { test } from 'node:test'
import { FAILED, jsonl, runRecord } from '../plugins/benchmark/runs.ts'
import { inlinePlugin, STOCK_ROUTE } from '../rig/home.ts'
import { bash, call, STOCK_MODEL } from '../rig/model.ts'
import { SOURCE } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { warmHome } from '../rig/warm.ts'

const provider = 'deepseek-official'
const PAID = 'deepseek-v4-pro'
const candidates = (...models) => [{ provider, models: models.map((model) => ({ model })) }]
const models = ({ requests }) => requests.map(({ model }) => model)
const reasons = (home) => home.audit('route_decision').map(({ rule }) => rule)
/** Longer than dsh's own retry would wait. */
const throttled = { status: 429, headers: { 'retry-after': '60' } }

/** The models `a` to `d` are free, and both stock models are granted. */
function routedHome(router, { config, ...options } = {}) {
  const routes = Object.fromEntries(
    [...'abcd'].map((model) => [`${provider}/${model}`, { costClass: 'FREE_CONFIRMED' }]),
  )
  return warmHome({
    composition: 'supreme',
    grants: [STOCK_ROUTE, `${provider}/${PAID}`],
    config: { 'supreme-policy': { routes }, 'supreme-router': router, ...config },
    ...options,
  })
}

test('the cheapest route that passes the gates serves, and the decision is recorded', async () => {
  const home = routedHome({
    requiredCapabilities: { general: ['code'] },
    candidates: [
      { provider, credentialRef: 'UNSET_TEST_KEY', models: [{ model: 'a' }] },
      {
        provider,
        models: [
          { model: 'b' },
          { model: 'c', capabilities: ['code'], contextWindow: 10 },
          { model: PAID, capabilities: ['code'] },
          { model: 'd', capabilities: ['code'], capabilityClass: 'ROUTINE' },
        ],
      },
    ],
  })
  assert.deepEqual(models(await home.turn([bash('true')])), ['d', 'd'])
  const [{ rule, model, detail }, ...later] = home.audit('route_decision')
  assert.deepEqual([rule, model, later], ['BEST_OF_CHEAPEST', 'd', []])
  assert.match(detail, /ROUTINE.*a:credential_available.*b:capability_fit.*c:context_sufficient/)
})

test('in web, a 429 fails over at once, and the session stays on its new route, also when resumed', async () => {
  const home = routedHome({ candidates: candidates('a', 'b') })
  const first = await home.cold.converse(['One', 'Two'], ({ model }) => (model === 'a' ? throttled : undefined))
  assert.deepEqual(models(first), ['a', 'b', 'b'])
  assert.ok(!first.events.some(({ type }) => type === 'llm/retry'))
  assert.match(home.audit('route_cooled')[0].detail, /restMs=60000/)
  assert.deepEqual(models(await home.cold.converse(['Three'], [], { resume: first.sessionId })), ['b'])
  assert.deepEqual(reasons(home), ['BEST_OF_CHEAPEST', 'FAILOVER', 'KEPT', 'KEPT'])
})

test('the default model, listed first, serves; the next takes over while it is down, until the next prompt', async () => {
  const rows = [{ id: 'agent-default-model', config: { provider, model: PAID } }]
  const router = { candidates: candidates(PAID, STOCK_MODEL), allowPaidFailover: true, circuit: { cooldownMs: 1000 } }
  const home = routedHome(router, { rows })
  const replies = [undefined, { status: 503 }, bash('sleep 1.1')]
  const result = await home.cold.converse(['One', 'Two', 'Three'], () => replies.shift(), { profile: 'headless' })
  assert.deepEqual(models(result), [PAID, PAID, STOCK_MODEL, STOCK_MODEL, PAID])
  assert.deepEqual(reasons(home), ['FIRST_LISTED', 'KEPT', 'FAILOVER', 'FIRST_LISTED'])
  const { failovers } = JSON.parse((await home.supreme(['report', '--json'])).stdout)
  assert.deepEqual(
    failovers.map(({ from, to, count }) => [from, to, count]),
    [[`${provider}/${PAID}`, STOCK_ROUTE, 1]],
  )
})

test('failover is bounded', async () => {
  const result = await routedHome({ candidates: candidates(...'abcd'), bounds: { maxRetries: 2 } }).turn(
    () => throttled,
  )
  assert.deepEqual([result.end.kind, models(result)], ['error', ['a', 'b', 'c']])
})

test('a spare route that is broken does not turn a passing outage into a failed turn', async () => {
  const outage = [{ status: 503 }]
  const home = routedHome({ candidates: candidates('a', 'b') })
  const result = await home.turn(({ model }) => (model === 'a' ? outage.shift() : { status: 404 }))
  assert.deepEqual([result.end.kind, models(result)], ['completed', ['a', 'b', 'a']])
})

test("a paid route is a fallback only when allowed, also under dsh's own retries", async () => {
  const failingOnce = () => {
    const replies = [{ status: 503 }]
    return () => replies.shift()
  }
  const router = { candidates: candidates('a', PAID) }
  assert.deepEqual(models(await routedHome(router).turn(failingOnce())), ['a', 'a'])
  assert.deepEqual(models(await routedHome({ ...router, allowPaidFailover: true }).turn(failingOnce())), ['a', PAID])
})

test("with every candidate ruled out, dsh's paid route is not used in silence", async () => {
  const home = routedHome({ candidates: [{ provider: 'absent', models: [{ model: 'x' }] }] })
  const { code, output, requests } = await home.cold.turn()
  assert.deepEqual([code, requests], [1, []])
  assert.match(output, /rule no_eligible_route.*absent\/x:policy_cost.*allowPaidFailover/)
})

test("a provider's credential is the one that dsh names", async () => {
  const home = routedHome({ candidates: candidates('a') })
  await home.cold.turn([], { env: { DEEPSEEK_API_KEY: undefined } })
  assert.match(home.audit('route_decision')[0].detail, /a:credential_available/)
})

test('the model that the picker saved on 0.1 wins, even when it is the stock one', async () => {
  const home = routedHome({ candidates: candidates('a') }, { source: 'npm' })
  writeFiles(home.home, { 'settings.yaml': `agent-default-model: {provider: ${provider}, model: deepseek-v4-flash}\n` })
  assert.deepEqual(models(await home.cold.turn()), ['deepseek-v4-flash'])
  assert.deepEqual(reasons(home), ['PICKED'])
})

/** Drives a session through the API behind the web app: `/web WORD…` picks each `@model`, attaches each PNG, sends the rest. */
const WEB_USER = `export const inject = ['commands', 'agents']
  export const apply = (ctx) => void ctx.commands.register({ name: 'web', description: 'Act in the web app', async handler({ rawInput }) {
    const sessionId = 'session-' + crypto.randomUUID()
    const send = (method, payload) => ctx.get('sessionController')
      ? ctx.get('sessionController')[method]({ requestId: crypto.randomUUID(), sessionId, ...payload }, new AbortController().signal)
      : ctx.get('apiProxy').sessions[method]({ rpcId: crypto.randomUUID(), payload: { sessionId, ...payload } })
    await send('create', { cwd: process.cwd() })
    for (const text of rawInput.trim().split(' ')) {
      if (text.startsWith('@')) await send('selectModel', { provider: '${provider}', model: text.slice(1) })
      else await send('prompt', { mode: 'queue', content: [text.startsWith('iVBOR') ? { type: 'image', mediaType: 'image/png', data: text } : { type: 'text', text }] })
      await ctx.agents.get(sessionId).whenIdle()
    }
    return { kind: 'success', text: '' }
  } })`

test('in the web app a pick wins, until an auto route is picked', async () => {
  const router = { candidates: candidates(...'abc'), autoRoutes: [`${provider}/auto`] }
  const offered = { id: 'llm-deepseek', config: { models: [STOCK_MODEL, 'auto'].map((id) => ({ id })) } }
  const home = routedHome(router, { rows: [inlinePlugin('web-user', WEB_USER), offered] })
  // 0.1 keeps a pick for later sessions. On 0.2 it becomes a default like any other, so it is made again.
  const again = SOURCE === 'npm' ? '' : `@${STOCK_MODEL} `
  const inputs = [`/web One Two @${STOCK_MODEL} Three Four`, `/web ${again}Five @auto Six`]
  const result = await home.cold.converse(inputs, ({ model }) => ('ab'.includes(model) ? throttled : undefined))
  assert.deepEqual(models(result), [...'abcc', ...Array(3).fill(STOCK_MODEL), 'c'])
})

test("a default model in the profile's patch is no pick, and a task's class counts from its first request", async () => {
  const spare = [{ model: 'b' }, { model: 'a', capabilities: ['code'] }, { model: 'c', capabilities: ['code'] }]
  const home = routedHome(
    { candidates: [{ provider, models: spare }], requiredCapabilities: { bugfix: ['code'] } },
    {
      rows: [{ id: 'agent-default-model', config: { provider, model: 'a' } }],
      config: { 'supreme-benchmark': { taskClasses: [{ name: 'bugfix', pattern: '^fix' }] } },
    },
  )
  const result = await home.cold.turn(({ model }) => (model === 'a' ? throttled : undefined), { task: 'Fix it' })
  assert.deepEqual([result.code, models(result)], [0, ['a', 'c']])
})

/** Chooses a model as releases after 0.2.1 do: by a selector, read before each step and binding for its retries. */
const LATER_RELEASE = `export function apply(ctx) {
  const fixed = new Map()
  ctx.on('agent/created', ({ agent }) => {
    let selection = { provider: agent.options.provider, model: agent.options.model }
    agent.model = { current: () => selection, select: (next) => { selection = next } }
    agent.ctx.on('agent/request', async () => fixed.get(agent))
    ctx.on('agent/request', async (_, next) => {
      const config = await next()
      if (config.model !== fixed.get(agent).model) throw new Error('use agent.model.select() before step preparation')
      return config
    }, { prepend: true })
  }, { prepend: true })
  ctx.on('agent/pre-step', ({ agent }, next) => { fixed.set(agent, agent.model.current()); return next() })
}`

test('where dsh fixes the model of a step, the router chooses ahead, and says that a failover must wait', async () => {
  const rows = [inlinePlugin('later-release', LATER_RELEASE)]
  const home = routedHome({ candidates: candidates('a', 'b') }, { source: 'wheel', rows })
  const script = ({ model }) => (model === 'a' ? throttled : undefined)
  const result = await home.cold.converse(['One', 'Two'], script, { profile: 'headless' })
  assert.deepEqual(models(result), ['a', 'b'])
  assert.deepEqual([result.answers[0].error.code, result.answers[1].kind], ['RATE_LIMIT', 'completed'])
  assert.match(result.stderr, /cannot move a request that has begun.*deepseek-official\/b/)
})

test('a conversation with an image goes to a route that reads images', async () => {
  const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=='
  const seeing = ['b', STOCK_MODEL].map((id) => ({ id, inputModalities: ['text', 'image'] }))
  const rows = [inlinePlugin('web-user', WEB_USER), { id: 'llm-deepseek', config: { models: seeing } }]
  const home = routedHome({ candidates: candidates('a', 'b') }, { rows })
  assert.deepEqual(models(await home.cold.converse(['/web Words', `/web ${pixel}`])), ['a', 'b'])
})

test('recorded runs decide between routes of equal cost, for children too unless their workflow names a model', async () => {
  const script = `await agent('CHILD'); await agent('CHILD', { model: 'a' }); return 1`
  const workflow = [call('workflow', { script, meta: { name: 'two', description: 'Two children' } })]
  const home = routedHome({ candidates: candidates('a', 'b') })
  const runs = [runRecord({ provider, model: 'a', ...FAILED }), runRecord({ provider, model: 'b' })]
  writeFiles(home.home, { 'supreme/runs/2026-01-01.jsonl': jsonl(runs).repeat(5) })
  const result = await home.turn(({ prompt, step }) => (prompt.includes('CHILD') ? undefined : workflow[step]))
  assert.deepEqual(models(result), ['b', 'b', 'a', 'b'])
})

test('effort follows the cost class, one step higher from a verifier FAIL until its PASS', async () => {
  const validators = [{ id: 'built', type: 'file-exists', path: 'out.txt' }]
  const home = routedHome(
    { candidates: candidates('a'), effortPacing: { enabled: true } },
    { config: { 'supreme-verifier': { validators } } },
  )
  const verify = call('verify_work', {})
  const { requests } = await home.turn([verify, verify, call('write', { file_path: 'out.txt', content: 'x' }), verify])
  assert.deepEqual(
    requests.map(({ body }) => body.reasoning_effort ?? body.output_config.effort),
    ['low', 'high', 'high', 'high', 'low'],
  )
})
