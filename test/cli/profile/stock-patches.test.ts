import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { readProfile } from '../../../cli/profile/read.ts'
import { keepStockPatches } from '../../../cli/profile/stock-patches.ts'
import { linkedHome } from '../../rig/home.ts'
import { runtime, runtimeEnv } from '../../rig/runtime.ts'

test("dsh's patch files read the same from the cache, which is used only while their text is the same", async () => {
  const rows = [{ insert: [{ id: 'agent-loop', name: 'twice' }] }]
  const { home, supreme } = linkedHome({ profiles: ['headless'], rows })
  const said = async () => (await supreme(['doctor', '--quick', '--verbose'], { env: runtimeEnv() })).stdout
  const parsed = await said()
  assert.match(parsed, /dsh-base.cordis\.patch\.yml:\d\d+ inserted it first/)

  readProfile(home, 'headless', { dshEntry: runtime().entry })
  keepStockPatches(home)
  assert.equal(await said(), parsed)

  const file = join(home, 'supreme/cache/patches-v1.json')
  const renamed = readFileSync(file, 'utf8').replace('"id":"agent-loop"', '"id":"renamed"')
  writeFileSync(file, renamed)
  assert.doesNotMatch(await said(), /inserted it first/)
  for (const text of [renamed.replaceAll('"text":"', '"text":"# older\\n'), '{"torn']) {
    writeFileSync(file, text)
    assert.equal(await said(), parsed)
  }
})
