import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { parseDocument } from 'yaml'
import { writeAtomic } from '../../../cli/os/files.ts'
import { planProfile } from '../../../cli/profile/plan.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { removeRows } from '../../../cli/profile/removal.ts'
import { Transaction } from '../../../cli/profile/transaction.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch } from '../../rig/scratch.ts'

const model = (name: string) => ({ provider: 'deepseek-official', model: name })
const INHERITED = { 'agent-default-model': model('deepseek-flash'), 'agent-loop': { agents: [] }, 'llm-pi-ai': {} }
const PICKS = [
  ['agent-default-model', model('deepseek-flash')],
  ['agent-default-model', model('b')],
  ['agent-default-model', { ...model('c'), reasoningEffort: 'low' }],
  ['agent-loop', { agents: [] }],
  ['agent-loop', { agents: [], maxParallelToolCalls: 2 }],
  ['llm-pi-ai', {}],
  ['llm-pi-ai', { providers: { one: { baseURL: 'a' } } }],
  ['llm-pi-ai', { providers: { two: { baseURL: 'b', api: 'c' } } }],
]

/** Edits a patch file as dsh's pages do. A test in compose.test.ts has the real dsh do it. */
function save(file: string, id: string, config: object) {
  const document = parseDocument(readFileSync(file, 'utf8'))
  const rows = document.contents
  rows.flow = false
  const named = rows.items.filter((row) => row.get('id') === id)
  if (isDeepStrictEqual(config, INHERITED[id])) {
    for (const row of named) row.delete('config')
    rows.items = rows.items.filter((row) => !named.includes(row) || row.items.length > 1)
  } else if (named.length > 0) named.at(-1).set('config', document.createNode(config))
  else document.add(document.createNode({ id, config }))
  writeAtomic(file, String(document))
}

test("whatever is picked on dsh's pages is no drift, and outlasts compose and remove", () => {
  const files = fc.constantFrom(
    '[]\n',
    '# mine\r\n- id: tool-todo\r\n  disabled: true\r\n',
    '[{id: tool-todo, disabled: true}]',
  )
  const sets = fc.subarray(['agent-default-model.model=a', 'llm-pi-ai.providers.one.baseURL=z'])
  const steps = fc.array(fc.option(fc.constantFrom(...PICKS), { freq: 3 }), { minLength: 1, maxLength: 6 })
  const property = fc.property(files, sets, steps, (text, set, picks) => {
    const home = scratch({ 'profiles/headless/cordis.patch.yml': text })
    const read = () => readProfile(home, 'headless', { dshEntry: runtime('wheel').entry })
    const compose = (request) => {
      for (const { file, text } of planProfile(read(), request).writes) writeAtomic(file, text)
    }
    const chosen = new Map()
    const assertChosen = () => {
      for (const [id, config] of chosen) assert.deepEqual(read().byId.get(id).entry.config ?? {}, config)
    }
    compose({ set })
    for (const [index, pick] of picks.entries()) {
      if (pick) save(join(home, 'profiles/headless/cordis.patch.yml'), ...pick)
      if (pick) chosen.set(...pick)
      else compose({ set: [`supreme-policy.budget.dailyUsd=${index + 1}`] })
      const { before, after, overridden } = planProfile(read(), {})
      assert.deepEqual([after.patch.text, overridden], [before.patch.text, []])
      assertChosen()
    }
    removeRows(read(), read().patch, new Transaction(home, 'headless'))
    assert.doesNotMatch(read().patch.text, /supreme/i)
    assertChosen()
  })
  fc.assert(property, { seed: 12, numRuns: 40 })
})
