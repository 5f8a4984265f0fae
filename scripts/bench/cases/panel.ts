import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { PANEL_PATH } from '../../../lib/operator/panel-view.ts'
import { panelFolder } from '../../../lib/store/locations.ts'
import { browser, setHidden, startWebApp } from '../../../test/rig/browser.ts'
import { linkedHome } from '../../../test/rig/home.ts'
import type { Measure } from '../harness.ts'

const WATCHED_MS = 6000

export const measure: Measure = async function* () {
  const size = gzipSync(readFileSync(join(panelFolder, 'client.js'))).length / 1000
  yield { name: "The panel's script, gzipped", value: size, unit: 'kB', atMost: 30 }
  if (browser.skip) return

  let stop = async () => {}
  const ending = { after: (work: typeof stop) => (stop = work) }
  try {
    const { address, newWindow } = await startWebApp(ending, linkedHome({ source: 'wheel' }))
    const page = await (await newWindow()).newPage()
    await page.goto(address)
    await page.locator('.supreme-meter').waitFor()
    let asked = 0
    page.on('request', (request) => request.url().endsWith(PANEL_PATH) && asked++)

    async function requestsWhile(isHidden: boolean): Promise<number> {
      await setHidden(page, isHidden)
      asked = 0
      await setTimeout(WATCHED_MS)
      return asked
    }
    yield { name: 'A tab in view, in 6 s', value: await requestsWhile(false), unit: 'requests', atLeast: 1 }
    yield { name: 'A hidden tab, in 6 s', value: await requestsWhile(true), unit: 'requests', atMost: 0 }
  } finally {
    await stop()
  }
}
