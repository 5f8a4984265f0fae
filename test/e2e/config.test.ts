import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { PLUGINS } from '../../cli/profile/plugins.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { HEADLESS } from '../rig/installation.ts'

const ROWS = PLUGINS.map(({ config }) => config.row)

test("dsh's own schema dump is complete, and has our keys with their descriptions and defaults", async () => {
  const dsh = linkedHome({ source: 'wheel', composition: 'supreme' })
  const { code, stdout, stderr } = await dsh.startDsh([...HEADLESS, '--dump-config-schema']).done
  assert.deepEqual([code, stderr], [0, ''])
  const { $defs, 'x-cordis': found } = JSON.parse(stdout)
  // dsh offers each value as the first of two choices. The second is a `!!js` expression.
  function assertListed(declared, dumped) {
    const { properties } = dumped.anyOf[0]
    assert.deepEqual(Object.keys(properties), Object.keys(declared.dict))
    for (const [key, schema] of Object.entries(declared.dict)) {
      const { description, default: fallback } = properties[key]
      assert.deepEqual([description, fallback], [schema.meta.description, schema.meta.default])
      if (schema.dict) assertListed(schema, properties[key])
    }
  }
  for (const { config } of PLUGINS) {
    const { configRef } = found.entries.find(({ id }) => id === config.row)
    assertListed(config, $defs[configRef.split('/').at(-1)])
  }
})

test("dsh's settings API, which its pages use, neither lists nor changes our rows", async () => {
  const page = inlinePlugin(
    'page',
    `export const inject = ['settings']
    export function apply(ctx) {
      ctx.root.loader.await().then(async () => {
        const changes = ${JSON.stringify(ROWS)}.flatMap((row) => [
          ctx.settings.update(row, { commandGuard: false }),
          ctx.settings.replace(row, {}),
          ctx.settings.mutate(row, [{ op: 'set', path: ['commandGuard'], value: false }]),
        ])
        const refusals = (await Promise.allSettled(changes)).map(({ reason }) => reason?.message)
        console.log(JSON.stringify({ listed: ctx.settings.describe().map(({ ns }) => ns), refusals }))
        process.exit(0)
      })
    }`,
  )
  const dsh = linkedHome({
    source: 'wheel',
    composition: 'supreme',
    rows: [page, { id: 'headless-runner', disabled: true }],
  })
  const patch = () => readFileSync(join(dsh.home, 'profiles/headless/cordis.patch.yml'), 'utf8')
  const before = patch()
  const { listed, refusals } = JSON.parse((await dsh.startDsh([...HEADLESS, 'task']).done).stdout)
  assert.ok(listed.includes('agent-loop') && !listed.some((row) => ROWS.includes(row)))
  assert.deepEqual(new Set(refusals), new Set(ROWS.map((row) => `Plugin entry "${row}" has no volatile fields`)))
  assert.equal(patch(), before)
})

for (const source of ['wheel', 'npm']) {
  test(`a blank value and an unknown key, which schemastery lets by, stop the boot of the ${source} dsh`, async () => {
    const budget = { dailyUsd: null, toolStorm: { maxCall: 1 } }
    const { code, output, requests } = await linkedHome({ source, config: { 'supreme-policy': { budget } } }).turn()
    assert.deepEqual([code, requests], [1, []])
    assert.match(output, /supreme-policy\.budget\.dailyUsd: expected a number, got no value\./)
    assert.match(output, /supreme-policy\.budget\.toolStorm\.maxCall: unknown key\. Did you mean "maxCalls"\?/)
  })
}
