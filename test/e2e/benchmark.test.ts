import assert from 'node:assert/strict'
import { test } from 'node:test'
import * as v from 'valibot'
import { RunRecord } from '../../lib/store/runs.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { linkedHome } from '../rig/home.ts'
import { bash, call, STOCK_MODEL, slowFamily, subagent, WAKE_UPS } from '../rig/model.ts'
import { writeFiles } from '../rig/scratch.ts'

const COMMIT = 'c0ffee'.padEnd(40, '0')
const write = (content) => call('write', { file_path: 'out.txt', content })

test('a headless turn is recorded unasked, with its child as a run of its own', async () => {
  const home = linkedHome({
    composition: 'supreme',
    files: { '.git/HEAD': 'ref: refs/heads/main\n', '.git/refs/heads/main': `${COMMIT}\n` },
  })
  const { code, output } = await home.turn(slowFamily([bash('true'), subagent()]))
  assert.equal(code, 0, output)
  const runs = home.records('runs').map((record) => v.parse(RunRecord, record))
  const child = runs.find(({ rootSessionId }) => rootSessionId)
  const [root, ...later] = runs.filter((run) => run !== child)
  assert.deepEqual(
    [root, ...later].map(({ continuation }) => continuation),
    [undefined, ...Array(WAKE_UPS).fill(true)],
  )
  assert.deepEqual(
    [root.provider, root.model, root.profile, root.commitHash, root.supremeVersion, root.taskCategory],
    ['deepseek-official', STOCK_MODEL, 'headless', COMMIT, VERSION, 'general'],
  )
  assert.deepEqual(home.audit('route_decision'), [], 'a router with no candidates leaves the route alone')
  assert.match(root.dshVersion, /^\d+\.\d+/)
  assert.deepEqual([root.toolCount, root.subagentCount, root.usageCached], [2, 1, 3 * 64])
  assert.ok(root.costUsd > child.costUsd && child.costUsd > 0)
  assert.ok(root.latencyMs >= root.callLatencyMs)
  assert.deepEqual([root.success, root.qualityScore, root.evidenceBacked], [true, 1, false])
  assert.deepEqual([child.rootSessionId, child.taskCategory, child.usageIn], [root.sessionId, 'delegated', 100])
})

test('web turns record their class, their failure and what the verifier found', async () => {
  const home = linkedHome({
    composition: 'supreme',
    config: {
      'supreme-benchmark': { taskClasses: [{ name: 'bugfix', pattern: '^fix\\b' }] },
      'supreme-verifier': { validators: [{ id: 'says-ok', type: 'regex', path: 'out.txt', pattern: 'ok' }] },
    },
  })
  const verify = call('verify_work', {})
  const done = { text: 'done' }
  const turns = [
    [verify, done],
    [write('ok'), verify, done],
    [verify, write('changed'), done],
    [verify, write('ok'), done],
    [{ status: 401 }],
  ]
  await home.converse(['Fix it', 'Again', 'Spoil it', 'Repair it', 'Last'], turns.flat())
  assert.deepEqual(
    home
      .records('runs')
      .map((run) => [
        run.taskCategory,
        run.qualityScore,
        run.evidenceBacked,
        run.failureClass,
        run.verification?.status,
      ]),
    [
      ['bugfix', 0, false, 'VERIFICATION', 'FAIL'],
      ['general', 1, true, undefined, 'PASS'],
      ['general', 1, false, undefined, undefined],
      ['general', 1, false, undefined, undefined],
      ['general', undefined, false, 'AUTH', undefined],
    ],
  )
})

test('a store that cannot be written stops no turn, and is reported', async () => {
  const home = linkedHome({ composition: 'supreme' })
  writeFiles(home.home, { 'supreme/runs': 'a file in the way' })
  const { code, output } = await home.turn()
  assert.equal(code, 0, output)
  assert.equal(home.audit('run_store_error').length, 1)
})
