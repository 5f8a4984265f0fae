import assert from 'node:assert/strict'
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { anotherRelease } from '../../rig/installation.ts'
import { run } from '../../rig/process.ts'
import { scratch } from '../../rig/scratch.ts'

test("a command's compiled code is kept, and is not used if it is damaged or of other source", async () => {
  const runtime = scratch()
  const { folder, cli } = anotherRelease('9.0.0')
  async function says(word: string) {
    writeFileSync(join(folder, 'dist/cli/log.cjs'), `exports.run = async () => ({ exitCode: 0, text: '${word}' })`)
    const { code, output } = await run(process.execPath, [cli, 'log'], { env: { SUPREME_RUNTIME_DIR: runtime } })
    assert.deepEqual([code, output], [0, `${word}\n`])
  }
  await says('first')
  assert.deepEqual(readdirSync(runtime), [])

  mkdirSync(join(runtime, 'compiled'))
  await says('first')
  const entry = join(runtime, 'compiled', readdirSync(join(runtime, 'compiled'))[0])
  const { mtimeMs } = statSync(entry)
  await says('first')
  assert.equal(statSync(entry).mtimeMs, mtimeMs)
  await says('other')

  const whole = readFileSync(entry)
  for (const damaged of [Buffer.from(whole).fill(255, 64), whole.subarray(0, 100), whole.subarray(0, 2)]) {
    writeFileSync(entry, damaged)
    await says('other')
    assert.ok(statSync(entry).size > 100 && !readFileSync(entry).equals(damaged))
  }

  rmSync(entry)
  mkdirSync(entry)
  await says('other')
})
