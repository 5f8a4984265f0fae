import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { test } from 'node:test'
import { parseConfig } from '../../../lib/config.ts'
import { parseRoute } from '../../../lib/dsh/model.ts'
import { readGrantFile } from '../../../lib/spend/grants.ts'
import { LimitLog } from '../../../lib/spend/limit-log.ts'
import { admitNow } from '../../../lib/spend/standing.ts'
import { DAY_MS, utcDay } from '../../../lib/values.ts'
import { Config } from '../../../plugins/policy/config.ts'
import { scratch } from '../../rig/scratch.ts'

const jsonl = (...records) =>
  records.map((record) => `${JSON.stringify({ v: 1, ts: Date.now(), ...record })}\n`).join('')
const grant = (route, caps = { dailyUsd: 10 }) => ({ action: 'grant', route, ...caps })
const ledger = (costs) => ({
  [`spend/${utcDay(Date.now())}.jsonl`]: jsonl(
    ...Object.entries(costs).map(([route, costUsd]) => ({ route, usageIn: 1, usageCached: 0, usageOut: 0, costUsd })),
  ),
})
const ruleFor = (state, route, keys = {}) => admitNow(state, parseRoute(route), parseConfig(Config, keys)).rule

test('grants in config give every home the same result, whatever it granted or revoked before', () => {
  const grants = { 'openai/*': { dailyUsd: 2 }, 'openai/gpt-5.5': { dailyUsd: 5 }, 'openrouter/*': { dailyUsd: 9 } }
  const spent = ledger({ 'openai/gpt-5.4': 1, 'openai/gpt-5.4-pro': 1, 'openai/gpt-5.5': 4, 'openrouter/auto': 0 })
  const histories = ['', jsonl(grant('openai/gpt-5.4')), jsonl({ action: 'revoke', route: 'openai/gpt-5.5' }), '{"v":']
  for (const history of histories) {
    const state = scratch({ ...spent, 'grants.jsonl': history })
    assert.deepEqual(
      ['openai/gpt-5.4', 'openai/gpt-5.5', 'openrouter/auto', 'openai-codex/gpt-5.5'].map((route) =>
        ruleFor(state, route, { grants }),
      ),
      ['grant.dailyUsd', 'route_granted', 'grant_needs_token_cap', 'route_cost_denied'],
    )
    assert.deepEqual(readdirSync(state).sort(), ['grants.jsonl', 'spend'], 'asking writes nothing')
  }
})

test('a free grant holds only while the route has no price', () => {
  const state = scratch({ 'grants.jsonl': jsonl(grant('local/m', { free: true })) })
  assert.equal(ruleFor(state, 'local/m', { budget: { dailyUsd: 0 } }), 'route_free')
  assert.equal(
    ruleFor(state, 'local/m', { routes: { 'local/m': { price: { input: 1, output: 1 } } } }),
    'route_cost_denied',
  )
})

test('a revoke that is torn at any byte never leaves its grant in force', () => {
  const granted = jsonl(grant('openai/gpt-5.4'), grant('openai/gpt-5.5'))
  const revoke = jsonl({ action: 'revoke', route: 'openai/gpt-5.4' }).trim()
  for (let length = 1; length < revoke.length; length++) {
    for (const after of ['', '\0\0\0', `\n${jsonl(grant('later/one'))}`]) {
      const state = scratch({ 'grants.jsonl': granted + revoke.slice(0, length) + after })
      assert.equal(ruleFor(state, 'openai/gpt-5.4'), 'grant_damaged')
      const { grants } = readGrantFile(state)
      assert.deepEqual(
        [grants.has('openai/gpt-5.5'), grants.has('later/one')],
        [length === revoke.length - 1, after.length > 3],
      )
    }
  }
})

test('grants that an editor saved with a byte order mark and CRLF are whole', () => {
  const saved = `\ufeff${jsonl(grant('a/b'), grant('a/c')).replaceAll('\n', '\r\n\r\n').trimEnd()}`
  const { grants, suspended } = readGrantFile(scratch({ 'grants.jsonl': saved }))
  assert.deepEqual([[...grants.keys()], suspended.size], [['a/b', 'a/c'], 0])
})

const NOON = Date.parse('2030-01-10T12:00Z')
const limit = (used, more) => ({
  rule: 'r',
  unit: 'usd',
  period: 'day',
  used,
  cap: 10,
  added: 0,
  isEnforced: true,
  ...more,
})

test('what is added to a limit ends with the day, and is for that limit alone', () => {
  const log = new LimitLog(scratch())
  for (const amount of [1, 2]) log.add({ rule: 'r', route: 'a/b' }, amount, NOON)
  const added = (route, now) => log.additions(now)({ rule: 'r', route })
  assert.deepEqual([added('a/b', NOON), added('a/c', NOON), added('a/b', NOON + DAY_MS / 2)], [3, 0, 0])
})

test('each crossing has one first process: once a day, once a month, and again past a raised cap', () => {
  const state = scratch()
  const isFirst = (crossed, now = NOON, hasWebhook = true) =>
    new LimitLog(state).noteCrossing(crossed, crossed.cap * 0.8, hasWebhook, now)
  assert.deepEqual([isFirst(limit(8), NOON, false), isFirst(limit(8))], [true, true], 'one with no webhook told nobody')
  assert.deepEqual(
    [9, 10, 11].map((used) => isFirst(limit(used))),
    [false, true, false],
  )
  assert.equal(isFirst(limit(10, { cap: 12 })), false, 'raising a cap crosses nothing')
  assert.deepEqual([isFirst(limit(12, { cap: 12 })), isFirst(limit(80, { cap: 100 }))], [true, true])
  assert.equal(isFirst(limit(8), NOON + DAY_MS), true)
  const monthly = limit(8, { rule: 'm', period: 'month' })
  assert.deepEqual(
    [0, 1, 30].map((days) => isFirst(monthly, NOON + days * DAY_MS)),
    [true, false, true],
  )
})
