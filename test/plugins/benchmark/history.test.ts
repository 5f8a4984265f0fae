import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { DAY_MS } from '../../../lib/values.ts'
import { History } from '../../../plugins/benchmark/history.ts'
import { scratch } from '../../rig/scratch.ts'
import { FAILED, jsonl, runRecord } from './runs.ts'

const historyOf = (files) => new History(scratch(files), DAY_MS, assert.ifError)
const at = (days, fields = {}) => runRecord({ startedAt: days * DAY_MS, ...fields })

test('scores with and without evidence are kept apart, by task class', () => {
  const history = historyOf({
    'a.jsonl': jsonl([at(1), at(1, { evidenceBacked: false }), at(1, FAILED), at(1, { taskCategory: 'docs' })]),
  })
  const { samples, evidencedQuality, unevidencedQuality } = history.performance('p/m')
  assert.deepEqual([samples, evidencedQuality, unevidencedQuality], [4, 0.5, 0.25])
  assert.equal(history.performance('p/m', 'docs').evidencedQuality, 1)
  assert.equal(history.performance('p/other'), undefined)
})

test('an outage lowers reliability but not quality, and a cancelled or refused turn lowers neither', () => {
  const unscored = (outcome, failureClass) => at(1, { ...FAILED, qualityScore: undefined, outcome, failureClass })
  const runs = [at(1), unscored('error', 'SERVER'), unscored('aborted', undefined), unscored('error', 'COST_POLICY')]
  const { reliability, evidencedQuality } = historyOf({ 'a.jsonl': jsonl(runs) }).performance('p/m')
  assert.deepEqual([reliability, evidencedQuality], [0.5, 1])
})

test('a run counts half after a half-life, in whatever order the runs are read', () => {
  for (const runs of [
    [at(1, FAILED), at(2)],
    [at(2), at(1, FAILED)],
  ]) {
    assert.equal(historyOf({ 'a.jsonl': jsonl(runs) }).performance('p/m').evidencedQuality, 2 / 3)
  }
})

test('a new run counts once, whether it comes before or after the first look-up', () => {
  const history = historyOf({})
  history.append(at(1))
  assert.equal(history.performance('p/m').samples, 1)
  history.append(at(1))
  assert.equal(history.performance('p/m').samples, 2)
})

test('only the newest runs of a long history are read', () => {
  const many = (model) => jsonl([at(1, { model })]).repeat(10_000)
  const history = historyOf({ '2026-01-01.jsonl': many('old'), '2026-01-02.jsonl': many('new') })
  assert.equal(history.performance('p/old'), undefined)
  const { samples } = history.performance('p/new')
  assert.ok(samples > 1000 && samples < 5000, `${samples} runs`)
})

test('a BOM, CRLF, and torn or foreign lines hide no run', () => {
  const line = JSON.stringify(at(1))
  const damage = fc.oneof(
    fc.string(),
    fc.nat(line.length - 1).map((end) => line.slice(0, end)),
    fc.constant('{"v":2}'),
  )
  fc.assert(
    fc.property(fc.array(damage, { minLength: 1 }), (lines) => {
      const text = `\ufeff${lines.map((damaged) => `${line}\r\n${damaged}\r\n`).join('')}`
      assert.equal(historyOf({ 'a.jsonl': text }).performance('p/m').samples, lines.length)
    }),
    { seed: 6, numRuns: 40 },
  )
})
