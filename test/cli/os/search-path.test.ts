import assert from 'node:assert/strict'
import { chmodSync } from 'node:fs'
import { delimiter, join, relative } from 'node:path'
import { test } from 'node:test'
import { findOnPath } from '../../../cli/os/search-path.ts'
import { scratch } from '../../rig/scratch.ts'

function programs(...names: string[]) {
  const folder = scratch(Object.fromEntries(names.map((name) => [name, ''])))
  for (const name of names) chmodSync(join(folder, name), 0o755)
  return folder
}

test('Windows tries each PATHEXT ending, in quoted and non-ASCII folders, and never the bare name', () => {
  const first = join(programs('测试 a/dsh', '测试 a/dsh.cmd', '测试 a/dsh.ps1'), '测试 a')
  const second = programs('dsh.exe')
  const env = { PATH: `"${first}";;${second}`, PATHEXT: '.EXE;.CMD' }
  assert.deepEqual(findOnPath('dsh', env, 'win32'), [join(first, 'dsh.cmd'), join(second, 'dsh.exe')])
})

test('relative entries, folders and files that cannot run are passed over', {
  skip: process.platform === 'win32',
}, () => {
  const good = programs('dsh')
  const others = [relative('.', programs('dsh')), '', scratch({ dsh: '' }), scratch({ 'dsh/x': '' }), join(good, 'dsh')]
  assert.deepEqual(findOnPath('dsh', { PATH: [...others, good, good].join(delimiter) }), [join(good, 'dsh')])
})
