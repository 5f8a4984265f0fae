import assert from 'node:assert/strict'
import { readFileSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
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

test("the Office engine's stand-in loads, and says why it converts nothing", async () => {
  const repaired = parts('lib/index.js')
  await repair(repaired)
  const entry = createRequire(import.meta.url).resolve(join(repaired.modules, '@deepseek-ai/libreoffice-kit'))
  const { createConverter } = await import(pathToFileURL(entry).href)
  await assert.rejects(createConverter(), /no Office engine/)
})
