import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'
import { parseConfig } from '../../../lib/config.ts'
import { Config } from '../../../plugins/memory-policy/config.ts'
import { memoizeTools } from '../../../plugins/memory-policy/memo.ts'

const sessionIn = (cwd, id = cwd) => ({ id, header: { cwd } })
const APP = sessionIn('/app')

/** Each real run of a tool answers with the next number, so an equal answer is a reused one. */
function memo(toolMemo = {}) {
  const ctx = new Context()
  memoizeTools(ctx, parseConfig(Config, { toolMemo }).toolMemo)
  let runs = 0
  const counted = async () => ({ isError: false, value: ++runs })
  const run = async (name, args = {}, session = APP, body = counted) =>
    (await ctx.waterfall('tools/execute', { name, arguments: args, agent: { session } }, body)).value
  const isReused = async (name, between = async () => {}) => {
    const first = await run(name)
    await between()
    return first === (await run(name))
  }
  return { ctx, run, isReused }
}

test('by default only search and fetch are reused', async () => {
  const { isReused } = memo()
  const names = ['web_search', 'web_fetch', 'read', 'grep', 'bash', 'mcp__docs__lookup']
  const reused = []
  for (const name of names) if (await isReused(name)) reused.push(name)
  assert.deepEqual(reused, ['web_search', 'web_fetch'])
})

test('tools that act are never reused, even when everything is included', async () => {
  const { isReused } = memo({ includeTools: ['*'], excludeTools: ['web_*'] })
  for (const name of ['bash', 'write', 'subagent', 'job_output', 'verify_work', 'web_search']) {
    assert.equal(await isReused(name), false, name)
  }
  for (const name of ['grep', 'mcp__docs__lookup']) assert.equal(await isReused(name), true, name)
})

test('the order of arguments makes no difference, but their values and the session do', async () => {
  const { ctx, run } = memo()
  const first = await run('web_search', { a: 1, b: 2 })
  assert.equal(await run('web_search', { b: 2, a: 1 }), first)
  assert.notEqual(await run('web_search', { a: 1, b: 3 }), first)
  assert.notEqual(await run('web_search', { a: 1, b: 2 }, sessionIn('/app', 'other')), first)
  ctx.emit('session/disposed', APP)
  assert.notEqual(await run('web_search', { a: 1, b: 2 }), first)
})

test('whatever may have changed things drops all but searches', async () => {
  const { ctx, run, isReused } = memo({ includeTools: ['grep'] })
  const changes = [
    () => run('edit'),
    () => run('mcp__db__update'),
    () => run('bash', {}, sessionIn('/elsewhere')),
    () => run('ask_user_question'),
    async () => ctx.emit('session/event', APP, { type: 'user/message' }),
  ]
  for (const change of changes) {
    const kept = [
      await isReused('grep', change),
      await isReused('web_fetch', change),
      await isReused('web_search', change),
    ]
    assert.deepEqual(kept, [false, false, true])
  }
  assert.equal(await isReused('grep', () => run('read')), true)
})

test('nothing is reused while a command runs, in the foreground or the background', async () => {
  const { ctx, run, isReused } = memo({ includeTools: ['grep'] })
  await run('bash', {}, APP, async () => ({ value: assert.equal(await isReused('grep'), false) }))
  const neighbour = sessionIn('/app', 'neighbour')
  await run('bash', {}, neighbour, async () => ({ value: { jobId: 'bash-1' } }))
  assert.equal(await isReused('grep'), false)
  ctx.emit('session/disposed', neighbour)
  assert.equal(await isReused('grep'), true)
  ctx.emit('subagent/start', { id: 'remote', local: false })
  assert.equal(await isReused('grep'), false)
  ctx.emit('subagent/end', { id: 'remote' })
  assert.equal(await isReused('grep'), true)
})

test('errors, HTTP failures and huge results are not kept', async () => {
  const { run } = memo()
  const results = [{ isError: true }, { value: { statusCode: 503 } }, { value: 'x'.repeat(1e6) }]
  for (const [url, result] of results.entries()) {
    await run('web_fetch', { url }, APP, async () => result)
    assert.equal(await run('web_fetch', { url }), url + 1)
  }
})

test('results expire, and the least recently used goes first', async (t) => {
  t.mock.timers.enable({ apis: ['Date'] })
  const { run, isReused } = memo({ maxEntries: 2, defaultTtlMs: 1000, perToolTtl: [{ tool: '*_fetch', ttlMs: 10 }] })
  const after = (ms) => async () => t.mock.timers.tick(ms)
  assert.equal(await isReused('web_fetch', after(10)), false)
  assert.equal(await isReused('web_search', after(999)), true)
  assert.equal(await isReused('web_search', after(1)), false)
  const answers = []
  for (const query of 'abacab') answers.push(await run('web_search', { query }))
  assert.deepEqual(
    answers.map((answer) => answer - answers[0]),
    [0, 1, 0, 2, 0, 3],
  )
})
