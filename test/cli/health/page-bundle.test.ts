import assert from 'node:assert/strict'
import { test } from 'node:test'
import { tryBundle } from '../../../cli/health/page-bundle.ts'

const trial = (plugin, id = 'skin') =>
  tryBundle('skin', `window.__ModuleLoader__.load({ id: '${id}', factory: (require) => (${plugin}) })`)

test('a script that cannot load in any browser has a fault', () => {
  assert.match(trial('{}', 'other').fault, /registers as "other"/)
  assert.match(trial('{').fault, /does not parse/)
  assert.match(tryBundle('skin', 'var plugin = {}').fault, /does not register/)
})

test('its own error is told from one that the stand-in caused, and what it needs is listed', () => {
  assert.equal(trial('{ async apply() { await null; throw new Error("boom") } }').thrown, 'boom')
  const { needs } = trial('{ inject: ["slots"], apply(ctx) { ctx.slots.register(require("react").memo()) } }')
  assert.deepEqual(needs, ['slots', 'react'])
  for (const body of ['new IntersectionObserver()', 'if (String(ctx.theme) !== "dark") throw new Error("no theme")']) {
    assert.deepEqual(trial(`{ apply(ctx) { ${body} } }`, 'skin/client'), { thrown: undefined, needs: [] })
  }
})
