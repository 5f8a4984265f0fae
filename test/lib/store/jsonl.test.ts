import assert from 'node:assert/strict'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { appendRecord, readRecords } from '../../../lib/store/jsonl.ts'
import { scratch } from '../../rig/scratch.ts'

function read(content) {
  const records = []
  const { damaged } = readRecords(join(scratch({ file: content }), 'file'), (record) => records.push(record))
  return { records, damaged }
}

test('a torn write hides no other record, read whole or bit by bit', () => {
  const write = fc.record({ text: fc.string({ unit: 'grapheme' }), tornAt: fc.option(fc.nat(8)) })
  const hidesNothing = (writes) => {
    const file = join(scratch(), 'new', 'file.jsonl')
    const [expected, seen] = [[{ first: true }], []]
    appendRecord(file, expected[0])
    let offset = 0
    for (const { text, tornAt } of writes) {
      if (tornAt === null) {
        expected.push({ text })
        appendRecord(file, { text })
      } else appendFileSync(file, `\n${JSON.stringify({ text }).slice(0, tornAt)}`)
      offset = readRecords(file, (record) => seen.push(record), offset).offset
    }
    assert.deepEqual(seen, expected)
  }
  fc.assert(fc.property(fc.array(write, { minLength: 1 }), hidesNothing), { seed: 2, numRuns: 100 })
})

test('a file as an editor saves it reads the same', () => {
  assert.deepEqual(read('\ufeff{"a":1}\r\n\r\n  {"a":"二"}'), { records: [{ a: 1 }, { a: '二' }], damaged: 0 })
})

test('records across chunk borders are whole, and an endless line is skipped', () => {
  const records = Array.from({ length: 40 }, (_, size) => ({ text: '好'.repeat(size * 4000) }))
  const lines = records.map((record) => JSON.stringify(record))
  assert.deepEqual(read([...lines.slice(0, 9), 'x'.repeat(17 << 20), ...lines.slice(9)].join('\n')), {
    records,
    damaged: 1,
  })
})
