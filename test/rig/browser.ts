import { chromium, type Page } from 'playwright-core'
import type { homeAt } from './home.ts'
import { type Script, scriptedModel } from './model.ts'
import { needs } from './programs.ts'
import { until } from './until.ts'

export const browser = needs('chromium')

type Home = ReturnType<typeof homeAt>

/** A test, or whatever else ends what it started. */
type Owner = { after(end: () => Promise<void>): unknown }

/** The home's web app and a Chromium, until `t` ends. `address` has dsh's token. */
export async function startWebApp(t: Owner, home: Home, script: Script = [], env = {}) {
  const model = await scriptedModel(script)
  const dsh = home.startDsh(['--profile', 'web', '--no-open', '--port', '0'], {
    env: { ...model.env, ...env },
    timeout: 900_000,
  })
  const running = await chromium.launch({ executablePath: browser.path })
  t.after(async () => {
    await running.close()
    dsh.child.kill()
    await dsh.done
    model.close()
  })
  const printed = () => /http:\/\/\S+/.exec(dsh.output.stdout)?.[0]
  await until(printed, 'dsh prints its address')
  const address = String(printed())

  /** Tabs of one window share their cookie and their six connections. */
  async function newWindow(options = {}) {
    const context = await running.newContext({ locale: 'en-US', ...options })
    context.setDefaultTimeout(60_000)
    return context
  }
  return { model, dsh, address, newWindow }
}

/** A new chat in the home's workspace. */
export async function openChat(t: Owner, home: Home, script: Script = [], env = {}) {
  const app = await startWebApp(t, home, script, env)
  const page = await (await app.newWindow()).newPage()
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click()
  await page.goto(app.address)
  for (const button of ['Continue', 'Choose workspace', 'Edit path']) await press(button)
  const path = page.getByRole('dialog').getByRole('textbox')
  await path.fill(home.workspace)
  await path.press('Enter')
  await path.waitFor({ state: 'hidden' })
  await press('Open')
  await page.getByRole('dialog').waitFor({ state: 'hidden' })
  async function send(text: string) {
    await page.locator('textarea, [contenteditable=true]').fill(text)
    await press('Send message')
  }
  return { ...app, page, press, send }
}

/** A headless Chromium never hides a tab, so this tells the page what a real one would. */
export const setHidden = (page: Page, isHidden: boolean) =>
  page.evaluate(`
    Object.defineProperty(document, 'hidden', { value: ${isHidden}, configurable: true })
    document.dispatchEvent(new Event('visibilitychange'))`)
