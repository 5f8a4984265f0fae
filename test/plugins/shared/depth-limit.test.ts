import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'
import { parseConfig } from '../../../lib/config.ts'
import { Config } from '../../../plugins/policy/config.ts'
import { depthLimit } from '../../../plugins/policy/tools/enforce.ts'
import { limitDepth } from '../../../plugins/shared/depth-limit.ts'

const agentAt = (delegationDepth) => ({
  session: { id: 'child', header: { delegationDepth, origin: 'subagent', parentSession: 'parent' } },
})

function limiter(keys) {
  const ctx = new Context()
  const records = []
  let guard
  ctx.provide('tools', {
    guard(added) {
      guard = added
    },
  })
  limitDepth(ctx, (record) => records.push(record), depthLimit(parseConfig(Config, keys), 'en'))
  function call(name, depth) {
    const isDenied = guard({ name, arguments: {}, agent: agentAt(depth) }) !== undefined
    const record = records.pop()
    assert.equal(isDenied, Boolean(record && !record.monitored))
    return record ? `${isDenied ? 'deny' : 'monitor'} ${record.rule}` : 'allow'
  }
  return { call, start: (depth) => ctx.emit('agent/created', { agent: agentAt(depth) }) }
}

test('delegation stops at a stated depth and is only recorded past the default', () => {
  const { call } = limiter({ maxDelegationDepth: 1 })
  assert.equal(call('subagent', 0), 'allow')
  assert.equal(call('workflow', 1), 'deny delegation_depth')
  assert.equal(call('read', 1), 'allow')
  assert.equal(limiter({}).call('subagent', 3), 'monitor delegation_depth')
})

test('a child that no known tool started cannot be deeper either', () => {
  const { start } = limiter({ maxDelegationDepth: 1 })
  assert.doesNotThrow(() => start(1))
  assert.throws(() => start(2), /rule delegation_depth/)
  assert.doesNotThrow(() => limiter({}).start(9))
})
