// The rest of the suite runs on the pin. These take each other kind of dsh from `setup` to a real turn.
import assert from 'node:assert/strict'
import { delimiter, dirname, join } from 'node:path'
import { test } from 'node:test'
import { readLock } from '../../cli/runtime/lock.ts'
import { HEADLESS, realHome } from '../rig/installation.ts'
import { bash, call, scriptedModel } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { needs, needsPip } from '../rig/programs.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'

const lock = readLock()
const pip = needsPip()
const bubblewrap = needs('bwrap')

/** One call that must run, and one that must be stopped. */
const modelFor = (home: string) =>
  scriptedModel([bash('echo $((6 * 7))'), call('write', { file_path: join(home, 'cordis.patch.yml'), content: '[]' })])

function assertGoverned(dsh: ReturnType<typeof realHome>, model: Awaited<ReturnType<typeof modelFor>>) {
  const [ran, stopped] = model.requests.at(-1)?.results ?? []
  assert.match(ran, /42/)
  assert.match(stopped, /rule self-protection/)
  assert.ok(dsh.audit('tool_call').length > 0)
  assert.ok(dsh.records('spend').length >= 3)
}

test('a home that 0.1 has used gets that pin, keeps it under --pinned, and is governed', async () => {
  const dsh = realHome({ 'settings.yaml': '{}\n' })
  const env = { ...runtimeEnv('npm'), DSH_UPSTREAM_ROOT: undefined }
  for (const flags of [['--pinned'], [], ['--pinned']]) {
    const { json, output } = await dsh.json(['setup', ...HEADLESS, ...flags], { env })
    assert.deepEqual([json.ok, json.dsh?.source, json.dsh?.version], [true, 'pinned', lock.npm.version], output)
  }
  const { json, output } = await dsh.json(['verify', '--strict'], { env })
  assert.deepEqual([json.verdict, json.pin.version], ['COMPLETE', lock.npm.version], output)

  const model = await modelFor(dsh.home)
  await dsh.succeed(['dsh', ...HEADLESS, 'task'], { env: { ...env, ...model.env } })
  assertGoverned(dsh, model)
})

const SDK_TURN = `
import os
from deepseek_harness import DeepSeekHarness
with DeepSeekHarness(dsh_home=os.environ["DSH_HOME"]) as harness:
    print(harness.run("Do the task").final_response)
`

test("pip's executable on PATH is used as it is, and a turn of the Python SDK is governed", {
  skip: pip.skip || bubblewrap.skip,
}, async () => {
  const dsh = realHome()
  const env = {
    DSH_UPSTREAM_ROOT: undefined,
    PATH: [dirname(pip.script), dirname(bubblewrap.path), runtimeEnv().PATH].join(delimiter),
    SUPREME_RUNTIME_DIR: scratch(),
    PKG_NATIVE_CACHE_PATH: scratch(),
  }
  const { json, output } = await dsh.json(['setup', '--profile', 'sdk'], { env })
  assert.deepEqual([json.ok, json.dsh?.source, json.dsh?.version], [true, 'path', lock.version], output)
  await dsh.succeed(['compose', '--set', 'supreme-policy.budget.dailyUsd=5'], { env })
  assert.match((await dsh.succeed(['verify', '--strict'], { env })).stdout, /VERDICT COMPLETE/)
  await dsh.succeed(['doctor'], { env })
  // The home remembers it.
  const { stdout } = await dsh.succeed(['dsh', '--version'], { env: { ...env, PATH: '' } })
  assert.equal(stdout.trim(), lock.version)

  const model = await modelFor(dsh.home)
  const turn = await run(pip.python, ['-c', SDK_TURN], { env: { ...env, ...model.env, DSH_HOME: dsh.home } })
  assert.equal(turn.stdout.trim(), 'done', turn.output)
  assertGoverned(dsh, model)
})
