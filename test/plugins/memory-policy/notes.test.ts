import assert from 'node:assert/strict'
import { appendFileSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import fc from 'fast-check'
import { parseConfig } from '../../../lib/config.ts'
import { Config } from '../../../plugins/memory-policy/config.ts'
import { NoteLedger } from '../../../plugins/memory-policy/notes/ledger.ts'
import {
  estimateTokens,
  indexNotes,
  NoteIndex,
  render,
  select,
} from '../../../plugins/memory-policy/notes/selection.ts'
import { scratch } from '../../rig/scratch.ts'

const TOKEN = ['ghp', 'Zx81kQm4Tn7Vb2Lc9Rd5Hs3Jw6Yf0Pg8Ae1U'].join('_')
const note = (text, more = {}) => ({ text, tags: [], priority: 50, confidence: 0.9, ...more })

function selected(notes, task, settings = {}, knowledge = []) {
  const config = parseConfig(Config, settings)
  return select(new NoteIndex(knowledge), indexNotes(notes, config.minConfidence), task, config)
}
const texts = (groups) => groups.flatMap(({ bullets }) => bullets.map((bullet) => bullet.slice(2, -1)))

test('the most relevant note comes first, in English and in Chinese', () => {
  const notes = [
    note('Database migrations run with make db'),
    note('数据库迁移之前要先备份'),
    note('前端样式使用Tailwind'),
    note('Ask before you ship', { tags: ['release'] }),
    note('The logo is in the assets folder', { priority: 90 }),
  ]
  const best = (task, settings = {}) => texts(selected(notes, task, { maxInjected: 1, ...settings }))
  assert.deepEqual(best('Add a migration for the users table'), [notes[0].text])
  assert.deepEqual(best('请帮我迁移数据库'), [notes[1].text])
  assert.deepEqual(best('upgrade ＴＡＩＬＷＩＮＤ'), [notes[2].text])
  assert.deepEqual(best('Prepare the releases'), [notes[3].text])
  assert.deepEqual(best('Prepare the releases', { relevanceRanking: false }), [notes[4].text])
})

test('a doubtful note is left out however relevant, and ties go to the newest', () => {
  const notes = [note('old'), note('deploy', { confidence: 0.69 }), note('edge', { confidence: 0.7 }), note('new')]
  assert.deepEqual(texts(selected(notes, 'deploy')), ['new', 'edge', 'old'])
})

test('knowledge takes the budget first, and one long entry does not crowd out short ones', () => {
  const knowledge = [note('low', { priority: 1 }), note('long '.repeat(100), { priority: 99 }), note('high')]
  assert.deepEqual(texts(selected([note('a note')], 'low', { defaultBudgetTokens: 20 }, knowledge)), ['high', 'low'])
})

test('any text stays within the cap and the budget, is well formed, and is shown once', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', 'a\n- b', '{{x}}', '中文'.repeat(30)))
  const notes = fc.array(text.map(note))
  const property = fc.property(notes, notes, text, fc.nat(200), fc.nat(4), (knowledge, kept, task, budget, cap) => {
    const groups = selected(kept, task, { defaultBudgetTokens: budget, maxInjected: cap }, knowledge)
    const shown = render(groups)
    assert.ok(groups[1].bullets.length <= cap && estimateTokens(shown) <= budget && shown.isWellFormed())
    assert.equal(shown.match(/^- /gm)?.length ?? 0, texts(groups).length)
    assert.equal(render(groups, shown), '')
  })
  fc.assert(property, { seed: 6 })
})

test('knowledge with a credential is refused without repeating it', () => {
  const [{ message }] = Config['~standard'].validate({ projectKnowledge: [{ text: `Log in with ${TOKEN}` }] }).issues
  assert.match(message, /projectKnowledge\.0\.text: holds a credential/)
  assert.ok(!message.includes(TOKEN))
})

function ledgerIn(workspace, ledgerDir = scratch(), ledgerMaxEntries = 3) {
  const ledger = new NoteLedger(workspace, parseConfig(Config, { ledgerDir, ledgerMaxEntries }))
  const files = () => readdirSync(ledgerDir, { recursive: true }).filter((name) => name.endsWith('.jsonl'))
  return { ledger, ledgerDir, files, texts: () => ledger.read().map(({ text }) => text) }
}

test('the ledger keeps the newest notes in at most two files, whichever process adds them', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(6), fc.nat(1)), { minLength: 1, maxLength: 30 }), (adds) => {
    const workspace = scratch()
    const first = ledgerIn(workspace)
    const writers = [first, ledgerIn(workspace, first.ledgerDir)]
    for (const [number, writer] of adds) writers[writer].ledger.add(note(`note ${number}`))
    const newest = [...new Set(adds.map(([number]) => `note ${number}`).reverse())].slice(0, 3).reverse()
    assert.deepEqual(first.texts(), newest)
    assert.ok(first.files().length <= 2)
  })
  fc.assert(property, { seed: 6, numRuns: 30 })
})

test('saving one note over and over neither grows the ledger nor pushes others out', () => {
  const { ledger, ledgerDir, files, texts } = ledgerIn(scratch())
  for (const text of ['kept', ...Array(100).fill('again')]) ledger.add(note(text))
  assert.deepEqual(texts(), ['kept', 'again'])
  assert.ok(files().flatMap((file) => readFileSync(join(ledgerDir, file), 'utf8').match(/^\{/gm)).length <= 12)
})

test('notes keep to their workspace, by any of its names', () => {
  const workspace = scratch()
  const alias = join(scratch(), 'alias')
  symlinkSync(workspace, alias, 'junction')
  const { ledger, ledgerDir } = ledgerIn(workspace)
  ledger.add(note('ours'))
  assert.deepEqual(ledgerIn(alias, ledgerDir).texts(), ['ours'])
  assert.deepEqual(ledgerIn(scratch(), ledgerDir).texts(), [])
})

test('a torn line, a wrong one or an added credential hides no other note', () => {
  const { ledger, ledgerDir, files, texts } = ledgerIn(scratch())
  ledger.add(note('before'))
  const version = ledger.version()
  const leaked = JSON.stringify({ v: 1, ts: 1, ...note(TOKEN) })
  appendFileSync(join(ledgerDir, files()[0]), `${leaked}\n{"v":1,"text":7}\n{"v":1,"te`)
  assert.notEqual(ledger.version(), version)
  ledger.add(note('after'))
  assert.deepEqual(texts(), ['before', 'after'])
})

test('a withdrawn note stays hidden even with no confidence floor', () => {
  const note = { text: 'Withdrawn', tags: [], priority: 50, confidence: 0 }
  assert.deepEqual(indexNotes([note], 0).entries, [])
})
