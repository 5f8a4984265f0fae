import assert from 'node:assert/strict'
import { test } from 'node:test'
import { SCRIPTED_ROUTE } from '../../cli/probe/in-dsh/scripted-model.ts'
import { routeName } from '../../lib/dsh/model.ts'
import { linkedHome } from '../rig/home.ts'
import { slow } from '../rig/programs.ts'

/** The task runner, and those of dsh's own rows that take most of a short session's time. */
const UNUSED_ROWS = [
  'headless-startup',
  'headless-runner',
  'session-persistence-jsonl',
  'session-checkpoint-policy',
  // With no log to write to, 0.2 keeps every session here.
  'session-projection-cache',
  'session-title-llm',
  'agent-instructions',
  'skill-filesystem',
  'goal-round-driver',
]

test('1,000 sessions leave memory flat', slow, async (t) => {
  const route = routeName(SCRIPTED_ROUTE)
  const batches = [400, 300, 300]
  const driver = { id: 'driver', name: new URL('../rig/many-sessions.ts', import.meta.url).href, config: { batches } }
  const home = linkedHome({
    composition: 'supreme',
    files: { 'notes.txt': 'A note.' },
    config: {
      'supreme-policy': { routes: { [route]: { costClass: 'FREE_CONFIRMED' } } },
      'supreme-router': {
        autoRoutes: [route],
        candidates: [{ provider: SCRIPTED_ROUTE.provider, models: [{ model: SCRIPTED_ROUTE.model }] }],
      },
    },
    rows: [...UNUSED_ROWS.map((id) => ({ id, disabled: true })), { insert: [driver] }],
  })
  const { code, stdout, output } = await home.startDsh(['--profile', 'headless'], { timeout: 600_000 }).done
  assert.equal(code, 0, output)
  assert.equal(home.records('runs').filter(({ success, toolCount }) => success && toolCount === 1).length, 1000)
  const [warm, , last] = JSON.parse(stdout)
  assert.ok(last.retained < 40, `${last.retained} of the last 300 sessions were never released`)
  const bytesEach = (last.heapUsed - warm.heapUsed) / 600
  assert.ok(bytesEach < 2048, `the heap grew by ${bytesEach} bytes a session`)
  t.diagnostic(`${Math.round(bytesEach)} bytes a session`)
})
