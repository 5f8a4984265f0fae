import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { bundlePath } from '../../../cli/os/bundles.ts'
import { run } from '../../rig/process.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const ENTRY = 'install/node_modules/@deepseek-ai/dsh/lib/bin.js'

/** A package inside the install and one above it, each of which leads `import` and `require` to files named `word`. */
const packages = (word: string) =>
  Object.fromEntries(
    ['install/node_modules/inner', 'node_modules/outer'].flatMap((folder) => [
      [`${folder}/package.json`, JSON.stringify({ exports: { import: `./${word}.mjs`, require: `./${word}.cjs` } })],
      [`${folder}/${word}.mjs`, `export default '${word}'`],
      [`${folder}/${word}.cjs`, `module.exports = '${word.toUpperCase()}'`],
    ]),
  )

const SOURCE = `
import { createRequire } from 'node:module'
import inner from 'inner'
import outer from 'outer'
console.log(inner, createRequire(import.meta.url)('inner'), outer)`

test('what imports mean is kept only within an install of ours, and only while it can be right', async (t) => {
  const { node } = runtime()
  const version = (await run(node, ['-p', 'process.versions.node'])).stdout
  if (version.localeCompare('24.16', 'en', { numeric: true }) < 0) return t.skip('It needs Node 24.16.')
  const root = scratch({ [ENTRY]: SOURCE, 'install/node_modules/@deepseek-ai/dsh/package.json': '{"type":"module"}' })
  const ours = { SUPREME_RUNTIME_DIR: scratch(), NODE_COMPILE_CACHE: undefined }
  async function startWith(word: string, env = {}) {
    writeFiles(root, packages(word))
    return (await run(node, [bundlePath('start'), join(root, ENTRY)], { env: { ...ours, ...env } })).output.trim()
  }
  assert.deepEqual([await startWith('a'), await startWith('b')], ['a A a', 'b B b'])

  writeFiles(root, { 'install/receipt.json': '{}' })
  assert.deepEqual([await startWith('a'), await startWith('b')], ['a A a', 'a A b'])
  assert.equal(await startWith('b', { NODE_OPTIONS: '--max-old-space-size=500' }), 'a A b')
  assert.equal(await startWith('b', { NODE_OPTIONS: '--conditions=development' }), 'b B b')
  rmSync(join(root, 'install/node_modules/inner/a.mjs'))
  assert.equal(await startWith('b'), 'b A b')
  writeFiles(root, { 'install/receipt.json': '{}' })
  assert.equal(await startWith('c'), 'c C c')
})
