import assert from 'node:assert/strict'
import { appendFileSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { textOfCall } from '../../../lib/dsh/call-text.ts'
import { findSensitive, PII, SECRETS } from '../../../lib/secrets/detect.ts'
import { storable } from '../../../lib/secrets/excerpt.ts'
import { appendStop, readStops, removeOldStops, stopsFolder } from '../../../lib/store/stops.ts'
import { DAY_MS } from '../../../lib/values.ts'
import { KEY_LINES, TOKEN } from '../../plugins/policy/tools/samples.ts'
import { scratch } from '../../rig/scratch.ts'

const NOW = Date.UTC(2030, 1, 10, 12)
const stop = (ts, more = {}) => ({
  v: 1,
  ts,
  project: '/p',
  tool: 'bash',
  call: 'ls',
  rule: 'a',
  reason: '',
  outcome: 'denied',
  ...more,
})

test('a query gives what a filter over all the records would', () => {
  const time = fc.integer({ min: NOW - 5 * DAY_MS, max: NOW })
  const record = fc.record({ rule: fc.constantFrom('a', 'b'), call: fc.string({ unit: 'grapheme' }) })
  const query = fc.record(
    { since: time, until: time, rule: fc.constant('a'), latest: fc.integer({ min: 1, max: 5 }) },
    { requiredKeys: [] },
  )
  const property = fc.property(fc.array(fc.tuple(time, record)), query, (written, filter) => {
    const state = scratch()
    const stops = written.map(([ts, fields]) => stop(ts, fields))
    for (const each of stops) appendStop(state, each)
    const { since = 0, until = Infinity, rule, latest = Infinity } = filter
    const expected = stops
      .filter((each) => each.ts >= since && each.ts < until && (rule ?? each.rule) === each.rule)
      .sort((a, b) => a.ts - b.ts)
    assert.deepEqual(readStops(state, filter, NOW), { stops: expected.slice(-latest), damaged: 0 })
  })
  fc.assert(property, { seed: 1, numRuns: 60 })
})

test('stops are kept for 30 days, and a session includes its descendants', () => {
  const state = scratch({ 'stops/notes.jsonl': '' })
  for (const days of [31, 30]) appendStop(state, stop(NOW - days * DAY_MS, { sessionId: 'root' }))
  appendStop(state, stop(NOW, { sessionId: 'grandchild', parentIds: ['child', 'root'] }))
  const count = (session) => readStops(state, { session }, NOW).stops.length
  assert.deepEqual(['root', 'chi', 'other'].map(count), [2, 1, 0])
  removeOldStops(state, NOW)
  assert.deepEqual(readdirSync(stopsFolder(state)), ['2030-01-11.jsonl', '2030-02-10.jsonl', 'notes.jsonl'])
})

test('damaged lines are counted, and a file that an editor saved still opens', () => {
  const state = scratch({ 'stops/2030-02-10.jsonl': `\ufeff${JSON.stringify(stop(NOW))}\r\n\r\n` })
  for (const more of [{ ts: 1e20 }, { outcome: 'toString' }, { call: 5 }, { parentIds: 5 }])
    appendFileSync(join(stopsFolder(state), '2030-02-10.jsonl'), `${JSON.stringify(stop(NOW, more))}\n`)
  appendFileSync(join(stopsFolder(state), '2030-02-10.jsonl'), '{"v":1,"ts":18')
  appendStop(state, stop(NOW + 1))
  assert.deepEqual(readStops(state, {}, NOW), { stops: [stop(NOW), stop(NOW + 1)], damaged: 5 })
})

const stored = (name, args, reason = '') =>
  storable(textOfCall({ name, arguments: args }), reason, (text) => findSensitive(text, [...SECRETS, ...PII]))

test('a call is stored without its secrets, wherever it or its reason is cut', () => {
  for (let length = 250; length < 320; length++) {
    const command = `echo ${'a'.repeat(length)} ${TOKEN} ${'b'.repeat(length - 200)}`
    const text = JSON.stringify(stored('bash', { command }, `It matches "${command.slice(0, 300)}…".`))
    assert.ok(!text.includes(TOKEN.slice(0, 8)) && !text.includes(TOKEN.slice(-8)), text)
  }
  const password = 'h7Gq2LpX9vRt'
  const args = { login: { password }, key: KEY_LINES.join('\n'), note: `a\n${TOKEN}`, card: '4539 1488 0343 6467' }
  const text = JSON.stringify(stored('mcp__a__b', args, `It names ${password}.`))
  for (const value of [password, KEY_LINES[1], TOKEN, '4539']) assert.ok(!text.includes(value), text)
})

test("a long call keeps both its ends, and a file's content is never kept", () => {
  const { call } = stored('bash', { command: `first ${'word '.repeat(100_000)}last` })
  assert.match(call, /^first .{250,400} last$/)
  assert.equal(stored('write', { file_path: 'a.txt', content: 'private' }).call, 'a.txt')
  assert.equal(stored('mcp__a__b', { id: 7, tags: ['x'] }).call, '{"id": 7, "tags": ["x"]}')
})
