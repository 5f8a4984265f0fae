// Run under Wine by scripts/windows/run.ts.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runChild } from '../../cli/os/child.ts'
import { writeAtomic } from '../../cli/os/files.ts'
import { hasEnded } from '../../cli/os/processes.ts'
import { findOnPath } from '../../cli/os/search-path.ts'
import { start } from '../rig/process.ts'
import { scratch } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'

test('this is Windows, in a folder with a space and Chinese in its name', () => {
  assert.equal(process.platform, 'win32')
  assert.match(scratch(), /测试 rig/)
})

test('a .cmd shim is found through PATHEXT and gets its arguments whole', async () => {
  const folder = scratch({
    'tool.cmd': '@"%TOOL_NODE%" "%~dp0tool.js" %*\r\n',
    'tool.js': 'console.log(JSON.stringify(process.argv.slice(2)))',
  })
  const [shim] = findOnPath('tool', { PATH: `"${folder}"`, PATHEXT: '.EXE;.CMD' })
  const args = ['a b', '测试', 'x&y', 'C:\\a b\\']
  const { stdout, output } = await runChild(shim, args, { env: { ...process.env, TOOL_NODE: process.execPath } })
  assert.equal(stdout.trim(), JSON.stringify(args), output)
})

test('a write waits for a file that another process holds open', async () => {
  const folder = scratch({ 'held.yml': 'old' })
  const file = join(folder, 'held.yml')
  const holder = start(process.execPath, [
    '-e',
    'fs.openSync(process.argv[1]); console.log("held"); setTimeout(() => {}, 1000)',
    file,
  ])
  await until(() => holder.output.stdout, 'the file is held')
  writeAtomic(file, 'new')
  assert.deepEqual([readFileSync(file, 'utf8'), readdirSync(folder)], ['new', ['held.yml']])
  await holder.done
})

test('stopping a child also stops what it started', async () => {
  const wait = 'setTimeout(() => {}, 100000)'
  const parent = `console.log(child_process.spawn(process.execPath, ['-e', '${wait}']).pid); ${wait}`
  const stop = new AbortController()
  const { stdout } = await runChild(process.execPath, ['-e', parent], {
    signal: stop.signal,
    onOutput: () => stop.abort(),
  })
  assert.ok(Number(stdout) > 0)
  await until(() => hasEnded(Number(stdout)), 'the grandchild has ended')
})
