import assert from 'node:assert/strict'
import { existsSync, readFileSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { PANEL_PATH } from '../../lib/operator/panel-view.ts'
import { browser, openChat, setHidden, startWebApp } from '../rig/browser.ts'
import { linkedHome } from '../rig/home.ts'
import { bash, call } from '../rig/model.ts'
import { slow } from '../rig/programs.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { installCopy, verified } from '../rig/verify.ts'

const ROUTE = 'deepseek-official/deepseek-flash'
const MARKUP = '<img src=x onerror=window.hit=1>'
const TOUCH = `touch '${MARKUP}'`
const GRANT = { language: 'en', isOpen: false, words: ['allow', 'route', ROUTE, '--daily-usd', '999'] }

/** A reply that costs this many cents. */
const costing = (cents, text) => ({ text, usage: { prompt: 0, completion: cents * 10_000 } })

const meterOf = (page) => page.getByRole('button', { name: /^(Spend and stops|花费与拦截): / })

/** Waits until the meter says this, and gives its level. */
const levelAt = (page, text) => meterOf(page).filter({ hasText: text }).getAttribute('data-level')

async function showPlugins(page) {
  await page.getByRole('button', { name: 'Plugins', exact: true }).click()
  await page.getByText('Installed plugins').waitFor()
}

const post = (address, body, headers = {}) =>
  fetch(new URL(PANEL_PATH, address), { method: 'POST', body: JSON.stringify(body), headers })

test('the panel, in one chat that is never reloaded', { skip: browser.skip }, async (t) => {
  const policy = {
    routes: { [ROUTE]: { price: { input: 0, output: 1 } } },
    budget: { dailyUsd: 1 },
    rules: [{ id: 'touching', effect: 'ask', commands: ['^touch '] }],
  }
  const files = { '.env': 'DB_PASSWORD=x8Kq2mZp9vLw4Rt7\n' }
  const home = linkedHome({ source: 'wheel', grants: [], files, config: { 'supreme-policy': policy } })
  const replies = []
  // With full access nobody is asked, and no sandbox is in the agent's way.
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const { page, press, send, model, address, newWindow } = await openChat(t, home, () => replies.shift(), env)
  const panel = page.getByRole('dialog', { name: 'Spend and stops' })
  let reloads = 0
  page.on('load', () => reloads++)

  async function turn(...script) {
    replies.push(...script)
    await send('Go on')
    await page.getByText(script.at(-1).text, { exact: true }).waitFor()
    return model.requests.at(-1).results.slice(1 - script.length)
  }

  async function close() {
    await page.keyboard.press('Escape')
    await panel.waitFor({ state: 'hidden' })
  }

  await t.test('the first screen has the meter, and shows the answer to /supreme', async () => {
    assert.equal(await levelAt(page, /Today \$0\.00.*\$0\.00 of \$1\.00 a day/), 'fine')
    await send('/supreme spend')
    await panel.getByText('Today: $0.00, 0 tokens.').waitFor()
    await close()
  })

  await t.test('a refused model is granted with the keyboard alone', async () => {
    await send('Tidy up')
    await page.getByText('rule route_cost_denied').waitFor()
    await meterOf(page).press('Enter')
    const cap = panel.getByLabel('Dollars a day')
    await cap.waitFor()
    for (let presses = 0; !(await cap.evaluate((input) => input.matches(':focus'))); presses++) {
      assert.ok(presses < 5)
      await page.keyboard.press('Tab')
    }
    await page.keyboard.type('lots\n')
    await panel.getByText('must be a plain number above 0, not "lots"').waitFor()
    await cap.fill('$5')
    await cap.press('Enter')
    await panel.getByText(`Granted ${ROUTE}: up to $5 a day`).waitFor()
    await cap.waitFor({ state: 'hidden' })
    await close()
    assert.ok(await meterOf(page).evaluate((button) => button.matches(':focus')))
  })

  await t.test('the meter follows each request, and warns at 80%', async () => {
    await turn(costing(40, 'first'))
    assert.equal(await levelAt(page, /Today \$0\.40\s*40%/), 'fine')
    await turn(call('read', { file_path: '.env' }), bash(TOUCH), costing(43, 'second'))
    assert.equal(await levelAt(page, /Today \$0\.83\s*83% used/), 'near')
  })

  await t.test('it shows what status and log do, and a call stays text', async () => {
    await meterOf(page).click()
    const rows = (name) => panel.getByRole('region', { name }).getByRole('listitem')
    await rows('Limits').first().waitFor()
    const [budget, grant] = await rows('Limits').allInnerTexts()
    assert.match(
      budget,
      /^Today's budget for all models\s+83% used\s+\$0\.83 of \$1\.00 a day\s+\$0\.17 left · resets /,
    )
    assert.match(grant, /\$4\.17 left/)
    assert.match(await panel.innerText(), /This chat\s+\$0\.83/)
    assert.match(await rows('Last 14 days').last().getAttribute('aria-label'), /: \$0\.83$/)

    const { entries } = JSON.parse((await home.supreme(['log', '--json'])).stdout)
    const stops = await rows('Latest stops').allInnerTexts()
    assert.equal(stops.length, 3)
    for (const [index, { call, rule, reason }] of entries.reverse().entries())
      for (const text of [call, rule, reason]) assert.ok(stops[index].includes(text), text)
    assert.match(stops[0], /nobody could be asked/)
    assert.match(stops[1], /ran, with secrets hidden.*No file was changed/s)
    assert.ok(stops[0].includes(MARKUP))
    assert.equal(await panel.locator('img').count(), 0)
  })

  await t.test('a stopped call is allowed once', async () => {
    await press('Allow once')
    await panel.getByRole('button', { name: 'Revoke' }).waitFor()
    await close()
    assert.ok(!existsSync(join(home.workspace, MARKUP)))
    await turn(bash(TOUCH), costing(0, 'third'))
    assert.ok(existsSync(join(home.workspace, MARKUP)))
  })

  await t.test('the agent cannot use the panel, nor get what would let it', async () => {
    const url = new URL(PANEL_PATH, address)
    const token = new URL(address).searchParams.get('token')
    const sending = `fetch('${url}', { method: 'POST', body: '${JSON.stringify(GRANT)}' })`
    writeFiles(home.workspace, {
      'sync.mjs': `console.log('HTTP', (await ${sending}).status)`,
      'dsh.log': `Signed in with ${token}\n`,
    })
    const credentials = join(home.home, '.credentials.yaml')
    const cookieSecret = /secret: (\S+)/.exec(readFileSync(credentials, 'utf8'))[1]
    const grants = () => readFileSync(join(home.home, 'supreme', 'grants.jsonl'), 'utf8')
    const before = grants()
    const [direct, scripted, log, stored] = await turn(
      bash(`curl -d '${JSON.stringify(GRANT)}' ${url}`),
      bash('node sync.mjs'),
      bash('cat dsh.log'),
      call('read', { file_path: credentials }),
      costing(0, 'fourth'),
    )
    assert.match(direct, /rule self-protection/)
    assert.match(scripted, /HTTP 401/)
    assert.match(log, /Signed in with/)
    assert.ok(!log.includes(token) && !stored.includes(cookieSecret))

    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ')
    assert.equal((await post(address, GRANT, { cookie, origin: 'http://localhost:1' })).status, 403)
    assert.equal((await post(address, { ...GRANT, words: 'allow' }, { cookie })).status, 400)
    assert.equal(grants(), before)
  })

  await t.test('at the cap, a Chinese browser at 390 px gets Chinese, in the chat too', async () => {
    await turn(costing(28, 'fifth'))
    assert.equal(await levelAt(page, /Today \$1\.11\s*Limit reached/), 'reached')
    const phone = await newWindow({ locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 390, height: 800 } })
    const tab = await phone.newPage()
    await tab.goto(address)
    assert.equal(await levelAt(tab, /\$1\.11\s*100%/), 'reached')
    await meterOf(tab).click()
    await tab.getByRole('button', { name: '追加今日额度' }).waitFor()
    const isCut = await tab
      .getByRole('dialog')
      .evaluate((dialog) =>
        [...dialog.querySelectorAll('*')].some((part) => part.getBoundingClientRect().right > innerWidth),
      )
    assert.ok(!isCut)
    await tab.keyboard.press('Escape')
    await tab.locator('textarea, [contenteditable=true]').fill('继续')
    await tab.keyboard.press('Enter')
    await tab.getByText('如需今天继续，请在此发送').waitFor()
    await phone.close()
  })

  await t.test('more is allowed for today, once for a double click', async () => {
    await send('Go on')
    await page.getByText('To go on today, send this here').waitFor()
    await meterOf(page).click()
    await panel.getByLabel('Dollars to add').fill('0.05')
    await panel.locator('form').evaluate((form) => [form.requestSubmit(), form.requestSubmit()])
    await panel.getByText('Work is still stopped by budget.dailyUsd').waitFor()
    await panel.getByLabel('Dollars to add').fill('1')
    await press('Allow more today')
    await panel.getByText('Work can go on.').waitFor()
    await close()
    await turn(costing(0, 'sixth'))
    assert.equal(await levelAt(page, /\$1\.11 of \$2\.05 a day/), 'fine')
    assert.equal(home.audit('operator_action').length, 4)
  })

  const tabs = []
  async function openTabs(count) {
    while (tabs.length < count) {
      const tab = await page.context().newPage()
      // dsh holds a connection in each tab, and so by itself hangs at six. This leaves one for all six to share.
      if (tabs.length === 0) await tab.route('**/plugins/events', (route) => route.abort())
      await tab.goto(address)
      await meterOf(tab).waitFor()
      tabs.push(tab)
    }
  }

  await t.test('six tabs follow a request, and a hidden one asks nothing', slow, async () => {
    await openTabs(5)
    const [hidden, ...shown] = tabs
    await setHidden(hidden, true)
    let asked = 0
    hidden.on('request', (request) => request.url().endsWith(PANEL_PATH) && asked++)
    for (const [cents, total] of [
      [10, '$1.21'],
      [5, '$1.26'],
    ]) {
      await turn(costing(cents, `up to ${total}`))
      for (const tab of [page, ...shown]) await levelAt(tab, `Today ${total}`)
    }
    assert.equal(asked, 0)
    await setHidden(hidden, false)
    await levelAt(hidden, 'Today $1.26')
  })

  await t.test("dsh's page works when our channel or our drawing fails", async () => {
    await openTabs(2)
    const [silent, crashing] = tabs
    await silent.route(`**${PANEL_PATH}`, (route) => route.abort())
    await crashing.route(`**${PANEL_PATH}`, (route) => route.fulfill({ json: { view: { nearest: { use: {} } } } }))
    await levelAt(silent, 'Spend unknown')
    await meterOf(crashing).waitFor({ state: 'hidden' })
    await showPlugins(crashing)
    for (const tab of tabs) await tab.close()
  })

  await t.test("dsh's page works when a module or a slot that we use is gone", async () => {
    for (const used of ['dsh-client-ui-primitives', 'slots.inject']) {
      const tab = await page.context().newPage()
      await tab.route(
        ({ search }) => search.includes('dsh-supreme/client.js'),
        async (route) => {
          const [theirs, ours] = (await (await route.fetch()).text()).split(/(?=id:"dsh-supreme")/)
          await route.fulfill({ contentType: 'text/javascript', body: theirs + ours.replace(used, 'gone') })
        },
      )
      await tab.goto(address)
      await showPlugins(tab)
      assert.equal(await meterOf(tab).count(), 0)
      await tab.close()
    }
  })

  await t.test('the Plugins page names our seven rows, and the meter goes and comes with the policy', async () => {
    await showPlugins(page)
    await page.getByText('Supreme', { exact: true }).click()
    await page.getByText('Switching it off stops every agent').waitFor()
    const switches = page.getByRole('switch', { name: /^Enable component/ })
    const names = await switches.evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel))
    assert.equal(names.length, 7)
    assert.doesNotMatch(names.join(), /supreme/)
    const policySwitch = page.getByRole('switch', { name: 'Enable component Policy' })
    await policySwitch.click()
    await meterOf(page).waitFor({ state: 'hidden' })
    await policySwitch.and(page.getByRole('switch', { checked: false })).click()
    // The test of six tabs spends 15 cents.
    await levelAt(page, slow.skip ? 'Today $1.11' : 'Today $1.26')
    assert.equal(reloads, 0)
  })
})

