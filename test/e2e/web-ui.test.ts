import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import { test } from 'node:test'
import { browser, openChat } from '../rig/browser.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash } from '../rig/model.ts'
import { SOURCE } from '../rig/runtime.ts'
import { until } from '../rig/until.ts'

test('in the web UI a person grants a model, approves one call and rejects another, and all is metered', {
  skip: browser.skip,
}, async (t) => {
  const rules = [{ id: 'touching', effect: 'ask', commands: ['^touch '] }]
  // It only passes each question on, so the person's answer is still recorded as theirs.
  const notifier =
    "export const apply = (ctx) => { ctx.on('approval/request', (_, next) => next(), { prepend: true }) }"
  const rows = [inlinePlugin('notifier', notifier)]
  const home = linkedHome({ grants: [], config: { 'supreme-policy': { rules } }, rows })
  const { page, press, send, model } = await openChat(t, home, [bash('touch approved'), bash('touch rejected')])

  await send('Tidy up')
  const refusal = await page.getByText('rule route_cost_denied').innerText()
  await send(/send this here:\s+(\/supreme .*?)\s+—/.exec(refusal)[1])
  await page.getByText('up to $10 a day').waitFor()

  await send('Go on')
  const card = page.getByRole('group', { name: 'Approval details' })
  // dsh fills the command in a moment after the reason.
  await card.getByText('touch approved', { exact: true }).waitFor()
  assert.match(await card.innerText(), /^Held by supreme \(rule touching\): .*\s+touch approved$/)
  await page.waitForTimeout(300)
  await press('Allow once')
  await card.filter({ hasText: 'touch rejected' }).waitFor()
  await press('Reject')
  await page.getByText('done', { exact: true }).waitFor()
  if (SOURCE !== 'npm') {
    // 0.2 folds away the steps of a finished turn.
    await page.getByRole('button', { name: /^Completed in/ }).click()
    await page.locator('button[data-process-activity=commands]').click()
  }
  await page.getByText('Stopped by supreme (rule touching)').waitFor()
  assert.deepEqual(readdirSync(home.workspace), ['approved'])
  assert.deepEqual(
    home.records('stops').map(({ outcome }) => outcome),
    ['denied', 'approved', 'refused'],
  )

  await send('/supreme log --rule none')
  await page.getByText('No stops to show.').click()
  await page.locator('pre', { hasText: 'No stops to show.' }).waitFor()

  const asked = () => model.requests.length + model.sideRequests.length
  await until(() => home.records('spend').length === asked(), 'every request is metered')
  assert.ok(home.records('spend').every(({ costUsd }) => costUsd > 0))
})
