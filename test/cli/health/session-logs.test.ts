import assert from 'node:assert/strict'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { scanSessions } from '../../../cli/health/session-logs.ts'
import { scratch } from '../../rig/scratch.ts'
import { frame } from '../../rig/session-logs.ts'

const log = (header) => frame(`${JSON.stringify({ type: 'session', version: 4, ...header })}\n`)

function kindsIn(files: Record<string, Buffer | string>, { line = '0.2', limit = Infinity, folder = scratch() } = {}) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), bytes)
  }
  return scanSessions({ folder, compressed: true, line }, limit).faults.map(({ kind }) => kind)
}

const LOG = 'session.v4.jsonl.zstd'

test('a session is in its place under the names that dsh gives, however long its header', () => {
  const long = `/${'a/'.repeat(1500)}`
  const files = {
    [`--C-Users-~6D4B~8BD5-my~0020app--/a~007Eb/${LOG}`]: log({ id: 'a~b', cwd: 'C:\\Users\\测试\\my app' }),
    [`--root--/r/${LOG}`]: log({ id: 'r', cwd: '/' }),
    [`_no-cwd/n/${LOG}`]: Buffer.concat([log({ id: 'n' }), Buffer.from('a torn tail')]),
    [`--${'a-'.repeat(125)}a--/long/${LOG}`]: log({ id: 'long', cwd: long }),
    '_no-cwd/n/session.jsonl.zstd': 'an older format, which dsh no longer opens',
    '_no-cwd/n/notes.txt': '',
  }
  assert.deepEqual(kindsIn(files), [])
})

test('each line is judged by what it reads', () => {
  const newer = { '_no-cwd/a/session.v4.jsonl': '' }
  assert.deepEqual([kindsIn(newer), kindsIn(newer, { line: '0.1' })], [['encoding'], []])
  assert.deepEqual(kindsIn({ '_no-cwd/a/session.jsonl.zstd': log({ id: 'a' }) }), ['mislabelled'])
  assert.deepEqual(kindsIn({ [`_no-cwd/a/${LOG}/inner`]: '' }), ['closed-file'])
})

test('a moved session goes back, unless its place or its id is taken', () => {
  const moved = { [`_no-cwd/b/${LOG}`]: log({ id: 'a' }) }
  assert.deepEqual(kindsIn(moved), ['misplaced'])
  assert.deepEqual(kindsIn({ ...moved, [`_no-cwd/c/${LOG}`]: log({ id: 'a' }) }), ['misplaced', 'copy'])
  assert.deepEqual(kindsIn({ ...moved, [`--x--/a/${LOG}`]: log({ id: 'a', cwd: '/x' }) }), ['copy'])
  assert.deepEqual(kindsIn(moved, { limit: 0 }), [])
})

test('a header that is cut short anywhere, or is any bytes, is one fault and no crash', () => {
  const [whole, folder] = [log({ id: 'a' }), scratch()]
  for (let length = 0; length < whole.length; length++) {
    assert.deepEqual(kindsIn({ [`_no-cwd/a/${LOG}`]: whole.subarray(0, length) }, { folder }), ['empty'])
  }
  const isOneFault = (bytes) => {
    const kinds = kindsIn({ [`_no-cwd/a/${LOG}`]: Buffer.concat([whole.subarray(0, 4), bytes]) }, { folder })
    assert.match(kinds.join(), /^(?:empty|damaged)$/)
  }
  fc.assert(fc.property(fc.uint8Array({ maxLength: 200, size: 'max' }), isOneFault), { seed: 1, numRuns: 300 })
})
