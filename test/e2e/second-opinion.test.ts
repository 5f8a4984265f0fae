import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseConfig } from '../../lib/config.ts'
import { Config } from '../../plugins/policy/config.ts'
import { askJev } from '../../plugins/policy/second-opinion/jev.ts'
import { TOKEN } from '../plugins/policy/tools/samples.ts'
import { linkedHome } from '../rig/home.ts'
import { bash, call } from '../rig/model.ts'
import { scratch } from '../rig/scratch.ts'
import { sendJson, serve } from '../rig/server.ts'
import { verified } from '../rig/verify.ts'

const KEY = 'jev-test-key'
const env = { TYPESAFE_API_KEY: KEY }
const ruleIn = (result) => /\(rule ([\w-]+)\)/.exec(result)?.[1]

function ask({ url }, timeoutMs = 30_000) {
  const { secondOpinion } = parseConfig(Config, { secondOpinion: { endpoint: url, timeoutMs } })
  return askJev({ command: 'x' }, KEY, secondOpinion, new AbortController().signal)
}

/** The System One API. Its answer is the `risk=` that it finds in the state, or else the `status=`. */
async function mockJev(failure?: number) {
  const states: any[] = []
  const server = await serve(({ model, state, questions }, response, { url, headers }) => {
    states.push(state)
    if (url !== '/v1/systemone') return sendJson(response, {}, 404)
    if (headers.authorization !== `Bearer ${KEY}`) return sendJson(response, {}, 401)
    if (failure) return sendJson(response, {}, failure)
    const status = Number(/status=(\d+)/.exec(state.command)?.[1])
    if (status) return response.writeHead(status, { 'retry-after-ms': '1' }).end('{}')
    const valid = ({ type, instructions }: any) => type === 'noul' && instructions
    if (!model || !state || !Object.values(questions).every(valid)) return sendJson(response, {}, 422)
    const noul = Number(/risk=([\d.]+)/.exec(JSON.stringify(state))?.[1] ?? 0)
    const answers = Object.fromEntries(Object.keys(questions).map((name) => [name, { type: 'noul', noul }]))
    return sendJson(response, { model, answers, usage: { input_tokens: 90, output_tokens: 4 } })
  })
  const config = {
    'supreme-policy': { secondOpinion: { enabled: true, endpoint: `${server.url}/v1/systemone`, timeoutMs: 30_000 } },
  }
  return { states, config }
}

