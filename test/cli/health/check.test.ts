import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bisect } from '../../../cli/doctor/boot/causes.ts'
import { judgeMode } from '../../../cli/doctor/home/settings.ts'
import { homeSubject, runChecks } from '../../../cli/health/check.ts'
import { pass } from '../../../cli/terminal/findings.ts'

test('a check that crashes or hangs is a finding, and the others still report', async () => {
  const table = [
    { id: 'hangs', run: () => new Promise<never>(() => {}) },
    { id: 'crashes', run: () => JSON.parse('{') },
    { id: 'works', run: () => pass('fine') },
  ]
  const [hangs, crashes, works] = await runChecks(table, homeSubject('home'), 20)
  assert.deepEqual([hangs.status, crashes.status, works.status], ['fail', 'fail', 'pass'])
  assert.match(hangs.detail, /did not finish/)
  assert.match(crashes.detail, /check itself failed/)
})

test('bisection finds any one of 20 suspects in seven boots, and rules them all out in one', async () => {
  const suspects: any[] = Array.from({ length: 20 }, (_, id) => ({ undo: { id } }))
  for (const cause of [...suspects, undefined]) {
    let boots = 0
    const found = await bisect(suspects, async (undone) => ++boots > 0 && !undone.includes(cause?.undo))
    assert.equal(found, cause)
    assert.ok(boots <= (cause ? 7 : 1))
  }
})

test('bisection finds no cause of a symptom that does not come back', async () => {
  assert.equal(await bisect([{ undo: {} }] as any, async () => false), undefined)
})

test('the mode of the credentials file is skipped on Windows, with the reason', () => {
  assert.deepEqual(judgeMode('C:\\absent', 'win32'), {
    status: 'skip',
    detail: 'Windows has no file modes, and dsh checks none there.',
  })
})
