import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { mendWorkspaces } from '../../../lib/dsh/stores.ts'

const id = fc.constantFrom('a', 'b', 'c', 'd')
const record = fc.record({
  path: fc.constantFrom('/x', '/y', '/z'),
  sessionIds: fc.array(fc.constantFrom('1', '2', '3')),
})
const stores = fc.record({
  global: fc.record({ initialized: fc.constant(true), workspaceIds: fc.array(id) }),
  tables: fc.record({ workspaces: fc.dictionary(id, record) }),
})

const held = ({ tables }, key) => Object.values(tables.workspaces).flatMap((workspace) => workspace[key])
const distinct = (items) => [...new Set(items)].sort()

test('a mended workspace store agrees with itself, and keeps every folder and session', () => {
  const holds = (given) => {
    const store = JSON.parse(JSON.stringify(given))
    const faults = mendWorkspaces(store)
    assert.deepEqual(store.global.workspaceIds.toSorted(), Object.keys(store.tables.workspaces).sort())
    for (const key of ['path', 'sessionIds']) assert.deepEqual(held(store, key).sort(), distinct(held(given, key)))
    assert.equal(faults.length === 0, JSON.stringify(store) === JSON.stringify(given))
    assert.deepEqual(mendWorkspaces(store), [])
  }
  fc.assert(fc.property(stores, holds), { seed: 1, numRuns: 300 })
})
