import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { before, test } from 'node:test'
import { STOCK_BUNDLES } from '../../cli/profile/locations.ts'
import { dshLauncherPath } from '../../cli/setup/launcher.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { copyOfHome, realHome } from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { isolated, run } from '../rig/process.ts'
import { needsPip, slow } from '../rig/programs.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'

const PROFILES = ['sdk', 'sdk-minimal', 'acp']
const NEWER = { env: runtimeEnv('wheel') }
const RULES = [
  { id: 'no-publish', effect: 'deny', commands: ['^echo publish'] },
  { id: 'ask-first', effect: 'ask', commands: ['^echo deploy'] },
]
/** More than $2 at any hour. */
const COSTLY = { text: 'costly', usage: { prompt: 20_000_000, completion: 10 } }

const { python, skip } = needsPip()
const governed = realHome()
let setup

before(async () => {
  const choices = ['supreme-policy.budget.dailyUsd=2', `supreme-policy.rules=${JSON.stringify(RULES)}`]
  const flags = [...PROFILES.map((name) => `--profile=${name}`), ...choices.map((choice) => `--set=${choice}`)]
  setup = await governed.json(['setup', '--composition', 'supreme', ...flags], NEWER)
})

test("each gets dsh's template of its name, is probed, and has its route granted once", () => {
  assert.ok(setup.json.ok, setup.output)
  for (const name of PROFILES) {
    const { bundles } = JSON.parse(governed.read(`profiles/${name}/package.json`)).dsh.profile
    assert.deepEqual(bundles, [...STOCK_BUNDLES[name], 'dsh-supreme'])
    const passed = setup.json.checks.flatMap(({ id, profile, status }) =>
      profile === name && status === 'pass' ? id : [],
    )
    for (const id of ['services', 'shell', 'route-refused', 'log-upload', 'default-route'])
      assert.ok(passed.includes(id), id)
  }
  assert.deepEqual(setup.json.granted, [{ route: 'deepseek-official/deepseek-v4-flash', dailyUsd: 10 }])
})

test('each boots under the other compositions too', slow, async () => {
  const dsh = copyOfHome(governed)
  for (const composition of ['core', 'standard', 'lab']) await dsh.succeed(['compose', composition], NEWER)
})

test('dsh 0.1 has no such apps, and setup names the way to them', async () => {
  const { code, stderr } = await realHome().supreme(['setup', '--profile', 'sdk'], { env: runtimeEnv('npm') })
  assert.equal(code, 2)
  assert.match(stderr, /needs the sdk app.*setup --source wheel --profile sdk/s)
})

test('the script in the docs stops at the cap, says why, and loses no record', { skip }, async () => {
  const dsh = copyOfHome(governed)
  const page = readFileSync(join(packageRoot, 'docs/scripts.md'), 'utf8')
  const cwd = scratch({ 'batch.py': /```python\n(.*?)```/s.exec(page)[1], 'tasks.txt': 'one\n\ntwo\nthree\nfour\n' })
  const model = await scriptedModel(({ prompt }) => (/^two$/m.test(prompt) ? COSTLY : undefined))
  const { code, stdout, stderr } = await run(python, ['batch.py', 'tasks.txt'], {
    cwd,
    env: { DSH_HOME: dsh.home, ...model.env },
  })
  assert.deepEqual([code, stdout, model.requests.length], [1, 'one: done\ntwo: costly\n', 2], stderr)
  assert.match(stderr, /^Stopped at 'three' \(SUPREME_BUDGET\): .*budget\.dailyUsd/)
  assert.deepEqual([dsh.records('spend').length, dsh.records('runs').length, dsh.audit('turn_end').length], [2, 3, 3])
})

const ONE_TASK = `
import json, os, sys
from deepseek_harness import DeepSeekHarness
with DeepSeekHarness(dsh_bin=sys.argv[1], profile=sys.argv[2]) as harness:
    print(json.dumps([event for event in harness.run("Go").events if event["type"] == "tool/result"]))`

test('a script sees why a call was stopped, in both SDK profiles', { skip }, async () => {
  const dsh = copyOfHome(governed)
  // In one home, where the plain logs of the first would stop the second if they shared a folder.
  for (const [earlier, profile] of ['sdk-minimal', 'sdk'].entries()) {
    const model = await scriptedModel([bash('echo publish'), bash('echo deploy'), bash('echo $((6 * 7))')])
    const env = { DSH_HOME: dsh.home, ...model.env }
    const { code, stdout, output } = await run(python, ['-c', ONE_TASK, dshLauncherPath(dsh.home), profile], { env })
    assert.equal(code, 0, output)
    const [denied, asked, ran] = JSON.parse(stdout).map((event) => JSON.stringify(event.data))
    assert.match(denied, /rule no-publish/)
    assert.match(asked, /rule ask-first.*allow once/)
    assert.match(ran, /"42/)
    assert.equal(dsh.audit('turn_end').length, earlier + 1)
  }
})

test('a script is not left to run ungoverned, where it would never see the warning', { skip }, async () => {
  const dsh = copyOfHome(governed)
  await dsh.succeed(['remove', '--profile', 'sdk'], NEWER)
  const model = await scriptedModel()
  const env = { DSH_HOME: dsh.home, ...model.env }
  const { code, stderr } = await run(python, ['-c', ONE_TASK, dshLauncherPath(dsh.home), 'sdk'], { env })
  assert.deepEqual([code, model.requests], [1, []])
  assert.match(stderr, /NOT governed.* setup --profile sdk/s)
})

/** An editor's side of ACP. It allows whatever it is asked, and keeps every line that it is sent. */
function acpClient(home: string, env: object) {
  const child = spawn(dshLauncherPath(home), ['--profile', 'acp'], { env: { ...isolated, ...env }, timeout: 120_000 })
  const lines: string[] = []
  const waiting = new Map()
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  createInterface({ input: child.stdout }).on('line', (line) => {
    lines.push(line)
    const { id, method, params, ...answer } = JSON.parse(line)
    if (!method) waiting.get(id)(answer)
    if (method !== 'session/request_permission') return
    const { optionId } = params.options.find(({ kind }) => kind === 'allow_once')
    send({ id, result: { outcome: { outcome: 'selected', optionId } } })
  })
  const request = (method: string, params: object) =>
    new Promise<any>((resolve) => {
      waiting.set(waiting.size, resolve)
      send({ id: waiting.size - 1, method, params })
    })
  return { child, lines, request }
}

test('an editor is asked, sees why it was stopped, and gets nothing but the protocol', {
  skip: process.platform === 'win32',
}, async () => {
  const dsh = copyOfHome(governed)
  const model = await scriptedModel([bash('echo publish'), bash('echo deploy $((6 * 7))'), COSTLY])
  const { child, lines, request } = acpClient(dsh.home, model.env)
  await request('initialize', { protocolVersion: 1, clientCapabilities: {} })
  const { sessionId } = (await request('session/new', { cwd: scratch(), mcpServers: [] })).result
  const prompt = () => request('session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Go' }] })
  assert.equal((await prompt()).result.stopReason, 'end_turn')
  assert.match((await prompt()).error.message, /budget\.dailyUsd/)
  child.kill('SIGTERM')
  await once(child, 'close')

  assert.match(lines.join('\n'), /rule no-publish.*session\/request_permission.*deploy 42/s)
  for (const line of lines) assert.equal(JSON.parse(line).jsonrpc, '2.0')
  assert.deepEqual([dsh.records('spend').length, dsh.audit('turn_end').length], [3, 2])
})
