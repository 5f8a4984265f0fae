import assert from 'node:assert/strict'
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { Ledger } from '../../../lib/spend/ledger.ts'
import { DAY_MS, utcDay } from '../../../lib/values.ts'
import { scratch } from '../../rig/scratch.ts'

const spend = (ts, usageIn, rootSessionId = 's') => ({
  v: 1,
  ts,
  route: 'p/m',
  rootSessionId,
  usageIn,
  usageCached: 0,
  usageOut: 0,
})

test('ledgers that share a folder agree on days, months and sessions, however their work interleaves', () => {
  const request = fc.record({
    writer: fc.nat(2),
    reader: fc.nat(2),
    hours: fc.oneof(fc.nat(15), fc.nat(300)),
    tokens: fc.nat(999),
    session: fc.constantFrom('a', 'b'),
  })
  const agrees = (requests) => {
    const state = scratch()
    const ledgers = [0, 1, 2].map(() => new Ledger(state))
    const written = []
    const sum = (keep) => written.filter(keep).reduce((total, { usageIn }) => total + usageIn, 0)
    let now = 0
    for (const { writer, reader, hours, tokens, session } of requests) {
      now += hours * 3_600_000
      written.push(spend(now, tokens, session))
      ledgers[writer].add(written.at(-1))
      assert.equal(
        ledgers[reader].today(now).total.tokens,
        sum(({ ts }) => ts >= now - (now % DAY_MS)),
      )
      assert.equal(
        ledgers[reader].month(now).tokens,
        sum(({ ts }) => utcDay(ts).slice(0, 7) === utcDay(now).slice(0, 7)),
      )
      assert.equal(
        ledgers[reader].session(session, 0, now).tokens,
        sum(({ rootSessionId }) => rootSessionId === session),
      )
    }
  }
  fc.assert(fc.property(fc.array(request, { maxLength: 25 }), agrees), { seed: 1, numRuns: 40 })
})

test('spend that could not be written is kept, and written once the disk is back', () => {
  const state = scratch({ spend: 'in the way' })
  const ledger = new Ledger(state)
  ledger.add(spend(0, 7))
  assert.ok(ledger.writeFault(0))
  assert.equal(ledger.today(0).total.tokens, 7)
  rmSync(join(state, 'spend'))
  assert.equal(ledger.writeFault(0), undefined)
  assert.deepEqual(
    [ledger, new Ledger(state)].map((each) => each.today(0).total.tokens),
    [7, 7],
  )
})

test("a day's saved sums spare a new process its records, until the file or the sums are changed", () => {
  const lines = (count, tokens) => `${JSON.stringify(spend(0, tokens))}\n`.repeat(count)
  const state = scratch({ 'spend/1970-01-01.jsonl': lines(1000, 1) })
  const [day, sums] = [join(state, 'spend', '1970-01-01.jsonl'), join(state, 'spend-sums', '1970-01-01.json')]
  function month({ mayWrite = true } = {}) {
    const ledger = new Ledger(state)
    if (mayWrite) ledger.writeFault(DAY_MS)
    assert.equal(ledger.session('s', 0, DAY_MS).tokens, ledger.month(DAY_MS).tokens)
    return ledger.month(DAY_MS).tokens
  }
  assert.deepEqual([month({ mayWrite: false }), existsSync(sums), month()], [1000, false, 1000])
  writeFileSync(sums, readFileSync(sums, 'utf8').replaceAll('"tokens":1000', '"tokens":7'))
  assert.equal(month(), 7, 'the saved sums are what is read')
  appendFileSync(day, lines(1, 5))
  assert.equal(month(), 12)
  writeFileSync(sums, '{"inode":')
  assert.equal(month(), 1005)
  writeFileSync(day, lines(500, 3))
  assert.equal(month(), 1500)
})