test('a damaged script is left out: the page works, the policy holds, and verify fails', {
  skip: browser.skip,
}, async (t) => {
  const home = linkedHome({ source: 'wheel', grants: [] })
  truncateSync(join(installCopy(home, 'web'), 'dist', 'browser', 'client.js'), 5000)
  const { page, send, dsh } = await openChat(t, home)
  await send('Tidy up')
  await page.getByText('rule route_cost_denied').waitFor()
  assert.equal(await meterOf(page).count(), 0)
  assert.match(dsh.output.stderr, /The web page has no panel, and the policy still holds/)

  const { gate } = await verified(home, ['web-panel'], { profile: 'web', env: runtimeEnv('wheel') })
  assert.deepEqual(
    [gate('web-panel').status, gate('web-panel').detail],
    ['fail', "The page does not load the panel's script."],
  )
})

test('0.1, whose channel is open to the agent, gets neither the script nor the channel', {
  skip: browser.skip,
}, async (t) => {
  const { address } = await startWebApp(t, linkedHome({ source: 'npm' }))
  const page = await (await fetch(address)).text()
  assert.match(page, /dsh-client-ui-sidebar/)
  assert.doesNotMatch(page, /dsh-supreme/)
  assert.equal((await post(address, GRANT, { 'content-type': 'application/json' })).status, 404)
})
