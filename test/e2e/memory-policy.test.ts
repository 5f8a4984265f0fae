import assert from 'node:assert/strict'
import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { homeAt } from '../rig/home.ts'
import { bash, call } from '../rig/model.ts'
import { writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'
import { warmHome } from '../rig/warm.ts'

const TOKEN = ['ghp', 'Zx81kQm4Tn7Vb2Lc9Rd5Hs3Jw6Yf0Pg8Ae1U'].join('_')
const KNOWLEDGE = 'Templates use {{name}} and {{ not valid }}'

const homeWith = (memory, options = {}) => warmHome({ ...options, config: { 'supreme-memory-policy': memory } })
const timesIn = (text, part) => text.split(part).length - 1

test('notes outlive their session, follow the task, keep to their workspace and never disturb the prefix', async () => {
  const home = homeWith({ ledgerEnabled: true, maxInjected: 1, projectKnowledge: [{ text: KNOWLEDGE }] })
  const notes = [
    { text: '数据库迁移之前要先备份' },
    { text: 'Releases are tagged {{version}}' },
    { text: 'Releases happen on Fridays', confidence: 0.2 },
    { text: `Releases need ${TOKEN}` },
  ]
  const saved = await home.turn(notes.map((note) => call('memory_add', note)))
  assert.equal(timesIn(saved.requests.at(-1).prompt, KNOWLEDGE), 1)
  assert.match(saved.results[2], /will not be shown/)
  assert.match(saved.results[3], /credential/)

  const { requests, answers } = await home.cold.converse(['请迁移数据库', 'Prepare a release', 'Another release'])
  assert.deepEqual(answers, Array(3).fill({ kind: 'completed' }))
  const shown = ({ prompt }) => [KNOWLEDGE, ...notes.map(({ text }) => text)].map((text) => timesIn(prompt, text))
  assert.deepEqual(requests.map(shown), [
    [1, 1, 0, 0, 0],
    [1, 1, 1, 0, 0],
    [1, 1, 1, 0, 0],
  ])
  const last = requests.at(-1).body
  for (const { body } of requests) {
    assert.deepEqual([body.tools, body.messages], [last.tools, last.messages.slice(0, body.messages.length)])
  }

  const elsewhere = await homeAt(home.home).turn([], { task: 'Prepare a release' })
  assert.deepEqual(shown(elsewhere.requests[0]), [1, 0, 0, 0, 0])
})

test('knowledge is shown again after a compaction, even while the notes cannot be read', async () => {
  const home = homeWith({ ledgerEnabled: true, projectKnowledge: [{ text: KNOWLEDGE }] })
  const loop = join(home.home, 'supreme', 'notes')
  symlinkSync(loop, loop, 'junction')
  const { requests, answers, stderr } = await home.cold.converse(['First '.repeat(500), '/compact', 'Second'], [], {
    profile: 'headless',
  })
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['completed', 'success', 'completed'],
  )
  assert.ok(!requests.at(-1).prompt.includes('First'))
  assert.equal(timesIn(requests.at(-1).prompt, KNOWLEDGE), 1)
  assert.match(stderr, /going on without notes.*ledgerDir/)
})

test('a repeated search gives the real result without a second request', async () => {
  const home = warmHome()
  const search = call('web_search', { queries: ['cordis'] })
  const { searches, results } = await home.converse(['Search'], [search, bash('true'), search])
  assert.match(results[0], /example\.com/)
  assert.deepEqual([results[2], searches.length], [results[0], 1])
})

test('an included read is reused until the agent or anyone else changes the file', async () => {
  const home = homeWith({ toolMemo: { includeTools: ['read'] } }, { files: { 'a.txt': 'first' } })
  const read = call('read', { file_path: 'a.txt' })
  const script = [
    read,
    read,
    call('edit', { file_path: 'a.txt', old_string: 'first', new_string: 'second' }),
    read,
    read,
  ]
  const { results } = await home.turn(({ step }) => {
    if (step === 4) writeFiles(home.workspace, { 'a.txt': 'third' })
    return script[step]
  })
  assert.equal(results[1], results[0])
  assert.match(results[3], /second/)
  assert.match(results[4], /third/)
  assert.equal(home.audit('memo_hit').length, 1)
})

test('nothing is reused while a command that timed out runs on as a job', async () => {
  const home = homeWith({ toolMemo: { includeTools: ['grep'] } }, { source: 'wheel', files: { 'a.txt': 'first' } })
  const command = 'until [ -e go ]; do sleep 0.05; done; echo second > a.txt; touch changed; sleep 60'
  const grep = call('grep', { pattern: '.', path: '.', include: 'a.txt' })
  const script = [call('bash', { command, description: 'Run', timeoutMs: 1000 }), grep, grep]
  const { results } = await home.turn(async ({ step }) => {
    if (step === 2) writeFiles(home.workspace, { go: '' })
    if (step === 2) await until(() => existsSync(join(home.workspace, 'changed')), 'the job has written')
    return script[step]
  })
  assert.match(results[0], /moved to background job/)
  assert.match(results[2], /second/)
})
