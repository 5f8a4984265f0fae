import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseConfig } from '../../lib/config.ts'
import { Config } from '../../plugins/workflow-policy/config.ts'
import { replay } from '../../plugins/workflow-policy/progress/fold.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, CODE_PRESET, call } from '../rig/model.ts'

const homeWith = (progress, options = {}) =>
  linkedHome({ composition: 'supreme', config: { 'supreme-workflow-policy': { progress } }, ...options })
const read = (home, file) => readFileSync(join(home.workspace, file), 'utf8')
const failing = bash('echo try >> tries.txt; exit 1')

test('by default a failing loop is refused, however long its output, and then its turn is ended', async () => {
  const home = homeWith({})
  const { code, output, results } = await home.turn(() => bash('seq 20000; echo try >> tries.txt; exit 1'))
  assert.equal(read(home, 'tries.txt'), 'try\n'.repeat(3))
  assert.match(results[3], /rule circuit\).*failed in the same way 3 times/)
  assert.equal(code, 1)
  assert.match(output, /rule circuit_turn/)
  assert.equal(home.records('runs')[0].failureClass, 'NO_PROGRESS')
})

test("dsh's reminders do not keep a repeated call going", async () => {
  const { code, output, requests } = await homeWith({}).turn(({ step }) => (step < 80 ? bash('echo same') : undefined))
  assert.deepEqual([code, requests.length], [1, 23])
  assert.match(output, /rule circuit_turn/)
})

test('polling and edit-then-retest are no loops, and the live fold agrees with a replay', async () => {
  const watcher = `import { appendFileSync } from 'node:fs'
    import { advance, replay } from '${new URL('../../plugins/workflow-policy/progress/fold.ts', import.meta.url)}'
    export const inject = ['supremeWorkflowPolicy']
    const live = replay([])
    export const apply = (ctx) => ctx.on('session/event', (session, event) => {
      const { seq, execution, effect } = advance(live, event, ctx.supremeWorkflowPolicy.config.progress)
      if (event.type === 'step/end') appendFileSync('live.txt', [seq, execution, effect].join() + '\\n')
    })`
  const home = homeWith({}, { rows: [inlinePlugin('watcher', watcher)] })
  const edits = [1, 2, 3, 4].flatMap((n) => [call('write', { file_path: `${n}.txt`, content: 'x' }), failing])
  const polls = Array(4).fill(bash('sleep 0.01; test -e ready'))
  const { results, events } = await home.converse(['Go'], [...edits, failing, ...polls])
  assert.deepEqual(
    results.filter((result) => result.includes('Stopped')),
    [],
  )

  const { progress } = parseConfig(Config, {})
  const replayed = events
    .filter(({ type }) => type === 'step/end')
    .map(({ seq }) => replay(events.slice(0, seq + 1), progress))
    .map(({ seq, execution, effect }) => `${seq},${execution},${effect}\n`)
  assert.equal(read(home, 'live.txt'), replayed.join(''))
  assert.match(replayed.join(''), /success,progressed.*failed,unknown.*failed,stalled/s)
})

test('calls inside a run_code program are folded too, and one that sleeps between them is polling', async () => {
  const home = homeWith({ reconcile: [{ id: 'charge', match: { pattern: 'charge' } }] })
  const shell = (command) => `await tools.bash(${JSON.stringify(bash(command).calls[0].arguments)})`
  const programs = [
    `for (let i = 0; i < 5; i++) { ${shell('exit 1')}; await new Promise((go) => setTimeout(go, 1)) }; return 'polled'`,
    `for (let i = 0; i < 5; i++) ${shell('exit 1')}`,
    `${shell('echo charge; exit 1')}; return 'first'`,
    `${shell('echo charge; exit 1')}; return 'second'`,
  ]
  const script = programs.map((code) => call('run_code', { code, description: 'Run' }))
  const { results } = await home.converse(['Go'], script, { preset: CODE_PRESET })
  assert.deepEqual(
    results.map((result) => /\(rule (\S+)\)/.exec(result)?.[1] ?? result),
    ['polled', 'circuit', 'first', 'reconcile:charge'],
  )
})

test('a blind retry is refused until a check, even after a restart', async () => {
  const home = homeWith({
    reconcile: [{ id: 'charge', match: { tool: 'bash', pattern: '>> tries' }, advice: 'Read tries.txt.' }],
  })
  const script = [failing, { text: 'done' }, failing, call('read', { file_path: 'tries.txt' }), failing]
  const { sessionId } = await home.converse(['Go'], script, { profile: 'headless' })
  const { results } = await home.converse(['Go on'], script, { profile: 'headless', resume: sessionId })
  assert.match(results[1], /rule reconcile:charge.*Read tries\.txt\./)
  assert.equal(read(home, 'tries.txt'), 'try\n'.repeat(2))
})

test('an unproven success brings one request for a check', async () => {
  const rule = {
    id: 'deploy',
    match: { tool: 'ba*', pattern: 'deploy' },
    verify: 'Fetch {{status}}.',
    repair: 'Roll back.',
    proof: 'healthy',
  }
  const { requests } = await homeWith({ investigate: [rule] }).turn([
    bash('echo deploy healthy'),
    bash('echo deploy'),
    bash('true'),
  ])
  const asked = requests.map(({ prompt }) => prompt.split('Fetch {{status}}.\nIf it is missing: Roll back.').length - 1)
  assert.deepEqual(asked, [0, 0, 1, 1])
})
