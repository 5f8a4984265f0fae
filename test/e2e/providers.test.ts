import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse, stringify } from 'yaml'
import { packageRoot } from '../../lib/store/locations.ts'
import { HEADLESS, realHome } from '../rig/installation.ts'
import { call } from '../rig/model.ts'
import { slow } from '../rig/programs.ts'
import { writeFiles } from '../rig/scratch.ts'
import { serve } from '../rig/server.ts'
import { chatStream, messagesStream } from '../rig/wires.ts'

const page = readFileSync(join(packageRoot, 'docs', 'providers.md'), 'utf8')
const commandsIn = (text) =>
  text.match(/(?<=^supreme ).+/gm).map((line) => line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', '')))

/** What the server reports for each request, and what that must come to. */
const SECTIONS = {
  Anthropic: {
    wire: '/messages',
    usage: { prompt: 500_000, cached: 100_000, written: 300_000, completion: 20_000 },
    costUsd: 0.3 + 0.03 + 1.125 + 0.3,
    requests: 3,
  },
  // Above 272,000 tokens, this model's prices rise.
  OpenRouter: { usage: { prompt: 300_000, cached: 100_000, completion: 40_000 }, costUsd: 1 + 0.05 + 0.9, requests: 3 },
  Ollama: { usage: { prompt: 9_000_000, completion: 10 }, costUsd: 0, requests: 3, rule: 'grant.dailyTokens' },
  'A company gateway': { usage: { prompt: 1_200_000, written: 1_000_000, completion: 0 }, costUsd: 2.9, requests: 2 },
}

test('each section of the page takes a home to a capped turn', slow, async (t) => {
  const dsh = realHome()
  const env = {
    ANTHROPIC_API_KEY: 'for-anthropic',
    OPENROUTER_API_KEY: 'for-openrouter',
    GATEWAY_API_KEY: 'for-gateway',
  }
  for (const title of Object.keys(SECTIONS)) {
    const { wire = '/chat/completions', usage, costUsd, requests, rule = 'grant.dailyUsd' } = SECTIONS[title]
    await t.test(title, async () => {
      const seen = []
      const server = await serve((body, response, { url, headers }) => {
        const todos = [{ content: `item ${seen.length}`, status: 'pending' }]
        const reply = body.tools?.length ? { ...call('todo_write', { todos }), usage } : { text: 'A title' }
        if (body.tools?.length)
          seen.push({ url, model: body.model, key: headers['x-api-key'] ?? headers.authorization })
        const stream = wire === '/messages' ? messagesStream : chatStream
        response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream(reply))
      })
      const section = page.split(/^## /m).find((text) => text.startsWith(`${title}\n`))
      const rows = parse(/```yaml\n(.*?)```/s.exec(section)[1])
      const { provider, model } = rows[1].config
      const settings = rows[0].config.providers[provider]
      settings.baseURL = server.url
      writeFiles(dsh.workspace, { [/`(\w+\.yml)`/.exec(section)[1]]: stringify(rows) })
      for (const words of commandsIn(section)) await dsh.succeed([...words, ...HEADLESS], { env, cwd: dsh.workspace })

      const { stderr } = await dsh.supreme(commandsIn(page)[0], { env })
      assert.ok(stderr.includes(`Stopped by supreme (rule ${rule})`), stderr)
      assert.equal(seen.length, requests)
      assert.ok(seen[0].url.includes(wire) && seen[0].key.endsWith(env[settings.apiKeyEnv] ?? 'none'))
      assert.equal(seen[0].model, model)
      const record = dsh.records('spend').find(({ route, purpose }) => route === `${provider}/${model}` && !purpose)
      assert.deepEqual(
        [record.costUsd.toFixed(6), record.usageIn, record.usageCacheWrite, record.estimated, record.profile],
        [costUsd.toFixed(6), usage.prompt, usage.written, undefined, 'headless'],
      )
      server.close()
    })
  }
  const first = JSON.parse(dsh.read('supreme/grants.jsonl').trim().split('\n')[0])
  assert.deepEqual([first.route, first.dailyUsd], ['anthropic/claude-sonnet-4-6', 10], 'the first grant is in dollars')
})
