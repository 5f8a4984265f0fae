import assert from 'node:assert/strict'
import { appendFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { utcDay } from '../../lib/values.ts'
import { linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { writeFiles } from '../rig/scratch.ts'

const LEDGER = `supreme/spend/${utcDay(Date.now())}.jsonl`
const spent = (route, costUsd) =>
  `${JSON.stringify({ v: 1, ts: Date.now(), route, usageIn: 900, usageCached: 0, usageOut: 100, costUsd })}\n`

/** Runs each `allow` line in turn. What it prints must match, and only a refusal exits 2. */
async function play(dsh, cases) {
  for (const [line, code, expected] of cases) {
    const result = await dsh.supreme(['allow', ...line.split(' ')])
    assert.match(result.output.replace(/\n +/g, ' '), expected, line)
    assert.equal(result.code, code, line)
  }
}

test('allow route takes only a route that exists, with a cap that can hold', async () => {
  const providers = {
    local: { api: 'openai-completions', baseURL: 'http://127.0.0.1:9/v1', models: [{ id: 'qwen3:8b' }] },
    anthropic: { baseURL: 'http://localhost:9' },
  }
  const routes = { 'acme/priced': { price: { input: 1, output: 2 } }, 'plugin/*': { costClass: 'FREE_LIMITED' } }
  const dsh = linkedHome({
    config: { 'supreme-policy': { routes } },
    rows: [{ id: 'llm-pi-ai', config: { providers } }],
  })
  const asked = { v: 1, ts: Date.now(), project: '/', tool: 'model', call: 'novel/model', rule: 'route_cost_denied' }
  writeFiles(dsh.home, {
    'settings.yaml': 'llm-pi-ai: {providers: {saved: {baseURL: "https://llm.example.com", models: [{id: big}]}}}',
    [`supreme/stops/${utcDay(asked.ts)}.jsonl`]: JSON.stringify({ ...asked, reason: '', outcome: 'denied' }),
  })
  await play(dsh, [
    ['route antropic/claude-sonnet-4-6 --daily-usd 5', 2, /Did you mean "anthropic\/claude-sonnet-4-6"/],
    ['route anthropic/claude-sonet-4-6 --daily-usd 5', 2, /Did you mean "anthropic\/claude-sonnet-4-6"/],
    ['route DeepSeek/DeepSeek-V4-Pro --daily-usd 5', 2, /Did you mean "deepseek-official\/deepseek-v4-pro"/],
    ['route deepseek/deepseek-v4-pro --daily-usd 5', 2, /Did you mean "deepseek-official\/deepseek-v4-pro"/],
    ['route openrouter/gpt-5.4 --daily-usd 5', 2, /Did you mean "openrouter\/openai\/gpt-5.4"/],
    ['route local/llama-three --daily-tokens 5', 2, /models of local are: qwen3:8b/],
    ['route zzzzzzzz/nothing --daily-tokens 5', 2, /There is no route/],
    ['route acme --daily-usd 5', 2, /PROVIDER\/MODEL/],
    ['route acme/priced', 2, /needs a daily cap/],
    ['route acme/priced --daily-usd 1,5', 2, /plain number/],
    ['route acme/priced --usd 1', 2, /takes no --usd/],
    ['route saved/big --daily-usd 5', 2, /no known price.*--daily-tokens/],
    ['route saved/big --free', 2, /not on loopback/],
    ['route anthropic/claude-sonnet-4-6 --free', 2, /known to cost money/],
    ['revoke deepseek-official/deepseek-flsh', 2, /Did you mean/],
    ['once ALLOW-000000000000', 2, /never issued/],
    ['route acme/priced --daily-usd 2.5', 0, /\$1\.00 in and \$2\.00 out a million tokens, by your config/],
    ['route saved/big --daily-tokens 5', 0, /applies from the next request/],
    ['route novel/model --daily-tokens 5', 0, /Granted/],
    ['route plugin/any --daily-usd 5', 0, /marked free/],
    ['route local/qwen3:8b --free', 0, /as a free model\. It applies from the next request/],
    ['route anthropic/claude-haiku-4-5-20251001 --daily-usd 1', 0, /by the catalogue of \d{4}-\d\d-\d\d/],
    ['route anthropic/claude-haiku-4-5 --daily-usd 2', 0, /applies from the next request/],
    ['route openai/gpt-5.4 --daily-usd 2', 0, /once dsh has the provider openai/],
    ['list', 0, /plugin\/any: free\.\nlocal\/qwen3:8b: free\./],
  ])
  const { grants } = JSON.parse((await dsh.supreme(['allow', 'list', '--json'])).stdout)
  assert.deepEqual(
    grants.flatMap(({ route, dailyUsd }) => (dailyUsd ? `${route} ${dailyUsd}` : [])),
    [`${STOCK_ROUTE} 10`, 'acme/priced 2.5', 'anthropic/claude-haiku-4-5 2', 'openai/gpt-5.4 2'],
  )
})

test('allow says when work is still stopped, and allow today lifts only what stops it', async () => {
  const policy = { budget: { dailyUsd: 3, dailyTokens: 2000, monthlyUsd: 50 }, grants: { 'openai/*': { dailyUsd: 2 } } }
  const dsh = linkedHome({ config: { 'supreme-policy': policy } })
  await play(dsh, [['today --usd 1', 2, /No limit is stopping work/]])
  writeFiles(dsh.home, { [LEDGER]: spent(STOCK_ROUTE, 1.11) })
  await play(dsh, [
    [
      `route ${STOCK_ROUTE} --daily-usd 1.05`,
      0,
      /still be refused.*\$1\.11 of \$1\.05 used.*allow today --usd 0\.2[78]/,
    ],
    [`route ${STOCK_ROUTE} --daily-usd 5`, 0, /applies from the next request/],
  ])
  appendFileSync(join(dsh.home, LEDGER), spent('openai/gpt-5.4', 1) + spent('openai/gpt-5.5', 1))
  await play(dsh, [
    [`route ${STOCK_ROUTE} --daily-usd 50`, 0, /still be refused\. Today's budget for all models \(budget\.dailyUsd\)/],
    ['route openai/gpt-5.4 --daily-usd 50', 2, /granted in config, by supreme-policy\.grants\.openai\/\*/],
    ['revoke openai/gpt-5.4', 2, /granted in config/],
    ['today', 2, /Say how much/],
    ['today --usd -1', 2, /plain number/],
    ['today --usd 2', 0, /openai\/\*.*\$2\.00 of \$4\.00.*\$3\.11 of \$5\.00.*still stopped by budget\.dailyTokens/s],
    ['today --usd 2', 2, /another unit.*--tokens 1400$/m],
    ['today --tokens 1400', 0, /3,000 of 3,400 tokens used\.\nWork can go on/],
    [
      'list',
      0,
      /openai\/\* \(in config\): \$2\.00 of \$4\.00.*\$1\.11 of \$50\.00.*monthlyUsd\): \$3\.11 of \$50\.00/s,
    ],
  ])
})

test('a torn revoke leaves the grant suspended, and a ledger that cannot be read is named', async () => {
  const dsh = linkedHome()
  appendFileSync(join(dsh.home, 'supreme', 'grants.jsonl'), '{"v":1,"ts":5,"action":"rev')
  await play(dsh, [
    ['list', 0, /No route is granted\.\nThe grant of \S+ is suspended: line 2 of \S+grants\.jsonl is damaged/],
    [`route ${STOCK_ROUTE} --daily-usd 2`, 0, /applies from the next request/],
    ['list', 0, /^\S+: \$0\.00 of \$2\.00 used today\.\n$/],
  ])
  mkdirSync(join(dsh.home, LEDGER, 'in the way'), { recursive: true })
  await play(dsh, [['list', 2, /cannot be read \(\S+\d\.jsonl: EISDIR\), so paid models are refused\. Fix: /]])
})
