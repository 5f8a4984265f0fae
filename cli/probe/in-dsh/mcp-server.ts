import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import type { Context, Plugin } from '@deepseek-ai/cordis'
import { publicToolName } from '../../../lib/mcp/hints.ts'
import type { McpTool } from '../../../lib/mcp/list-tools.ts'
import { isRecord, parseJson } from '../../../lib/values.ts'

const SERVER = 'supreme-canary'
const METHOD_NOT_FOUND = { code: -32601, message: 'Method not found' }

/** It lists its tools, and runs none. */
const listing = (tools: McpTool[]) => async (request: IncomingMessage, response: ServerResponse) => {
  const message = parseJson(await text(request).catch(() => ''))
  if (!isRecord(message) || message.id === undefined) return response.writeHead(message ? 202 : 405).end()
  const result = {
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: SERVER, version: '1' },
    },
    'tools/list': { tools: tools.map((tool) => ({ ...tool, inputSchema: { type: 'object' } })) },
  }[String(message.method)]
  const answer = { jsonrpc: '2.0', id: message.id, ...(result ? { result } : { error: METHOD_NOT_FOUND }) }
  return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer))
}

/** Connects dsh's own MCP client to a server on loopback while `work` runs. */
export async function withMcpServer<Result>(
  ctx: Context,
  tools: McpTool[],
  work: (nameOf: (tool: string) => string) => Promise<Result>,
): Promise<Result> {
  const loader = ctx.get('loader') as unknown as { import(name: string): Promise<Plugin> }
  const client = await loader.import('@deepseek-ai/dsh-mcp-client')
  const server = process.getBuiltinModule('node:http').createServer(listing(tools))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const fiber = ctx.plugin(client, { transport: 'streamable-http', serverName: SERVER, url, failOnStartupError: true })
  try {
    await fiber
    return await work((tool) => publicToolName(SERVER, tool))
  } finally {
    await fiber.dispose()
    server.close().closeAllConnections()
  }
}
