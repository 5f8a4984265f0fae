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
  assert.deepEqual(
    spend.byProject.map(({ project, requests }) => [project, requests]),
    [[dsh.workspace, 6]],
  )
  const ofProfiles = await Promise.all(['headless', 'web'].map((name) => reportOf(dsh, '--profile', name)))
  assert.deepEqual(
    ofProfiles.map((report) => [report.spend.total.requests, report.stops.latest.length, report.activity.turns]),
    [
      [6, 1, 3],
      [0, 0, 0],
    ],
  )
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
  assert.match((await recorded.supreme(['report', '--format', 'csv'])).stderr, /Damaged lines skipped: 2/)
  for (const time of ['01/02/2030', '2030-02-30'])
    assert.match((await recorded.supreme(['report', '--since', time])).stderr, /Give a UTC date/)
})

const [SHOP, OTHER] = ['session-1dbcd760-d9a8-4875', 'session-1d000000-aaaa-4875']
const FORMULAS = ['=cmd|calc', ' +1', '-1', '@SUM(1)', '\t=1', 'a;=1', 'a,"b"\n=1']
const spent = (day, costUsd, more) => ({ ...request(1, 0), ts: Date.parse(day), costUsd, ...more })
const inShop = { project: '/work/shop', profile: 'web', sessionId: SHOP, rootSessionId: SHOP }
const failover = {
  v: 1,
  ts: Date.parse('2030-02-01'),
  event: 'route_decision',
  rule: 'FAILOVER',
  provider: 'p',
  model: 'spare',
}
const grouped = homeAt(
  scratch({
    'supreme/spend/2030-01-31.jsonl': jsonl(
      spent('2030-01-31', 1),
      spent('2030-01-31', 2, { ...inShop, route: 'deepseek-official/deepseek-v4-flash' }),
    ),
    'supreme/spend/2030-02-01.jsonl': jsonl(
      spent('2030-02-01', 4, {
        ...inShop,
        sessionId: 'child',
        route: 'deepseek-official/deepseek-flash',
        estimated: true,
      }),
      spent('2030-02-01', 8, {
        project: '/work/api',
        profile: 'gone',
        rootSessionId: OTHER,
        route: 'openrouter/anthropic/claude-sonnet-4.6',
      }),
    ),
    'supreme/spend/2030-03-01.jsonl': jsonl(...FORMULAS.map((project) => spent('2030-03-01', 1e-7, { project }))),
    'supreme/audit/2030-02-01.0000.jsonl': jsonl(...Array(2).fill({ ...failover, detail: 'from=p/main score=1' })),
    'supreme/grants.jsonl': jsonl({
      v: 1,
      ts: 0,
      action: 'grant',
      route: 'openrouter/anthropic/claude-sonnet-4.6',
      dailyUsd: 5,
    }),
  }),
)
const csvOf = async (...args) =>
  (await grouped.supreme(['report', '--format', 'csv', ...args])).stdout.trimEnd().split('\n')

test('every grouping counts every record, older ones too, and a month is a period', async () => {
  for (const [by, expected] of Object.entries({
    project: { '/work/api': 8, '/work/shop': 6, null: 1 },
    model: { 'openrouter/anthropic/claude-sonnet-4.6': 8, 'deepseek-official/deepseek-flash': 6, 'p/m': 1 },
    day: { '2030-01-31': 3, '2030-02-01': 12 },
    month: { '2030-01': 3, '2030-02': 12 },
    session: { [OTHER]: 8, [SHOP]: 6, null: 1 },
    profile: { gone: 8, web: 6, null: 1 },
  })) {
    const { groups } = await reportOf(grouped, '--by', by, '--since', '2030-01', '--until', '2030-02')
    assert.deepEqual(
      groups.map((group) => [String(group[by]), group.costUsd]),
      Object.entries(expected),
    )
  }
  const { filter } = await reportOf(grouped, '--since', 'month')
  assert.equal(filter.since, `${new Date().toISOString().slice(0, 7)}-01T00:00:00.000Z`)
  const { stdout } = await grouped.supreme(['report'])
  assert.match(stdout, /^Spent \$15\.00 +Stops 0 +Failovers 2/)
  assert.match(
    stdout,
    /p\/main +p\/spare +2.*\nshop 1dbcd760 +\$6\.00 +2 +\$4\.00.*1 request is estimated.*prices are those of 2026-/s,
  )
})

test('a session is found by the start of its id, and a filter that names nothing is an error', async () => {
  for (const [args, expected] of [
    [['--session', '1dbc'], /^Spent \$6\.00/],
    [['--session', 'session-1dbc', '--by', 'day'], /^Spent \$6\.00.*2030-02-01 +\$4\.00/s],
    [['--session', 'child'], /^Spent \$4\.00/],
    [['--profile', 'gone'], /^Spent \$8\.00.*Left out: 8 older requests/s],
    [['--session', '1d'], /^FAIL.*More than one session/],
    [['--session', '(.*'], /^FAIL.*no such session/],
    [['--profile', 'wbe'], /^FAIL.*no profile "wbe"/],
    [['--since', '2030-13'], /^FAIL.*a month, such as/s],
  ]) {
    assert.match((await grouped.supreme(['report', ...args])).output, expected)
  }
})

test('csv has a header and a row a group, and no cell is a formula', async () => {
  const [header, ...rows] = await csvOf('--by', 'project', '--since', '2030-03')
  assert.match(header, /^project,costUsd,requests,/)
  assert.deepEqual(
    rows.map((row) => row.replace(',0.0000001,1,0,0,100,0,0,1', '')),
    ["'=cmd|calc", "' +1", "'-1", "'@SUM(1)", "' =1", `"a;'=1"`, '"a,""b"" =1"'],
  )
  assert.deepEqual(await csvOf('--until', '2030-01'), [
    header.replace('project', 'day'),
    '2030-01-31,3,2,0,0,200,0,0,2',
  ])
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

  await t.test('on a phone, every cell is on the screen and no name is cut to pieces', async () => {
    await grouped.supreme(['report', '--html', file])
    await page.setViewportSize({ width: 390, height: 800 })
    await page.reload()
    await page.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    const boxes = await page.$$eval('td, dd', (cells) => cells.map((cell) => cell.getBoundingClientRect().toJSON()))
    assert.ok(boxes.length > 50 && boxes.every(({ right, height }) => right <= 390 && height < 70))
    assert.match(await page.locator('header p').textContent(), /^Made \d{4}-\d\d-\d\d \d\d:\d\d/)
    const bar = page.locator('section', { hasText: 'Left now' }).locator('.bar i')
    assert.equal(await bar.getAttribute('style'), 'width:100.0%', 'the bar shows what is left')
  })
})
