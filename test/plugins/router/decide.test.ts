import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { parseConfig } from '../../../lib/config.ts'
import { COST_CLASSES, isFree } from '../../../lib/vocabulary.ts'
import { Breakers } from '../../../plugins/router/breaker.ts'
import { Config } from '../../../plugins/router/config.ts'
import { decide } from '../../../plugins/router/decide.ts'
import { effortFor } from '../../../plugins/router/effort.ts'

const SOUND = {
  providerAvailable: true,
  credentialAvailable: true,
  modelValid: true,
  capabilities: ['code'],
  contextWindow: 1000,
  quotaHeadroom: 0.5,
  failureDomain: 'one',
  costClass: 'FREE_CONFIRMED',
  admitted: true,
}
const paid = (input) => ({ costClass: 'PAID', price: { input, output: input * 4 } })
const measured = (fields) => ({
  runs: { samples: 9, evidencedQuality: 0.5, unevidencedQuality: 0, reliability: 1, callLatencyMs: 1000, ...fields },
})

/** Each route is its differences from a sound, free one. */
function decision(routes, { current, byDefault, startsTurn, ...settings } = {}) {
  const config = parseConfig(Config, settings)
  const breakers = new Breakers(config.circuit)
  const candidates = Object.entries(routes).map(([name, facts]) => ({ ...SOUND, name, ...facts }))
  for (const { name, resting, recovered, failure } of candidates) {
    if (resting || recovered) breakers.failed(name, { code: 'SERVER', message: '', ...failure }, resting ? 0 : -60_000)
  }
  const performance = (name, category) => (category ? routes[name].inClass?.runs : routes[name].runs)
  const needs = { capabilities: ['code'], contextTokens: 1000 }
  return decide(
    {
      candidates,
      current,
      defaultRoute: () => byDefault,
      startsTurn,
      ...needs,
      taskCategory: 'general',
      now: 1,
      breakers,
      admits: (it) => it.admitted,
      performance,
    },
    config,
  )
}

const choice = (routes, settings) => decision(routes, settings).chosen?.name

for (const [gate, facts] of Object.entries({
  policy_cost: { admitted: false },
  provider_available: { providerAvailable: false },
  credential_available: { credentialAvailable: false },
  model_valid: { modelValid: false },
  capability_fit: { capabilities: [] },
  context_sufficient: { contextWindow: 999 },
  quota_ok: { quotaHeadroom: 0.01 },
  health_ok: { resting: true },
})) {
  test(`${gate} rules a route out, however cheap`, () => {
    const { chosen, rejected } = decision({ a: facts, b: { costClass: 'FREE_LIMITED' } })
    assert.deepEqual([chosen.name, rejected], ['b', [{ route: 'a', gate }]])
  })
}

