import assert from 'node:assert/strict'
import { test } from 'node:test'
import { panelView } from '../../lib/operator/panel.ts'
import { Ledger } from '../../lib/spend/ledger.ts'
import { approvalStore } from '../../lib/store/approvals.ts'
import { appendStop } from '../../lib/store/stops.ts'
import { DAY_MS } from '../../lib/values.ts'
import { scratch } from '../rig/scratch.ts'

const limit = (rule, used, cap, more = {}) => ({
  ...{ rule, unit: 'usd', period: 'day', used, cap, added: 0, isEnforced: true },
  ...more,
})

function view({ stateDir = scratch(), ...facts }) {
  const lastDays = (count) => new Ledger(stateDir).lastDays(count, Date.now())
  const usual = { language: 'en', today: { usd: 0, tokens: 0 }, limits: [], warnAt: 0.8, refusalOf: () => undefined }
  return panelView({ ...usual, stateDir, lastDays, ...facts }, true)
}

const stop = (more) => ({ v: 1, ts: Date.now(), project: '/p', rule: 'r', reason: 'Why.', outcome: 'denied', ...more })

test('a level and its percentage agree at each edge', () => {
  const cases = [
    [0, 1, 'fine', 0],
    [0.29, 1, 'fine', 29],
    [0.799, 1, 'fine', 79],
    [0.8, 1, 'near', 80],
    [0.999999999, 1, 'near', 99],
    [1, 1, 'reached', 100],
    [7, 1, 'reached', 100],
    [0, 0, 'reached', 100],
  ]
  for (const [used, cap, level, percent] of cases) {
    const { nearest } = view({ limits: [limit('a', used, cap)] })
    assert.deepEqual([nearest.level, nearest.percent], [level, percent], `${used} of ${cap}`)
  }
})

test('a limit that stops work is the nearest, and one that is only monitored gets no offer', () => {
  const monitored = limit('monitored', 9, 1, { isEnforced: false })
  const others = [limit('low', 1, 10), monitored, limit('month', 45, 50, { period: 'month' })]
  const calm = view({ limits: others }).details
  assert.deepEqual(
    calm.limits.map(({ rule, level }) => `${rule} ${level}`),
    ['monitored near', 'month near', 'low fine'],
  )
  assert.deepEqual(calm.offers, [])

  const chat = limit('chat', 1000, 1000, { unit: 'tokens', period: 'session' })
  const { nearest, details } = view({ limits: [...others, chat] })
  assert.deepEqual([nearest.use, nearest.resetsAt], ['1,000 of 1,000 tokens in this chat', undefined])
  assert.deepEqual(details.offers[0].words, ['allow', 'today'])
  assert.deepEqual(details.offers[0].amounts, [{ flag: '--tokens', label: 'Tokens to add', value: '200' }])
})

test('each model that was lately refused and still lacks a grant is offered once', () => {
  const stateDir = scratch()
  for (const call of ['p/paid', 'p/paid', 'p/local', 'p/granted']) appendStop(stateDir, stop({ tool: 'model', call }))
  appendStop(stateDir, stop({ tool: 'model', call: 'p/old', ts: Date.now() - 2 * DAY_MS }))
  function refusalOf({ model }) {
    const words = ['allow', 'route', `p/${model}`, ...(model === 'local' ? ['--free'] : ['--daily-usd', '10'])]
    return model === 'granted' ? undefined : { cause: { en: model }, remedy: { words } }
  }
  const { offers } = view({ stateDir, refusalOf }).details
  assert.deepEqual(
    offers.map(({ label, words, amounts }) => [label, words.join(' '), amounts.length]),
    [
      ['Grant as free', 'allow route p/local --free', 0],
      ['Grant', 'allow route p/paid', 1],
    ],
  )
})

test('only the latest stop of a call can be approved, until its token is spent', () => {
  const stateDir = scratch()
  const approvals = approvalStore(stateDir)
  const stopped = { call: 'a'.repeat(64), tool: 'bash', rule: 'r', cwd: '/p/sub', ttlMs: 60_000 }
  const token = approvals.request(stopped)
  for (const age of [2, 1]) appendStop(stateDir, stop({ tool: 'bash', call: 'ls \u202e', token, ts: Date.now() - age }))
  const offered = () => view({ stateDir }).details.stops.map(({ approval }) => approval)
  assert.deepEqual(offered(), [{ token, cwd: '/p/sub', isApproved: false }, undefined])
  approvals.approve(token)
  assert.equal(offered()[0].isApproved, true)
  approvals.use(stopped)
  assert.deepEqual(offered(), [undefined, undefined])
  assert.equal(view({ stateDir }).details.stops[0].call, 'ls \\u202e')
})

test('the chart has quiet days too, and counts tokens until a day costs money', () => {
  const stateDir = scratch()
  const spend = (age, more) => {
    const record = { v: 1, ts: Date.now() - age * DAY_MS, route: 'p/m', usageIn: 0, usageCached: 0, usageOut: 0 }
    new Ledger(stateDir).add({ ...record, ...more })
  }
  const days = () => view({ stateDir }).details.days.map(({ amount, share }) => `${amount} ${share}`)
  spend(14, { costUsd: 9 })
  spend(2, { usageIn: 4000 })
  spend(0, { usageIn: 1000 })
  assert.equal(days().length, 14)
  assert.deepEqual(days().slice(-3), ['4,000 tokens 1', '0 tokens 0', '1,000 tokens 0.25'])
  spend(13, { costUsd: 2 })
  assert.deepEqual([days()[0], days()[13]], ['$2.00 1', '$0.00 0'])
})
