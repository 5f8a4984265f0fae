import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Breakers } from '../../../plugins/router/breaker.ts'

const fresh = () => new Breakers({ cooldownMs: 100, maxCooldownMs: 300, windowMs: 1000 })
const failure = (code, providerRetryAfterMs?) => ({ code, message: '', providerRetryAfterMs })
const outage = failure('SERVER')

test('the cooldown doubles up to its cap, and an answer resets it', () => {
  const breakers = fresh()
  assert.deepEqual(
    [0, 1000, 2000].map((now) => breakers.failed('a', outage, now)),
    [100, 200, 300],
  )
  breakers.answered('a', 3000)
  assert.equal(breakers.failed('a', outage, 4000), 100)
})

test('Retry-After is kept, on that route alone, even if an earlier request is answered', () => {
  const breakers = fresh()
  breakers.failed('a', failure('RATE_LIMIT', 5000), 0)
  breakers.answered('a', 1)
  assert.deepEqual(
    [breakers.isOpen('a', 4999), breakers.isOpen('a', 5000), breakers.isOpen('b', 1)],
    [true, false, false],
  )
})

test('requests that fail together lengthen the backoff once', () => {
  const breakers = fresh()
  assert.deepEqual(
    [0, 1, 2].map((now) => breakers.failed('a', outage, now)),
    [100, 100, 100],
  )
})

test('half open, it lets one trial through, and another if that one is lost', () => {
  const breakers = fresh()
  breakers.failed('a', outage, 0)
  breakers.attempted('a', 100)
  assert.deepEqual([breakers.isOpen('a', 101), breakers.isOpen('a', 200)], [true, false])
  breakers.answered('a', 150)
  breakers.attempted('a', 151)
  assert.equal(breakers.isOpen('a', 152), false)
})

test('spent quota cools down longest, and a fault of the request not at all', () => {
  const codes = ['QUOTA', 'CONTEXT_WINDOW_EXCEEDED', 'INVALID_REQUEST', 'SUPREME_BUDGET']
  assert.deepEqual(
    codes.map((code) => fresh().failed('a', failure(code), 0)),
    [300, undefined, undefined, undefined],
  )
})
