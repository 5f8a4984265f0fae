import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import fc from 'fast-check'
import { Repetition } from '../../../lib/runaways/repetition.ts'

const joined = (count, make, separator = '') => Array.from({ length: count }, (_, n) => make(n)).join(separator)
const scattered = (n, range) => Math.floor(Math.abs(Math.sin(n + 1)) * 1e6) % range

/** How many characters are read before the cut, if there is one. */
function cutAt(text, { size = 7, isArguments = false } = {}) {
  const repetition = new Repetition()
  for (let at = 0; at < text.length; at += size) {
    if (repetition.isLoopAfter(text.slice(at, at + size), isArguments)) return at + size
  }
  return undefined
}

const REMARKS = ['Let me write it.\n', 'OK, doing it now.\n', 'I will call the tool.\n', 'Wait, one more check.\n']
const paragraph = joined(60, (n) => `The ${'abcdefghij'[n % 10]} module imports part ${'uvwxyz'[n % 6]}. `)

for (const [name, [text, within]] of Object.entries({
  'a sentence': ['Let me check that again. '.repeat(9000), 17_000],
  'a sentence after real work': [joined(500, (n) => `Line ${n} is fine.\n`) + 'I need to look. '.repeat(9000), 27_000],
  Chinese: ['让我再检查一下。'.repeat(9000), 17_000],
  'one word with no stop': ['the '.repeat(50_000), 17_000],
  'a long paragraph': [paragraph.repeat(200), 25_000],
  'a few remarks in any order': [joined(9000, (n) => REMARKS[scattered(n, 4)]), 18_000],
  'one character': ['!'.repeat(500_000), 130_000],
  'a line of code': [`\`\`\`js\n${'console.log(value)\n'.repeat(20_000)}`, 130_000],
})) {
  test(`a loop: ${name}`, () => assert.ok(cutAt(text) <= within, `cut at ${cutAt(text)}`))
}

const lockfile = readFileSync(new URL('../../../package-lock.json', import.meta.url), 'utf8')

for (const [name, text] of Object.entries({
  'a table whose rows differ in one number': joined(20_000, (n) => `| ${n} | passed | nothing has changed |\n`),
  'a table of equal rows': '| not measured | not measured |\n'.repeat(3000),
  'numbered sentences': joined(20_000, (n) => `${n}. The quick brown fox jumps over the lazy dog.\n`),
  'records that share most fields': JSON.stringify(
    Array.from({ length: 5000 }, (_, id) => ({ id, status: 'waiting for review', owner: 'nobody in particular' })),
    null,
    2,
  ),
  'a file shown four times': lockfile.repeat(4),
  'filler in a code block': `Here:\n\`\`\`\n${'Lorem ipsum dolor sit amet.\n'.repeat(3000)}\`\`\`\n`,
  'a line asked for 200 times': 'I will not repeat myself in class.\n'.repeat(200),
})) {
  test(`no loop: ${name}`, () => assert.equal(cutAt(text), undefined))
}

test("a call's arguments are taken as a file", () => {
  const text = 'Lorem ipsum dolor sit amet.\\n'
  assert.equal(cutAt(text.repeat(3000), { isArguments: true }), undefined)
  assert.ok(cutAt(text.repeat(9000), { isArguments: true }) < 130_000)
})

test('the cut comes in the chunk that holds the same character, whatever the size of the chunks', () => {
  const unit = fc.string({ unit: fc.constantFrom(...'abcde .,\n'), minLength: 1, maxLength: 40 })
  fc.assert(
    fc.property(unit, fc.integer({ min: 2, max: 9000 }), (text, size) => {
      const response = text.repeat(Math.ceil(30_000 / text.length))
      const exact = cutAt(response, { size: 1 })
      assert.equal(cutAt(response, { size }), exact && Math.ceil(exact / size) * size)
    }),
    { seed: 3, numRuns: 25 },
  )
})
