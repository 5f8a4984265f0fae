// Made from the table of gates: each passes on a sound setup, and fails under its own sabotage.
// To try one gate alone: GATE=ID npm test -- test/e2e/verify-gates.test.ts
import assert from 'node:assert/strict'
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { merge } from '../../cli/profile/keys.ts'
import { GATES } from '../../cli/verify/gates/index.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { linkedHome } from '../rig/home.ts'
import { installCopy, ON_OLD_LINE, verified } from '../rig/verify.ts'

const SABOTEUR = new URL('../rig/saboteur.ts', import.meta.url).href

const gates = GATES.filter(({ id }) => id === (process.env.GATE ?? id)).filter(
  ({ needs }) => !(ON_OLD_LINE && needs?.includes('working_directory')),
)
const ids = gates.map(({ id }) => id)

const config = gates.reduce((all, { row, turnedOnBy = {} }) => merge(all, { [row]: turnedOnBy }), {})
const everythingOn = (rows = []) => linkedHome({ composition: 'supreme', config, rows })

function withSaboteur() {
  const sabotages = Object.fromEntries(gates.map(({ id, row, sabotage }) => [id, { row, ...sabotage }]))
  const home = everythingOn([{ insert: [{ id: 'saboteur', name: SABOTEUR, config: { sabotages } }] }])
  const plugins = join(installCopy(home), 'dist', 'plugins')
  for (const name of new Set(gates.map(({ row }) => row.replace('supreme-', '')))) {
    renameSync(join(plugins, `${name}.js`), join(plugins, `${name}-real.js`))
    const imports = `import * as real from './${name}-real.js'\nimport { standInFor } from '${SABOTEUR}'`
    writeFileSync(join(plugins, `${name}.js`), `${imports}\nexport default standInFor(real)`)
  }
  return home
}

const runs = new Map()
const once = (key, run) => getOrSet(runs, key, run)

/** The web app is asked for every check, and so also gives a verdict. */
const asked = (profile) => (profile === 'web' && !process.env.GATE ? [] : ids)
const sound = (profile) => once(profile, () => verified(everythingOn(), asked(profile), { profile }))

function sabotaged({ sabotage: { patch } }) {
  const key = JSON.stringify(patch)
  const sharing = gates.filter(({ sabotage }) => JSON.stringify(sabotage.patch) === key).map(({ id }) => id)
  return once(key, () => verified(patch ? everythingOn(patch) : withSaboteur(), sharing))
}

test('every gate has a sabotage, and every file of gates is in the table', () => {
  for (const { id, sabotage } of GATES) {
    const [what, ...more] = Object.values(sabotage ?? {})
    assert.ok(what && Object.keys(what).length > 0 && more.length === 0, id)
  }
  const folder = join(packageRoot, 'cli', 'verify', 'gates')
  const table = readFileSync(join(folder, 'index.ts'), 'utf8')
  const files = readdirSync(folder).filter((file) => readFileSync(join(folder, file), 'utf8').includes('  proves: '))
  assert.deepEqual(
    files.filter((file) => !table.includes(`./${file}`)),
    [],
  )
})

if (!process.env.GATE) {
  test('a web profile with all seven plugins and every budget is proven', async () => {
    const { code, report, failed, gate } = await sound('web')
    assert.deepEqual([code, report.verdict, failed], [0, 'COMPLETE', []])
    for (const id of ['budget-usd', 'budget-tokens', 'budget-tool-storm', 'search-metered']) {
      assert.equal(gate(id).status, 'pass', id)
    }
    assert.match(gate('budget-usd').detail, /rule budget\.sessionUsd/)
    assert.equal(gate('web-panel').status, ON_OLD_LINE ? 'skip' : 'pass')
  })
}

for (const gate of gates) {
  test(`${gate.id} passes in both apps`, async () => {
    for (const profile of ['headless', 'web']) {
      const { status, detail, mechanismOnly } = (await sound(profile)).gate(gate.id)
      assert.equal(status, 'pass', `${profile}: ${detail}`)
      assert.equal(detail.includes('Control'), gate.control !== 'none', detail)
      assert.equal(Boolean(mechanismOnly), Boolean(gate.standIn), detail)
    }
  })

  test(`${gate.id} fails under its sabotage`, async () => {
    const { status, detail } = (await sabotaged(gate)).gate(gate.id)
    assert.match(`${status}: ${detail}`, /^fail: It does not hold/)
  })
}
