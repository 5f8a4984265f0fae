import assert from 'node:assert/strict'
import { test } from 'node:test'
import { runawayGates } from '../../cli/verify/gates/runaways.ts'
import { linkedHome } from '../rig/home.ts'
import { endlessResponse, LONG_WORK, LOOP_REQUESTS, LOOPS, playCases, REPEATS, RUNAWAY_FILES } from '../rig/runaways.ts'
import { verified } from '../rig/verify.ts'

const homeOf = (composition, config = {}) => linkedHome({ composition, config, files: RUNAWAY_FILES })

test('under core, every loop ends early and says that it was one, and long work is left alone', async () => {
  const home = homeOf('core')
  const outcomes = await playCases(home, { ...LOOPS, ...REPEATS, ...LONG_WORK })
  const among = (cases) => outcomes.filter(({ name }) => name in cases)
  for (const { name, requests, rules, error } of among({ ...LOOPS, ...REPEATS })) {
    assert.ok(requests <= 30 && rules.length > 0, `${name}: ${requests} requests`)
    if (!name.includes('child')) assert.match(error, /was in a loop/, name)
    assert.doesNotMatch(error ?? '', /raise|\bcap\b|limit/i)
  }
  for (const { name, requests } of among(REPEATS)) assert.equal(requests, 1, name)
  for (const { name, rules, error } of among(LONG_WORK)) assert.deepEqual([name, rules, error], [name, [], undefined])
  assert.equal(among(LONG_WORK).filter(({ requests }) => requests > LOOP_REQUESTS).length, 5)

  const { entries } = JSON.parse((await home.supreme(['log', '--json', '--since', '1d'])).stdout)
  const logged = (rule) => entries.filter((entry) => entry.rule === rule)
  assert.deepEqual(
    ['circuit_turn', 'idle_goal', 'repeating_response'].map((rule) => logged(rule).length),
    [6, 2, 3],
  )
  assert.match(logged('circuit')[0].call, /echo same/)
})

test('a response that repeats itself is hung up on, charged, and not asked for again', async () => {
  const home = homeOf('supreme', { 'supreme-policy': { lang: 'zh-CN' } })
  const { code, output, requests, shareSent } = await endlessResponse(home)
  assert.deepEqual([code, requests], [1, 1])
  assert.match(output, /规则 repeating_response）：模型陷入了循环/)
  assert.ok(shareSent < 1, 'the connection was closed')
  const { usageIn, usageOut, costUsd, estimated } = home.records('spend').find(({ purpose }) => !purpose)
  assert.ok(usageIn > 1000 && usageOut > 4000 && usageOut < 5000 && costUsd > 0 && estimated, `${usageOut}`)
  assert.equal(home.records('runs')[0].failureClass, 'NO_PROGRESS')
})

test("workflow-policy's keys loosen the policy's limits, also where only that row is added to core", async () => {
  const progress = { circuit: { threshold: 50, repeatThreshold: 50 } }
  const rows = [{ id: 'supreme-workflow-policy', disabled: false, config: { progress } }]
  const names = ['one call repeated', 'one failing call repeated', 'a goal that answers the same sentence']
  const cases = Object.fromEntries(names.map((name) => [name, LOOPS[name]]))
  const home = linkedHome({ composition: 'core', rows })
  for (const { name, requests, rules } of await playCases(home, cases, { profile: 'headless' })) {
    assert.ok(requests > LOOP_REQUESTS && rules.length === 0, `${name}: ${requests} requests, ${rules}`)
  }
})

test('verify proves each limit under core too', async () => {
  const ids = runawayGates.map(({ id }) => id)
  const { gate } = await verified(homeOf('core'), ids)
  for (const id of ids) assert.equal(gate(id).status, 'pass', gate(id).detail)
})
