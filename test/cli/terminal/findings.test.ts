import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { fail, pass, renderAreas, skip } from '../../../cli/terminal/findings.ts'
import { createTerminal } from '../../../cli/terminal/terminal.ts'
import { columnsOf, wrap } from '../../../cli/terminal/wrap.ts'

const terminal = (width, verbose = false) => ({ ...createTerminal({ plain: true, verbose }), width })

test('wrapping keeps every word, and only a row of one word is too wide', () => {
  const word = fc.stringMatching(/^[a-z测.,]{1,14}$/)
  const holds = (words, width) => {
    const rows = wrap(words.join(' '), width, { indent: 2 }).split('\n')
    assert.deepEqual(rows.join(' ').split(/ +/), words)
    for (const row of rows) assert.ok(columnsOf(row) <= width || !row.trim().includes(' '), row)
  }
  fc.assert(fc.property(fc.array(word, { minLength: 1 }), fc.integer({ min: 8, max: 60 }), holds), { seed: 1 })
})

test('what is there to be pasted stays in one row', () => {
  const pasted = [
    ['Do it by hand, or run:', "chmod 600 '/a home/.credentials.yaml'"],
    ['It is old: too old. Or use the pin:', "'/My. Home/supreme/bin/supreme' setup --pinned"],
    ['To undo it:', "& 'C:\\a home\\supreme\\bin\\supreme.cmd' allow revoke a/b"],
    ['To undo it:', '/usr/bin/node /a/scripts/supreme.cjs --home /h setup'],
    ['Add to the file:', '- { id: row, config: { enabled: false } }'],
    ['Or choose the same:', '--set supreme-router.disabled=true'],
  ]
  for (const [prose, command] of pasted) {
    const rows = wrap(`${prose} ${command}`, 20).split('\n')
    assert.equal(rows.at(-1), command)
    for (const row of rows.slice(0, -1)) assert.ok(row.length <= 20, row)
  }
  assert.equal(wrap('Note: a second supreme is running.', 20), 'Note: a second\nsupreme is running.')
})

const inBoth = (id, answer) => ['web', 'headless'].map((profile) => ({ id, profile, ...answer }))
const AREAS = [
  { title: 'Files', summary: 'All parse.', findings: inBoth('patch', pass('It parses.')) },
  { title: 'Nothing', summary: 'Not shown.', findings: [] },
  { title: 'Extras', summary: 'None is on.', findings: inBoth('extra', skip('It is off.')) },
  {
    title: 'Boot',
    summary: '',
    findings: [...inBoth('boot', pass('It boots.')), ...inBoth('shell', fail('No command runs in it.', 'Run: a b c'))],
  },
]

test('an area is one line, with its faults in full and the profiles folded together', () => {
  assert.deepEqual(renderAreas(AREAS, terminal(44)).split('\n'), [
    'PASS  Files   All parse.',
    'SKIP  Extras  None is on.',
    'FAIL  Boot',
    '  FAIL  web, headless: shell  No command',
    '        runs in it.',
    '        Fix: Run: a b c',
  ])
})

test('--verbose shows every finding', () => {
  const text = renderAreas(AREAS, terminal(Infinity, true))
  assert.match(text, /^ {2}PASS {2}web, headless: patch {2}It parses\.$/m)
  assert.match(text, /^ {2}SKIP {2}web, headless: extra {2}It is off\.$/m)
})
