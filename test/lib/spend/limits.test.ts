import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { parseConfig } from '../../../lib/config.ts'
import { amountsIn } from '../../../lib/operator/allow-request.ts'
import { todayArguments } from '../../../lib/operator/limits.ts'
import { admit, leftOf, limitsInForce, resetOf } from '../../../lib/spend/limits.ts'
import { pricingOf } from '../../../lib/spend/prices.ts'
import { NO_SPEND } from '../../../lib/spend/record.ts'
import { utcDay } from '../../../lib/values.ts'
import { Config } from '../../../plugins/policy/config.ts'

function ruling(costClass, facts = {}, keys = {}) {
  const pricing = pricingOf({ provider: 'p', model: 'm' }, { 'p/*': { costClass } })
  const { rule, refusal } = admit({ pricing, today: NO_SPEND, ...facts }, parseConfig(Config, keys))
  return `${refusal ? 'deny' : 'allow'} ${rule}`
}

const granted = (caps, today = NO_SPEND) => ({ grant: { route: 'p/m', ...caps, today } })
const lab = { executionClass: 'LAB', allowPaid: true, allowTrial: true }

test('only free routes pass without a grant, and LAB never admits an unknown cost', () => {
  for (const costClass of ['FREE_CONFIRMED', 'FREE_LIMITED']) assert.equal(ruling(costClass), 'allow route_free')
  for (const costClass of ['TRIAL', 'PAID', 'UNKNOWN']) assert.equal(ruling(costClass), 'deny route_cost_denied')
  assert.deepEqual(
    ['PAID', 'TRIAL', 'UNKNOWN'].map((costClass) => ruling(costClass, {}, lab)),
    ['allow allowPaid', 'allow allowTrial', 'deny route_cost_denied'],
  )
  assert.throws(() => parseConfig(Config, { allowPaid: true }), /supreme-policy\.allowPaid: allowed only in the lab/)
})

test('a route with no price needs a token cap, which holds in monitor mode too', () => {
  assert.equal(ruling('UNKNOWN', granted({ dailyUsd: 5 })), 'deny grant_needs_token_cap')
  assert.equal(ruling('UNKNOWN', granted({ dailyTokens: 5 })), 'allow route_granted')
  const spent = granted({ dailyTokens: 5 }, { usd: 0, tokens: 5 })
  assert.equal(ruling('UNKNOWN', spent, { budget: { mode: 'monitor' } }), 'deny grant.dailyTokens')
})

test('a free route outlives a dollar budget and a broken ledger, but not a token budget', () => {
  const spent = { today: { usd: 9, tokens: 9 }, ledgerFault: 'disk full' }
  assert.equal(ruling('FREE_CONFIRMED', spent, { budget: { dailyUsd: 1 } }), 'allow route_free')
  assert.equal(ruling('FREE_CONFIRMED', spent, { budget: { dailyTokens: 1 } }), 'deny budget.dailyTokens')
  assert.equal(
    ruling('PAID', { session: { id: 's', spend: () => spent.today } }, { ...lab, budget: { sessionUsd: 1 } }),
    'deny budget.sessionUsd',
  )
})

test('each grant has limits of its own, and profiles with the same budget share one', () => {
  const grants = ['p/a', 'p/b'].map((route, usd) => ({ route, dailyUsd: 5, today: { usd, tokens: 0 } }))
  const budgets = [7, 7, 9].map((dailyUsd) => parseConfig(Config, { budget: { dailyUsd, sessionUsd: 1 } }).budget)
  const limits = limitsInForce(
    grants,
    budgets.map((budget) => ({ budget })),
    { today: { usd: 3, tokens: 0 } },
  )
  assert.deepEqual(
    limits.map(({ rule, route, used, cap }) => [rule, route, used, cap]),
    [
      ['grant.dailyUsd', 'p/a', 0, 5],
      ['grant.dailyUsd', 'p/b', 1, 5],
      ['budget.dailyUsd', undefined, 3, 7],
      ['budget.dailyUsd', undefined, 3, 9],
    ],
  )
})

test('a monthly budget resets with the calendar month, and a daily one at midnight UTC', () => {
  const { budget } = parseConfig(Config, { budget: { dailyUsd: 5, monthlyUsd: 50 } })
  const limits = limitsInForce([], [{ budget: budget }], {
    today: { usd: 7, tokens: 0 },
    month: () => ({ usd: 20, tokens: 0 }),
  })
  const now = Date.parse('2030-12-30T23:59Z')
  assert.deepEqual(
    limits.map((limit) => [leftOf(limit), utcDay(resetOf(limit, now))]),
    [
      [0, '2030-12-31'],
      [30, '2031-01-01'],
    ],
  )
})

test('the printed remedy lifts every limit that is reached, however far it was overshot', () => {
  const figure = fc.double({ min: 0, max: 1e7, noNaN: true })
  const limit = fc.record({
    unit: fc.constantFrom('usd', 'tokens'),
    period: fc.constantFrom('day', 'month'),
    cap: figure,
    over: figure,
  })
  const lifts = (limits) => {
    const reached = limits.map((each) => ({ ...each, added: 0, used: each.cap + each.over }))
    const words = todayArguments(reached)
    const flags = Object.fromEntries(
      ['usd', 'tokens'].flatMap((unit) =>
        words.includes(`--${unit}`) ? [[unit, words[words.indexOf(`--${unit}`) + 1]]] : [],
      ),
    )
    const amounts = amountsIn({ flags }, 'usd', 'tokens')
    for (const { unit, used, cap } of reached) assert.ok(used < cap + amounts[unit], words.join(' '))
  }
  fc.assert(fc.property(fc.array(limit, { minLength: 1, maxLength: 3 }), lifts), { seed: 1, numRuns: 500 })
})
