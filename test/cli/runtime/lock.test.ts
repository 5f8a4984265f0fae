import assert from 'node:assert/strict'
import { test } from 'node:test'
import { satisfies } from 'semver'
import { parse } from 'yaml'
import { readLock } from '../../../cli/runtime/lock.ts'
import { pinnedTools } from '../../../cli/runtime/provision/tools.ts'
import { frozenTree } from '../../../cli/runtime/provision/tree.ts'

const lock = readLock()

test('the frozen tree is the release that the lock names, by hash and from any registry', () => {
  const { overrides, packages } = parse(frozenTree(lock.npm))
  assert.deepEqual(overrides, lock.npm.framework)
  for (const [id, { resolution }] of Object.entries<any>(packages)) {
    assert.deepEqual(Object.keys(resolution), ['integrity'], id)
    if (id.startsWith('@deepseek-ai/dsh')) assert.ok(id.endsWith(`@${lock.npm.version}`), id)
  }
})

test('a tree that is not the one in the lock is refused', () => {
  assert.throws(() => frozenTree({ ...lock.npm, treeSha256: '0' }), /does not match the hash in upstream\.lock/)
})

test('the private tools suit both pins', () => {
  const { pnpm, node } = pinnedTools()
  assert.equal(pnpm.version, lock.pnpm)
  for (const { name, version } of Object.values(node)) {
    for (const pin of [lock, lock.npm]) assert.ok(satisfies(version, pin.node), name)
  }
})
