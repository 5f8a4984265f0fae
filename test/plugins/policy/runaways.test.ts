import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'
import { parseConfig } from '../../../lib/config.ts'
import { DEFAULT_LIMITS } from '../../../lib/runaways/limits.ts'
import { Config } from '../../../plugins/policy/config.ts'
import { stopRunaways } from '../../../plugins/policy/runaways/index.ts'

const root = { id: 'root', header: {}, events: [] }

function agentAt(delegationDepth) {
  const id = crypto.randomUUID()
  const header = { delegationDepth, origin: 'subagent', parentSession: root.id }
  return { id, session: delegationDepth === 0 ? root : { id, header, events: [] } }
}

function limiter(keys = {}) {
  const ctx = new Context()
  const guards = []
  ctx.provide('tools', { guard: (guard) => guards.push(guard) })
  ctx.provide('sessions', { get: (id) => (id === root.id ? root : undefined) })
  const setLimits = stopRunaways(ctx, parseConfig(Config, { lang: 'en', ...keys }), () => {})
  function call(name, depth) {
    const message = guards.map((guard) => guard({ name, arguments: {}, agent: agentAt(depth) })).find(Boolean)
    return message?.match(/\(rule (\w+)\)/)[1] ?? 'allow'
  }
  function start(depth) {
    const agent = agentAt(depth)
    ctx.emit('agent/created', { agent })
    return () => ctx.emit('agent/disposed', { agent })
  }
  let seq = 0
  const hears = (kind) =>
    ctx.emit('session/event', root, { type: 'user/message', seq: seq++, data: { source: { kind } } })
  return { call, start, hears, loosen: (limits) => setLimits({ ...DEFAULT_LIMITS, ...limits }) }
}

test('delegation stops three levels down, or where maxDelegationDepth says', () => {
  const { call } = limiter({ maxDelegationDepth: 1 })
  assert.deepEqual([call('subagent', 0), call('workflow', 1), call('read', 1)], ['allow', 'delegation_depth', 'allow'])
  assert.deepEqual([limiter().call('subagent', 2), limiter().call('subagent', 3)], ['allow', 'max_depth'])
  assert.equal(limiter({ maxDelegationDepth: 5 }).call('subagent', 4), 'allow')
})

test("workflow-policy's depth replaces the default while it is loaded, and never passes maxDelegationDepth", () => {
  const { call, loosen } = limiter()
  const unload = loosen({ maxDepth: 6 })
  assert.equal(call('subagent', 5), 'allow')
  unload()
  assert.equal(call('subagent', 5), 'max_depth')
  const capped = limiter({ maxDelegationDepth: 2 })
  capped.loosen({ maxDepth: 6 })
  assert.equal(capped.call('subagent', 2), 'delegation_depth')
})

test('a child that no known tool started cannot be deeper either', () => {
  const { start } = limiter({ maxDelegationDepth: 1 })
  start(1)
  assert.throws(() => start(2), /rule delegation_depth/)
})

test('32 children work at once, and more if the limit is loosened', () => {
  const { start, loosen } = limiter({ lang: 'zh-CN' })
  for (let count = 0; count < 32; count++) start(1)
  assert.throws(() => start(1), /规则 max_concurrent_agents.*循环/)
  loosen({ maxConcurrentAgents: 33 })
  start(1)
})

test("each prompt and each scheduled task may start 256 children, and a child's end is neither", () => {
  const { start, hears } = limiter()
  for (const kind of ['user', 'schedule', 'user']) {
    hears(kind)
    for (let count = 0; count < 256; count++) start(1)()
    hears('subagent-settled')
    assert.throws(() => start(1), /rule max_total_agents.*loop/)
  }
})
