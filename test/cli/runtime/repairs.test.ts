import assert from 'node:assert/strict'
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { PLATFORM } from '../../../cli/runtime/lock.ts'
import { repair } from '../../../cli/runtime/provision/wheel/repairs.ts'
import { scratch } from '../../rig/scratch.ts'

const PICKER = '@deepseek-ai/dsh-host-directory-picker'
const NESTED = `@deepseek-ai/dsh/node_modules/${PICKER}-browse/node_modules/${PICKER}`

const parts = (pickerFile: string) => ({
  modules: scratch({ 'open/xdg-open': '', [`${NESTED}/${pickerFile}`]: '' }),
  sibling: async (suffix: string) => Buffer.from(suffix),
  nativePackage: scratch({ 'bin/landlock-run': '' }),
})

test('a repair that a wheel does not need is skipped', { skip: process.platform === 'win32' }, async () => {
  const first = parts('lib/index.js')
  await repair(first)
  rmSync(first.nativePackage, { recursive: true })
  await repair({ ...first, sibling: async () => Buffer.from('another') })
  assert.equal(readFileSync(join(first.modules, `@vscode/ripgrep-${PLATFORM}/bin/rg`), 'utf8'), '-rg')
})

test('a repair that does not help fails the install, with its reason', async () => {
  await assert.rejects(repair(parts('lib/moved.js')), { message: /the web page fails to load/, fix: /--source npm/ })
})
