import assert from 'node:assert/strict'
import { test } from 'node:test'
import { verdictOf } from '../../../plugins/benchmark/run.ts'

const completed = { kind: 'completed' }
const error = (code, more = {}) => ({ kind: 'error', error: { code, message: '', ...more } })

for (const [name, end, statuses, expected, isRunaway] of [
  ['an unverified end', completed, [], [true, 1, false, undefined]],
  ['a verified end', completed, ['PASS'], [true, 1, true, undefined]],
  ['one FAIL among other results', completed, ['PASS', 'ERROR', 'FAIL'], [false, 0, false, 'VERIFICATION']],
  ['a validator that could not run', completed, ['UNAVAILABLE'], [false, undefined, false, 'VERIFICATION']],
  ['a turn that a gate ended for a FAIL', error('UNKNOWN'), ['FAIL'], [false, 0, false, 'VERIFICATION']],
  ['an outage after a FAIL', error('SERVER'), ['FAIL'], [false, undefined, false, 'SERVER']],
  ['spent credit', error('HTTP_402', { status: 402 }), [], [false, undefined, false, 'QUOTA']],
  ['a refusal by the policy', error('SUPREME_BUDGET'), [], [false, undefined, false, 'COST_POLICY']],
  ['a loop', error('UNKNOWN'), [], [false, 0, false, 'NO_PROGRESS'], true],
  [
    'an error that only quotes a rule',
    error('UNKNOWN', { message: '(rule circuit_turn)' }),
    [],
    [false, undefined, false, 'UNKNOWN'],
  ],
  ['a cancelled turn', { kind: 'aborted' }, ['PASS'], [false, undefined, false, undefined]],
]) {
  test(`the verdict on ${name}`, () => {
    const results = statuses.map((status) => ({ validatorId: status, status, reasonCode: 'X' }))
    const { success, qualityScore, evidenceBacked, failureClass } = verdictOf(end, results, isRunaway)
    assert.deepEqual([success, qualityScore, evidenceBacked, failureClass], expected)
  })
}
