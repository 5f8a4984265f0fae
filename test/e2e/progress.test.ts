import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { DEFAULT_LIMITS } from '../../lib/runaways/limits.ts'
import { Progress } from '../../lib/runaways/progress.ts'
import { inlinePlugin } from '../rig/home.ts'
import { bash, CODE_PRESET, call } from '../rig/model.ts'
import { warmHome } from '../rig/warm.ts'

const homeWith = (progress, options = {}) =>
  warmHome({ composition: 'supreme', config: { 'supreme-workflow-policy': { progress } }, ...options })
const read = (home, file) => readFileSync(join(home.workspace, file), 'utf8')
const failing = bash('echo try >> tries.txt; exit 1')

test('by default a failing loop is refused, however long its output, and then its turn is ended', async () => {
  const home = homeWith({})
  const { code, output, results } = await home.cold.turn(() => bash('seq 20000; echo try >> tries.txt; exit 1'))
  assert.equal(read(home, 'tries.txt'), 'try\n'.repeat(3))
  assert.match(results[3], /rule circuit\).*failed in the same way 3 times/)
  assert.equal(code, 1)
  assert.match(output, /rule circuit_turn/)
  assert.equal(home.records('runs')[0].failureClass, 'NO_PROGRESS')
})

test("dsh's reminders do not keep a repeated call going", async () => {
  const { end, requests } = await homeWith({}).turn(({ step }) => (step < 80 ? bash('echo same') : undefined))
  assert.deepEqual([end.kind, requests.length], ['error', 23])
  assert.match(end.error.message, /rule circuit_turn/)
})

test('polling and edit-then-retest are no loops, and the live fold agrees with a replay', async () => {
  const watcher = `import { appendFileSync } from 'node:fs'
    import { Progress } from '${new URL('../../lib/runaways/progress.ts', import.meta.url)}'
    const live = new Progress(${JSON.stringify(DEFAULT_LIMITS.circuit)})
    export const apply = (ctx) => ctx.on('session/event', (session, event) => {
      live.read(event)
      if (event.type === 'step/end') appendFileSync('live.txt', [live.seq, live.idleRequests, live.streaks.size] + '\\n')
    })`
  const home = homeWith({}, { rows: [inlinePlugin('watcher', watcher)] })
  const edits = [1, 2, 3, 4].flatMap((n) => [call('write', { file_path: `${n}.txt`, content: 'x' }), failing])
  const polls = Array(4).fill(bash('sleep 0.01; test -e ready'))
  const { results, events } = await home.cold.converse(['Go'], [...edits, failing, ...polls], { profile: 'headless' })
  assert.deepEqual(
    results.filter((result) => result.includes('Stopped')),
    [],
  )

  const progress = new Progress(DEFAULT_LIMITS.circuit)
  const replayed = events.flatMap((event) => {
    progress.read(event)
    return event.type === 'step/end' ? `${[progress.seq, progress.idleRequests, progress.streaks.size]}\n` : []
  })
  assert.equal(read(home, 'live.txt'), replayed.join(''))
  assert.match(replayed.join(''), /,0,1\n.*,1,2\n.*,0,0\n/s)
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
  const { results } = await home.cold.converse(['Go'], script, { preset: CODE_PRESET })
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
  const { sessionId } = await home.cold.converse(['Go'], script, { profile: 'headless' })
  const { results } = await home.cold.converse(['Go on'], script, { profile: 'headless', resume: sessionId })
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
