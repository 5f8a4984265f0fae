// An MCP server over stdio that does nothing but note its calls in the file that it is given.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const tool = (name, annotations?) => ({ name, description: name, inputSchema: { type: 'object' }, annotations })

/** Two pages, as a server with many tools gives them. */
const PAGES = [
  [tool('query'), tool('execute_sql', { destructiveHint: true }), tool('start_process'), tool('deploy')],
  [
    tool('tidy.up', { destructiveHint: true }),
    tool('remove_label', { destructiveHint: false }),
    tool('peek', { destructiveHint: true, readOnlyHint: true }),
  ],
]

const note = (line) => appendFileSync(process.argv[2], `${line}\n`)

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'shop', version: '1' },
  }),
  'tools/list': ({ cursor } = {}) => (cursor ? { tools: PAGES[1] } : { tools: PAGES[0], nextCursor: 'more' }),
  'tools/call'({ name, arguments: args }) {
    note(`${name} ${JSON.stringify(args)}`)
    return { content: [{ type: 'text', text: 'it ran' }] }
  },
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const answer = METHODS[method] ? { result: METHODS[method](params) } : { error: { code: -32601, message: method } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
