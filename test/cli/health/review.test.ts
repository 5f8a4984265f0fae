import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { unifiedDiff } from '../../../cli/health/review.ts'

const text = (lines) => lines.map((line) => `${line}\n`).join('')

test('only what changed is marked, with two lines around it', () => {
  assert.equal(
    unifiedDiff('f', text([...'abcdefgh']), text([...'abcXefgh'])),
    ['--- f', '+++ f', '@@ -2,5 +2,5 @@', ' b', ' c', '-d', '+X', ' e', ' f'].join('\n'),
  )
})

test('applying a diff to the old lines gives the new ones', () => {
  const lines = fc.array(fc.constantFrom('a', 'b', '- c'), { maxLength: 12 })
  fc.assert(
    fc.property(lines, lines, (before, after) => {
      const [, ...hunks] = unifiedDiff('f', text(before), text(after)).split('\n@@')
      const patched = [...before]
      for (const [header, ...hunk] of hunks.reverse().map((each) => each.split('\n'))) {
        const [start, length] = header.match(/\d+/g).map(Number)
        const side = (without) => hunk.filter((line) => line[0] !== without).map((line) => line.slice(1))
        assert.deepEqual(patched.splice(Math.max(0, start - 1), length, ...side('-')), side('+'))
      }
      assert.deepEqual(patched, after)
    }),
    { seed: 1, numRuns: 300 },
  )
})
