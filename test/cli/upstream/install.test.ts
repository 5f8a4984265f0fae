import assert from 'node:assert/strict'
import { chmodSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { findInstall, installAt, lineToInstall } from '../../../cli/upstream/install.ts'
import { pinnedFolder } from '../../../cli/upstream/runtime-folder.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const IN_PROJECT = 'node_modules/@deepseek-ai/dsh'
const COMMAND = process.platform === 'win32' ? 'dsh.cmd' : 'dsh'

const dshFiles = (folder: string, version: string) => ({
  [`${folder}/package.json`]: JSON.stringify({ name: '@deepseek-ai/dsh', version, bin: { dsh: 'lib/bin.js' } }),
  [`${folder}/lib/bin.js`]: '',
})

function onPath(script: string, files = {}) {
  const folder = scratch({ [COMMAND]: script, ...files })
  chmodSync(join(folder, COMMAND), 0o755)
  process.env.PATH = folder
}

test.beforeEach(() => {
  delete process.env.DSH_UPSTREAM_ROOT
  Object.assign(process.env, { PATH: '', SUPREME_RUNTIME_DIR: scratch() })
})

for (const [kind, folder, named] of [
  ['a project', IN_PROJECT, '.'],
  ['its package', IN_PROJECT, IN_PROJECT],
  ['its entry point', IN_PROJECT, `${IN_PROJECT}/lib/bin.js`],
  ['a checkout', 'apps/cli', '.'],
  ['a global prefix', `lib/${IN_PROJECT}`, '.'],
]) {
  test(`dsh is found when given ${kind}`, () => {
    const root = scratch(dshFiles(folder, '1.0.0'))
    assert.equal(installAt(join(root, named), 'named')?.entry, join(root, folder, 'lib/bin.js'))
  })
}

for (const [kind, script] of Object.entries({
  "npm's batch file": '"%_prog%"  "%dp0%\\node_modules\\@deepseek-ai\\dsh\\lib\\bin.js" %*\r\n',
  "pnpm's batch file": 'node  "%~dp0\\node_modules\\@deepseek-ai\\dsh\\lib\\bin.js" %*\r\n',
  "pnpm's shell script": `exec "$basedir/node"  "$basedir/${IN_PROJECT}/lib/bin.js" "$@"\n`,
})) {
  test(`dsh is found behind ${kind}`, () => {
    const root = scratch({ '测试 a/shim': script, ...dshFiles(`测试 a/${IN_PROJECT}`, '1.0.0') })
    assert.equal(installAt(join(root, '测试 a/shim'), 'path')?.version, '1.0.0')
  })
}

test('the order is: named, last used, on PATH, pinned', () => {
  const home = scratch()
  assert.equal(findInstall(home), undefined)
  writeFiles(pinnedFolder(lineToInstall(scratch())), dshFiles(IN_PROJECT, 'pinned'))
  assert.equal(findInstall(home)?.version, 'pinned')
  onPath(`node "$basedir/${IN_PROJECT}/lib/bin.js"`, dshFiles(IN_PROJECT, 'on PATH'))
  assert.equal(findInstall(home)?.version, 'on PATH')
  const location = scratch(dshFiles('.', 'last used'))
  writeFiles(home, { 'supreme/dsh.json': JSON.stringify({ v: 1, source: 'named', location, node: '' }) })
  assert.equal(findInstall(home)?.version, 'last used')
  process.env.DSH_UPSTREAM_ROOT = scratch(dshFiles('.', 'variable'))
  assert.equal(findInstall(home)?.version, 'variable')
  assert.equal(findInstall(home, scratch(dshFiles('.', 'flag')))?.version, 'flag')
})

test("the user's dsh is never swapped for the pin: one that is unusable is reported", () => {
  writeFiles(pinnedFolder(lineToInstall(scratch())), dshFiles(IN_PROJECT, 'pinned'))
  onPath('#!/bin/sh\nexit 0\n')
  assert.throws(() => findInstall(scratch()), { message: /the dsh on PATH, does not lead to/, fix: /setup --pinned/ })
  assert.throws(() => findInstall(scratch(), join(scratch(), 'typo')), /does not exist/)
  const checkout = scratch(dshFiles('apps/cli', '1.0.0'))
  rmSync(join(checkout, 'apps/cli/lib'), { recursive: true })
  assert.throws(() => findInstall(scratch(), checkout), { message: /bin\.js is missing/, fix: /^Build/ })
})
