import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { test } from 'node:test'
import { auditFolder, auditWriter, copyAllowed } from '../../../lib/store/audit.ts'
import { scratch } from '../../rig/scratch.ts'

const day = (date) => Date.UTC(2030, 0, date)
const kilobyte = ['x'.repeat(1000)]

test('files turn over by size and by day, and retention removes only old audit files', () => {
  const state = scratch({ 'audit/0-my-export.jsonl': '{}' })
  const write = auditWriter(state, { maxFileBytes: 1000, retentionDays: 2, maxTotalBytes: 1e6 })
  for (const date of [1, 2, 2, 4]) write(kilobyte, day(date))
  assert.deepEqual(readdirSync(auditFolder(state)), [
    '0-my-export.jsonl',
    '2030-01-02.0000.jsonl',
    '2030-01-02.0001.jsonl',
    '2030-01-04.0000.jsonl',
  ])
})

test('the oldest files go when the total is too large', () => {
  const state = scratch()
  const write = auditWriter(state, { maxFileBytes: 1000, retentionDays: 99, maxTotalBytes: 1500 })
  for (const date of [1, 2, 3]) write(kilobyte, day(date))
  assert.deepEqual(readdirSync(auditFolder(state)), ['2030-01-02.0000.jsonl', '2030-01-03.0000.jsonl'])
})

test('fields outside the allow-list are dropped and labels are cut', () => {
  const event = {
    event: 'x',
    command: 'ls',
    detail: 'd'.repeat(999),
    tool: { nested: 1 },
    findings: { secret: 1, match: 'text' },
  }
  assert.deepEqual(copyAllowed(event, {}), { event: 'x', detail: 'd'.repeat(256), findings: { secret: 1 } })
})
