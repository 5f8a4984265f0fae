import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { homeAt, linkedHome, STOCK_ROUTE } from '../rig/home.ts'
import { bash, call, family, workflow } from '../rig/model.ts'
import { needs } from '../rig/programs.ts'
import { scratch } from '../rig/scratch.ts'

const reportOf = async (dsh, ...args) => JSON.parse((await dsh.supreme(['report', '--json', ...args])).stdout)

test('the report tells what real turns spent, what was stopped and what failed', async () => {
  const routes = { [STOCK_ROUTE]: { price: { input: 1000, output: 1000 } } }
  const dsh = linkedHome({
    config: {
      'supreme-policy': {
        routes,
        budget: { dailyTokens: 9000 },
        rules: [{ id: 'no-glob', effect: 'deny', tools: ['glob'] }],
      },
    },
    rows: [{ id: 'session-title-llm', disabled: true }],
  })
  const parent = [bash('exit 1'), call('glob', { pattern: '*' }), workflow()]
  await dsh.turn(family(parent))
  await dsh.turn()

  const { spend, budgets, stops, failures, activity } = await reportOf(dsh)
  const cents = (usd) => Math.round(usd * 100)
  assert.deepEqual([spend.total.requests, cents(spend.total.costUsd), spend.total.cacheHitRate], [6, 66, 0.64])
  assert.deepEqual(
    spend.bySession.map(({ costUsd, childrenCostUsd }) => [costUsd, childrenCostUsd].map(cents)),
    [
      [55, 11],
      [11, 0],
    ],
  )
  assert.deepEqual(
    budgets.map(({ rule, left }) => [rule, cents(left)]),
    [
      ['grant.dailyUsd', 934],
      ['budget.dailyTokens', 834_000],
    ],
  )
  assert.deepEqual(
    stops.latest.map(({ rule, subject }) => [rule, subject]),
    [['no-glob', 'glob']],
  )
  assert.deepEqual(failures, [{ subject: 'bash', errorClass: 'EXIT_CODE', count: 1 }])
  assert.deepEqual([activity.turns, activity.delegations], [3, 1])

  assert.equal((await reportOf(dsh, '--session', spend.bySession[0].sessionId)).spend.total.requests, 5)
  assert.equal((await reportOf(dsh, '--since', '1h')).spend.total.requests, 6)
  assert.equal((await reportOf(dsh, '--until', '1h')).spend.total.requests, 0)
  assert.match((await dsh.supreme(['report'])).stdout, /Spent \$0\.66.*Stops by rule.*no-glob +1/s)
})

const HOSTILE = '<img src=x onerror=alert(1)>\x1b[2J'
const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('')
const request = (day, usageCached) => ({
  v: 1,
  ts: Date.UTC(2030, 0, day, 12),
  route: 'p/m',
  usageIn: 100,
  usageCached,
  usageOut: 1,
  costUsd: day,
})
const recorded = homeAt(
  scratch({
    'supreme/spend/2030-01-01.jsonl': `{"v":1,"ts":18\n${jsonl({ ts: 'x' }, ...Array(20).fill(request(1, 95)))}`,
    'supreme/spend/2030-01-02.jsonl': jsonl(...Array(20).fill(request(2, 1))),
    'supreme/audit/2030-01-02.0000.jsonl': jsonl({
      v: 1,
      ts: Date.UTC(2030, 0, 2),
      event: 'decision',
      decision: 'deny',
      rule: HOSTILE,
      tool: 'bash',
    }),
  }),
)

test('damaged lines are counted, dates include their whole day, and records stay text', async () => {
  const { spend, damagedLines } = await reportOf(recorded, '--since', '2030-01-01', '--until', '2030-01-01')
  assert.deepEqual([spend.total.costUsd, damagedLines], [20, 2])
  const { stdout } = await recorded.supreme(['report'])
  assert.match(stdout, /Cache hits fell from 95\.0% to 1\.0%/)
  assert.ok(!stdout.includes('\x1b'))
  for (const time of ['01/02/2030', '2030-02-30'])
    assert.match((await recorded.supreme(['report', '--since', time])).stderr, /Give a UTC date/)
})

const browser = needs('chromium')

test('the page draws its charts in light and dark, and loads nothing', { skip: browser.skip }, async (t) => {
  const file = join(scratch(), 'report.html')
  await recorded.supreme(['report', '--html', file])
  const running = await chromium.launch({ executablePath: browser.path })
  t.after(() => running.close())
  const page = await running.newPage()
  const requested = []
  page.on('request', (each) => requested.push(each.url()))
  await page.goto(pathToFileURL(file).href)

  assert.deepEqual(requested, [pathToFileURL(file).href])
  assert.equal(await page.locator('img').count(), 0)
  assert.equal(await page.getByText('<img src=x').count(), 2)
  const height = async (title) => (await page.getByTitle(title).boundingBox()).height
  assert.equal(Math.round((await height('2030-01-02: $40.00')) / (await height('2030-01-01: $20.00'))), 2)
  const backgrounds = []
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme })
    backgrounds.push(await page.evaluate('getComputedStyle(document.body).backgroundColor'))
  }
  assert.notEqual(...backgrounds)
})
