import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { Ledger } from '../../../lib/spend/ledger.ts'
import { DAY_MS } from '../../../lib/values.ts'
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

test('ledgers that share a folder agree on days and sessions, however their work interleaves', () => {
  const request = fc.record({
    writer: fc.nat(2),
    reader: fc.nat(2),
    hours: fc.nat(15),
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
