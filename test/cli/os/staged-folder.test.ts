import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { stageFolder } from '../../../cli/os/staged-folder.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const stage = (parent: string, fill) =>
  stageFolder(join(parent, 'tool'), () => existsSync(join(parent, 'tool/done')), fill)

test('a failure leaves nothing behind', async () => {
  const parent = scratch()
  const fill = (folder) => {
    writeFiles(folder, { half: '' })
    throw new Error('disk full')
  }
  await assert.rejects(stage(parent, fill), /disk full/)
  assert.deepEqual(readdirSync(parent), [])
})

test('a damaged folder is replaced, and what a killed run left is cleared', async () => {
  const { pid } = spawnSync(process.execPath, ['--version'])
  const parent = scratch({ 'tool/half': '', [`.staging-${pid}-x/new/half`]: '' })
  await stage(parent, (folder) => writeFiles(folder, { done: '' }))
  assert.deepEqual(readdirSync(parent, { recursive: true }), ['tool', join('tool', 'done')])
})

test('of two runs at once the first to finish wins, and a later one does nothing', async () => {
  const parent = scratch()
  await stage(parent, async (slow) => {
    await stage(parent, (quick) => writeFiles(quick, { done: 'quick' }))
    writeFiles(slow, { done: 'slow' })
  })
  await stage(parent, () => assert.fail('filled again'))
  assert.equal(readFileSync(join(parent, 'tool/done'), 'utf8'), 'quick')
  assert.deepEqual(readdirSync(parent), ['tool'])
})