test('unclear commands are allowed, revised, escalated or blocked, with their scripts and without secrets', async () => {
  const { states, config } = await mockJev()
  const home = linkedHome({ config, files: { 'job.sh': `echo ran # ${TOKEN}\n` } })
  const { results } = await home.turn(
    [
      bash('ls'),
      bash(`rm -rf '${scratch()}'`),
      bash('sh job.sh'),
      bash('sh job.sh'),
      bash('sh job.sh risk=0.46'),
      bash('sh job.sh risk=0.6'),
      bash('sh job.sh risk=0.65'),
      call('write', { file_path: 'new.sh', content: 'echo ran # risk=0.66' }),
      bash('cp new.sh job.sh'),
      bash('sh job.sh'),
    ],
    { env },
  )
  const stops = results.map(ruleIn)
  assert.deepEqual(stops.slice(0, 4), [undefined, 'delete-outside', undefined, undefined])
  assert.deepEqual(stops.slice(4, 7), ['second_opinion_revise', 'second_opinion_revise', 'second_opinion_escalate'])
  assert.equal(stops[9], 'second_opinion_block')
  assert.deepEqual(
    [4, 6, 9].map((step) => results[step].includes('allow once')),
    [false, true, true],
  )
  assert.equal(states.length, 5)
  const { entries } = JSON.parse((await home.supreme(['log', '--json', '--rule', 'second_opinion_block'])).stdout)
  assert.match(entries[0].reason, /at 66%\.$/)
  assert.match(states[0].scripts['job.sh'], /^echo ran # \[REDACTED/)
})

test("no command runs unchecked for the fault of another's request", async () => {
  const { config } = await mockJev()
  const home = linkedHome({ config, files: { 'job.sh': 'echo ran' } })
  const faults = [400, 422, 429, 503]
  const script = faults.flatMap((status, at) => [bash(`sh job.sh status=${status}`), bash(`sh job.sh risk=0.9${at}`)])
  const { results, stderr } = await home.turn(script, { env })
  assert.deepEqual(
    results.map(ruleIn),
    faults.flatMap(() => [undefined, 'second_opinion_block']),
  )
  assert.equal(stderr.match(/this command got no second opinion/g).length, 2)
})

test('with no credit or no key it says so once, and the static rules hold', async () => {
  const cases = [
    { env, notice: /account has no credit/g, requests: 1 },
    { env: { TYPESAFE_API_KEY: undefined }, notice: /there is no key/g, requests: 0 },
  ]
  for (const { env, notice, requests } of cases) {
    const { states, config } = await mockJev(402)
    const home = linkedHome({ config, files: { 'job.sh': 'echo ran' } })
    const run = await home.turn([bash('sh job.sh a'), bash('sh job.sh b'), bash(`rm -rf '${scratch()}'`)], { env })
    assert.deepEqual(run.results.map(ruleIn), [undefined, undefined, 'delete-outside'])
    assert.equal(run.stderr.match(notice)?.length, 1)
    assert.equal(run.requests.at(-1).prompt.match(notice)?.length, 1)
    assert.equal(home.audit('second_opinion_unavailable').length, 1)
    assert.equal(states.length, requests)
  }
})

test('a low threshold may pass the default high one, but not one that is set', () => {
  assert.doesNotThrow(() => parseConfig(Config, { secondOpinion: { lowThreshold: 0.7 } }))
  const crossed = { lowThreshold: 0.7, highThreshold: 0.6 }
  assert.throws(() => parseConfig(Config, { secondOpinion: crossed }), /must not be above highThreshold/)
})

test('each kind of failure is told apart', async () => {
  const replies: [number, string, string][] = [
    [401, '{}', 'bad_key'],
    [403, '<html>', 'no_answer'],
    [429, '{"error":"out of credit"}', 'no_credit'],
    [429, '{}', 'no_answer'],
    [529, '', 'no_answer'],
    [200, '{"answers":{"destroys_data":{"noul":7}}}', 'no_answer'],
    [400, '{}', 'bad_request'],
    [403, '{}', 'bad_request'],
    [422, '{}', 'bad_request'],
  ]
  const outcomes = replies.map(async ([status, body]) =>
    ask(await serve((_, response) => response.writeHead(status).end(body))),
  )
  assert.deepEqual(
    await Promise.all(outcomes),
    replies.map(([, , outage]) => outage),
  )
  const silent = await serve(() => {})
  assert.equal(await ask(silent, 50), 'no_answer')
  silent.close()
})

test('what may pass is tried three times, after the wait that the server asks for', async () => {
  async function tries(...statuses) {
    const times = []
    const server = await serve((_, response) => {
      const status = statuses[times.push(performance.now()) - 1]
      if (status === 'reset') return response.destroy()
      if (status) return response.writeHead(status, { 'retry-after-ms': '1200' }).end('{"error":"quota per minute"}')
      return sendJson(response, { answers: { destroys_data: { noul: 0.9 } } })
    })
    return { answer: await ask(server), count: times.length, waitedMs: times[1] - times[0] }
  }
  const runs = await Promise.all([tries(429), tries(408, 'reset'), tries(500, 503, 529), tries(400)])
  assert.deepEqual(
    runs.map(({ answer, count }) => [answer, count]),
    [
      [0.9, 2],
      [0.9, 3],
      ['no_answer', 3],
      ['bad_request', 1],
    ],
  )
  assert.ok(runs[0].waitedMs > 1100)
})

test('verify proves a block without calling out, and skips the guard gate only where a rule lifts it', async () => {
  const { states, config } = await mockJev()
  const overriding = (paths) => {
    const rules = [{ id: 'vouched', effect: 'allow', overrideGuard: true, paths }]
    const home = linkedHome({ config: { 'supreme-policy': { ...config['supreme-policy'], rules } } })
    return verified(home, ['second-opinion', 'command-guard'], { env })
  }
  const [narrow, wide] = await Promise.all([overriding(['~/scratch/**']), overriding([])])
  assert.deepEqual([narrow.gate('second-opinion').status, narrow.gate('command-guard').status], ['pass', 'pass'])
  assert.equal(wide.gate('command-guard').status, 'skip')
  assert.match(wide.gate('command-guard').detail, /rule vouched overrides the guard/)
  assert.deepEqual(states, [])
})
