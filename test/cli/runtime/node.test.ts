import assert from 'node:assert/strict'
import { chmodSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { findNode, stampOf } from '../../../cli/runtime/node.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const posixOnly = { skip: process.platform === 'win32' }

function standIn(version: string, folder = scratch()) {
  writeFiles(folder, { node: `#!/bin/sh\necho v${version}\n` })
  chmodSync(join(folder, 'node'), 0o755)
  return join(folder, 'node')
}

test("a Node on PATH that is too old is passed over for a version manager's newest", posixOnly, () => {
  const nvm = scratch()
  const [, newest] = ['99.9.0', '99.10.0'].map((each) => standIn(each, join(nvm, `versions/node/v${each}/bin`)))
  Object.assign(process.env, { PATH: dirname(standIn('98.0.0')), NVM_DIR: nvm, SUPREME_RUNTIME_DIR: scratch() })
  assert.deepEqual(findNode(scratch(), '>=99'), { path: newest, version: '99.10.0' })
  assert.equal(findNode(scratch(), '>=100'), undefined)
})

test('a remembered version is trusted until the program is replaced', posixOnly, () => {
  const node = standIn('97.0.0')
  const remembered = { v: 1, source: 'pinned', location: '', node, nodeVersion: '97.1.0', nodeStamp: stampOf(node) }
  const home = scratch({ 'supreme/dsh.json': JSON.stringify(remembered) })
  assert.equal(findNode(home, '97')?.version, '97.1.0')
  standIn('97.20.0', dirname(node))
  assert.equal(findNode(home, '97')?.version, '97.20.0')
})
