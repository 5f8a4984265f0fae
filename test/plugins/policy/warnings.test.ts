import assert from 'node:assert/strict'
import { test } from 'node:test'
import { parseConfig } from '../../../lib/config.ts'
import { alertBody } from '../../../lib/spend/alert.ts'
import { openSpendFiles } from '../../../lib/spend/standing.ts'
import { PROBE_STATE_VARIABLE } from '../../../lib/store/locations.ts'
import { Config } from '../../../plugins/policy/config.ts'
import { limitWarner } from '../../../plugins/policy/cost/warnings.ts'
import { scratch } from '../../rig/scratch.ts'

const config = parseConfig(Config, { alerts: { webhook: 'http://127.0.0.1:9/hook' } })
const limit = { rule: 'budget.dailyUsd', unit: 'usd', period: 'day', used: 6, cap: 5, added: 0, isEnforced: true }

function alertsOfARefusal() {
  const sent = []
  const warn = limitWarner({ root: {}, emit() {} }, openSpendFiles(scratch()), {
    alertBody,
    sendAlert: (each) => sent.push(each),
  })
  warn([limit], { route: { provider: 'p', model: 'm' }, isRefused: true }, config)
  return sent
}

test('a refusal at a limit alerts the webhook, but never from a probe', (t) => {
  assert.equal(alertsOfARefusal().length, 1)
  process.env[PROBE_STATE_VARIABLE] = scratch()
  t.after(() => delete process.env[PROBE_STATE_VARIABLE])
  assert.deepEqual(alertsOfARefusal(), [])
})

test('a webhook off this machine must be https, and a wrong one is not quoted', () => {
  assert.throws(
    () => parseConfig(Config, { alerts: { webhook: 'http://hooks.example.com/hidden-path' } }),
    ({ message }) => message.includes('must be an https URL') && !message.includes('hidden-path'),
  )
})