for (const [rule, routes, settings] of [
  [
    'a cheaper class beats any score',
    { a: { costClass: 'FREE_LIMITED', ...measured({ evidencedQuality: 1 }) }, b: {} },
  ],
  ['a lower price beats any score', { a: { ...paid(2), ...measured({ evidencedQuality: 1 }) }, b: paid(1) }],
  ['an unknown price comes last', { a: { costClass: 'PAID' }, b: paid(99) }],
  ['quality counts', { a: measured(), b: measured({ evidencedQuality: 0.6 }) }],
  ['latency counts', { a: measured(), b: measured({ callLatencyMs: 500 }) }],
  ['reliability counts', { a: measured({ reliability: 0.5 }), b: measured() }],
  ['a recent failure counts', { a: { recovered: true }, b: {} }],
  [
    'an unevidenced score counts for less',
    { a: measured({ evidencedQuality: 0, unevidencedQuality: 1 }), b: measured({ evidencedQuality: 0.7 }) },
  ],
  [
    'too few runs prove no quality',
    { a: measured({ samples: 4, evidencedQuality: 1 }), b: measured({ evidencedQuality: 0.6 }) },
  ],
  [
    'the task class outranks the overall mean',
    { a: { ...measured({ evidencedQuality: 1 }), inClass: measured({ evidencedQuality: 0 }) }, b: measured() },
  ],
  ['a session keeps a healthy route', { a: {}, b: paid(1) }, { current: 'b' }],
  [
    'failover prefers another failure domain',
    { x: { resting: true }, a: {}, b: { failureDomain: 'two' } },
    { current: 'x' },
  ],
  [
    'failover to a paid route can be allowed',
    { a: { resting: true }, b: paid(1) },
    { current: 'a', allowPaidFailover: true },
  ],
  [
    'a route that had an outage is tried again before one that cannot answer',
    { a: { resting: true, failure: { code: 'AUTH' } }, b: { resting: true } },
    { current: 'a' },
  ],
  [
    'but not before its Retry-After, nor if it is paid',
    {
      a: { resting: true, failure: { providerRetryAfterMs: 9 } },
      b: { resting: true, failure: { code: 'AUTH' } },
      c: { ...paid(1), resting: true },
    },
    { current: 'b' },
  ],
  ['a new session waits on a resting free route rather than pay', { a: paid(1), b: { resting: true } }],
  ['one paid route is no fallback for another', { a: paid(1), b: { ...paid(1), resting: true } }, { current: 'b' }],
]) {
  test(rule, () => assert.equal(choice(routes, settings), 'b'))
}

test('the listed order holds where the default model leads a list of paid ones, or where it is asked for', () => {
  const routes = { a: paid(9), b: paid(1) }
  assert.equal(choice(routes, { byDefault: 'a' }), 'a')
  assert.equal(choice(routes, { byDefault: 'b' }), 'b')
  assert.equal(choice(routes, { byDefault: 'a', order: 'cheapest' }), 'b')
  assert.equal(choice({ ...routes, c: {} }, { byDefault: 'a' }), 'c')
  assert.equal(choice({ ...routes, c: {} }, { order: 'listed' }), 'a')
})

test('in the listed order, the next route serves while the first rests, and until the turn ends', () => {
  const listed = { order: 'listed', allowPaidFailover: true }
  const down = { a: { ...paid(9), resting: true }, b: paid(5), c: paid(1) }
  for (const current of ['a', undefined]) {
    const { reason, chosen, from } = decision(down, { ...listed, current })
    assert.deepEqual([reason, chosen.name, from], ['FAILOVER', 'b', 'a'])
    assert.equal(choice(down, { order: 'listed', current }), 'a', 'never to a paid route unasked')
  }
  assert.equal(choice(down, { ...listed, current: 'b', startsTurn: true }), 'b')
  const back = { ...down, a: { ...paid(9), recovered: true } }
  assert.equal(choice(back, { ...listed, current: 'b' }), 'b')
  assert.equal(choice(back, { ...listed, current: 'b', startsTurn: true }), 'a')
})

test('a session never moves to a route that is refused, cooling down or not free', () => {
  const route = fc.record({
    admitted: fc.boolean(),
    resting: fc.boolean(),
    costClass: fc.constantFrom(...COST_CLASSES),
  })
  fc.assert(
    fc.property(fc.array(route, { minLength: 1 }), (routes) => {
      const { chosen } = decision({ ...routes }, { current: '0' })
      assert.ok(chosen.name === '0' || (chosen.admitted && !chosen.resting && isFree(chosen.costClass)))
    }),
    { seed: 6 },
  )
})

test('effort rises to the next one that the model offers', () => {
  const offered = ['off', 'low', 'high']
  const efforts = [effortFor('low', offered, false), effortFor('low', offered, true), effortFor('high', offered, true)]
  assert.deepEqual(efforts, ['low', 'high', 'high'])
  assert.equal(effortFor('max', offered, true), undefined)
})

test('a route listed twice is refused', () => {
  const candidates = [{ provider: 'p', models: [{ model: 'm' }, { model: 'm' }] }]
  assert.throws(() => parseConfig(Config, { candidates }), /candidates: p\/m is listed twice/)
})
