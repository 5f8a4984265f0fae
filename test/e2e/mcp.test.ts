import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { publicToolName } from '../../lib/mcp/hints.ts'
import { linkedHome } from '../rig/home.ts'
import { call } from '../rig/model.ts'
import { runtime } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'

const SERVER = fileURLToPath(new URL('../rig/mcp-server.ts', import.meta.url))

/** A tool, its arguments, and the rule that stops the call. The server runs nothing. */
const CASES = [
  ['query', { sql: 'SELECT * FROM orders' }],
  ['query', { sql: 'DROP TABLE orders' }, 'database'],
  ['execute_sql', { query: 'select count(*) from orders' }],
  ['execute_sql', { query: 'update orders set paid = true where id = 7' }, 'destructive-tool'],
  ['start_process', { command: 'terraform destroy' }, 'cloud'],
  ['tidy.up', { olderThan: 7 }, 'destructive-tool'],
  ['remove_label', { label: 'bug' }],
  ['peek', {}],
  ['deploy', { target: { env: 'staging' } }],
  ['deploy', { target: { env: 'prod' } }, 'no-prod'],
]

for (const source of ['wheel', 'npm']) {
  test(`${source}: an MCP call is judged by its SQL, its command, its hint and the rules on its arguments`, async () => {
    const received = join(scratch({ calls: '' }), 'calls')
    const config = { transport: 'stdio', serverName: 'shop', command: runtime(source).node, args: [SERVER, received] }
    const rules = [{ id: 'no-prod', effect: 'deny', tools: ['mcp__shop__*'], arguments: { 'target.env': '^prod' } }]
    const home = linkedHome({
      source,
      composition: 'core',
      config: { 'supreme-policy': { rules } },
      rows: [{ insert: [{ id: 'shop', name: '@deepseek-ai/dsh-mcp-client', config }] }],
    })
    const { results, code, stderr } = await home.turn(
      CASES.map(([tool, args]) => call(publicToolName('shop', tool), args)),
    )
    assert.equal(code, 0, stderr)
    assert.deepEqual(
      results.map((result) => /\(rule ([\w-]+)\)/.exec(result)?.[1] ?? result),
      CASES.map(([, , rule]) => rule ?? 'it ran'),
    )
    assert.deepEqual(
      readFileSync(received, 'utf8').trim().split('\n'),
      CASES.filter(([, , rule]) => !rule).map(([tool, args]) => `${tool} ${JSON.stringify(args)}`),
    )
    assert.ok(stderr.includes('mcp__shop__query: {"sql": "DROP TABLE orders"}'), stderr)
  })
}
