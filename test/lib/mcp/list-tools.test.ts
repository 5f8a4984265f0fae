import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Context } from '@deepseek-ai/cordis'
import { mcpHints } from '../../../lib/mcp/hints.ts'
import { listTools } from '../../../lib/mcp/list-tools.ts'
import { sendJson, serve } from '../../rig/server.ts'
import { until } from '../../rig/until.ts'

const TOOLS = [{ name: 'tidy', annotations: { destructiveHint: true } }]

const overHttp = (url) => ({ serverName: 'a', transport: 'streamable-http', url, headers: { authorization: 'x' } })
const overStdio = (command, ...args) => ({ serverName: 'a', transport: 'stdio', command, args, env: {}, cwd: '' })

test('an HTTP server is asked within a session of its own, which is then ended', async (t) => {
  const seen = []
  const server = await serve((body, response, { method, headers }) => {
    seen.push([body?.method ?? method, headers.authorization, headers['mcp-session-id']])
    if (body?.id === undefined) return response.writeHead(202).end()
    const result = body.method === 'initialize' ? { protocolVersion: '2025-03-26' } : { tools: TOOLS }
    const events = [
      { method: 'ping', id: body.id },
      { id: body.id, result },
    ]
    response.writeHead(200, { 'mcp-session-id': 's' })
    return response.end(events.map((event) => `event: message\r\ndata: ${JSON.stringify(event)}\r\n\r\n`).join(''))
  })
  t.after(server.close)
  assert.deepEqual(await listTools(overHttp(server.url), 60_000), TOOLS)
  await until(() => seen.length === 4, 'the session is ended')
  assert.deepEqual(seen, [
    ['initialize', 'x', undefined],
    ['notifications/initialized', 'x', 's'],
    ['tools/list', 'x', 's'],
    ['DELETE', 'x', 's'],
  ])
})

test('a server that has no handshake is asked without one', async (t) => {
  const server = await serve(({ id, params }, response) =>
    sendJson(response, params._meta ? { id, result: { tools: TOOLS } } : { id, error: { code: -32601 } }),
  )
  t.after(server.close)
  assert.deepEqual(await listTools(overHttp(server.url), 60_000), TOOLS)
})

test('a server that is missing, exits or stays silent is given up on', async () => {
  await assert.rejects(listTools(overStdio('no-such-mcp-server'), 60_000), /ENOENT|exited/)
  await assert.rejects(listTools(overStdio(process.execPath, '-e', 'console.log("hello")'), 60_000), /exited|EPIPE/)
  await assert.rejects(listTools(overStdio(process.execPath, '-e', 'process.stdin.resume()'), 100), /abort/)
})

test('the tools of a server that cannot be asked go by their names, and that is said once', async (t) => {
  const ctx = new Context()
  await ctx.plugin({ name: 'mcp-client', apply() {} }, overStdio('no-such-mcp-server'))
  const write = t.mock.method(process.stderr, 'write', () => true)
  const hints = mcpHints(ctx, 'en')
  const calls = ['mcp__a__deleteBranch', 'mcp__a__list_dropdowns', 'mcp__unknown__delete'].map((name) => ({ name }))
  for (const call of calls) await hints.learn(call)
  assert.deepEqual(calls.map(hints.isDestructive), [true, false, false])
  assert.equal(write.mock.callCount(), 1)
  assert.match(write.mock.calls[0].arguments[0], /"a" could not be asked/)
})
