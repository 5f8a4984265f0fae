import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as v from 'valibot'
import { AuditRecord, readAuditFailures } from '../../lib/store/audit.ts'
import { linkedHome } from '../rig/home.ts'
import { bash, call } from '../rig/model.ts'

test('the log covers a turn and its child, fits its schema, and holds no content', async () => {
  const dsh = linkedHome({
    config: { 'supreme-policy': { rules: [{ id: 'no-glob', effect: 'deny', tools: ['glob'] }] } },
  })
  const parent = [
    bash('echo PRIVATE-ARGUMENT; sleep 0.2; exit 3'),
    call('glob', { pattern: 'PRIVATE-PATTERN' }),
    call('PRIVATE-TOOL-NAME', {}),
    call('subagent', { description: 'Help', prompt: 'PRIVATE-CHILD', run_in_background: false }),
  ]
  await dsh.turn(({ prompt, step }) => (prompt.includes('PRIVATE-CHILD') ? { text: 'PRIVATE-REPLY' } : parent[step]), {
    task: 'PRIVATE-TASK',
  })

  for (const record of dsh.audit()) v.parse(AuditRecord, record)
  assert.doesNotMatch(JSON.stringify(dsh.audit()), /PRIVATE/)
  const [command, stopped] = dsh.audit('tool_call')
  assert.deepEqual([command.outcome, command.errorClass, stopped.outcome], ['failed', 'EXIT_CODE', 'stopped'])
  assert.ok(command.latencyMs >= 200)
  assert.ok(dsh.audit('decision').some(({ rule, decision }) => rule === 'no-glob' && decision === 'deny'))

  const request = dsh.audit('llm_request').find(({ step }) => step === 1)
  assert.deepEqual(
    [request.usageIn, request.usageCached, request.usageOut, request.rule],
    [100, 64, 10, 'route_granted'],
  )
  assert.ok(request.costUsd > 0)
  assert.ok(dsh.audit('llm_request').some(({ purpose }) => purpose === 'session-title'))

  const [{ sessionId, childSessionId }] = dsh.audit('subagent_started')
  assert.equal(sessionId, request.sessionId)
  assert.equal(dsh.audit('turn_end').find((end) => end.sessionId === childSessionId).rootSessionId, sessionId)
  assert.equal(dsh.audit('turn_end').at(-1).outcome, 'completed')
})

test('a log that cannot be written is counted and shown, and the agent carries on', async () => {
  const dsh = linkedHome()
  writeFileSync(join(dsh.home, 'supreme', 'audit'), 'a file where the folder belongs')
  const { code, stderr, results } = await dsh.turn([bash('echo fine')])
  assert.equal(code, 0)
  assert.match(results[0], /fine/)
  const lost = readAuditFailures(join(dsh.home, 'supreme')).reduce((sum, failure) => sum + failure.lost, 0)
  assert.match(stderr, new RegExp(`supreme: ${lost} audit records could not be written`))
  assert.match((await dsh.supreme(['report'])).stdout, new RegExp(`could not be written: ${lost}`))
})
