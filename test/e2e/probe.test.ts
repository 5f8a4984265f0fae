// The boot that setup, compose, doctor and verify share.
import assert from 'node:assert/strict'
import { chmodSync, existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { contentsOf } from '../rig/installation.ts'
import { CLI, start } from '../rig/process.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'
import { verified } from '../rig/verify.ts'

const env = runtimeEnv('wheel')

const STDIO_APPS = ['sdk', 'sdk-minimal', 'acp']

/** With the two files that 0.2 rewrites as it boots. */
function homeFromTheOldLine(profile, rows = []) {
  const home = linkedHome({ composition: 'core', profiles: [profile], rows })
  writeFiles(home.home, {
    '.credentials.yaml': 'DEEPSEEK_API_KEY: stored\n',
    'settings.yaml': 'agent-default-model:\n  model: deepseek-v4-pro\n',
  })
  chmodSync(join(home.home, '.credentials.yaml'), 0o600)
  return home
}

/** Keeps state in the home in each way that a plugin might, and fails unless it reads back what it wrote. */
const COST_METER = `
  import assert from 'node:assert'
  import fs, { appendFileSync } from 'node:fs'
  import { mkdir, open, readFile, rename, rm, writeFile } from 'node:fs/promises'
  import { DatabaseSync } from 'node:sqlite'
  const at = (path) => process.env.DSH_HOME + '/' + path
  const log = fs.createWriteStream(at('meter/requests.log'), { flags: 'a' })
  export async function apply(ctx) {
    assert.doesNotMatch(process.env.NODE_OPTIONS ?? '', /home-view/)
    await mkdir(at('storages/meter/days'), { recursive: true })
    await writeFile(at('storages/meter/days/next'), 'new')
    await rename(at('storages/meter/days/next'), at('meter/today'))
    await rm(at('meter/lock'))
    await (await open(at('meter/lock'), 'wx')).close()
    new DatabaseSync(at('meter/usage.db')).exec('create table usage (tokens)')
    appendFileSync(at('meter/ledger.jsonl'), 'loaded')
    assert.deepEqual([await readFile(at('meter/today'), 'utf8'), fs.readFileSync(at('meter/ledger.jsonl'), 'utf8')], ['new', 'real loaded'])
    ctx.on('llm/stream', (_request, next) => (log.write('request'), next()))
    ctx.effect(() => () => (log.end(), fs.writeFile(at('profiles/meter.json'), '{}', () => {})))
  }`

function homeWithCostMeter(profile) {
  const home = homeFromTheOldLine(profile, [inlinePlugin('cost-meter', COST_METER)])
  writeFiles(home.home, { 'meter/ledger.jsonl': 'real ', 'meter/today': 'old', 'meter/lock': '' })
  return home
}

for (const source of ['npm', 'pip']) {
  test(`on the dsh from ${source}, a probe leaves another plugin's state alone`, async () => {
    const home = homeWithCostMeter('headless')
    const before = contentsOf(home.home)
    const { gate } = await verified(home, ['boot'], { env: runtimeEnv(source) })
    assert.equal(gate('boot').status, 'pass', gate('boot').detail)
    assert.deepEqual(contentsOf(home.home), before)
  })
}

test('the copy of the credentials does not outlive a CLI that is killed', async () => {
  const home = homeFromTheOldLine('web', [inlinePlugin('stuck', 'export const apply = () => new Promise(() => {})')])
  const temp = scratch()
  const copies = () => readdirSync(temp, { recursive: true }).filter((name) => name.includes('credentials'))
  const { child, done } = start(process.execPath, [CLI, 'verify', 'boot'], {
    env: { ...env, DSH_HOME: home.home, TMPDIR: temp, TEMP: temp },
  })
  await until(() => copies().length > 0, 'the copy is made')
  child.kill('SIGKILL')
  await done
  await until(() => !readdirSync(temp).some((name) => name.startsWith('supreme-probe-')), 'it is gone')
})

for (const profile of ['web', 'headless', ...STDIO_APPS]) {
  test(`the ${profile} profile is probed, and nothing in the home changes`, async () => {
    const home = homeWithCostMeter(profile)
    const before = contentsOf(home.home)
    const gates = ['boot', 'default-route', 'tool-call', 'shell', 'tool-denied', 'session-resume', 'dispose']
    const { report, gate } = await verified(home, gates, { profile, env })
    assert.deepEqual(
      report.checks.filter(({ status }) => status !== 'pass'),
      [],
    )
    assert.match(
      gate('default-route').detail,
      STDIO_APPS.includes(profile) ? /\/deepseek-v4-flash / : /\/deepseek-flash /,
    )
    assert.deepEqual(contentsOf(home.home), before)
  })
}

test('a credentials file that dsh refuses is named by its own path, not by that of the copy', async () => {
  const home = homeFromTheOldLine('sdk')
  writeFiles(home.home, { '.credentials.yaml': 'version: 2\n' })
  const { gate } = await verified(home, ['boot'], { profile: 'sdk', env })
  assert.ok(gate('boot').detail.includes(`${join(home.home, '.credentials.yaml')} declares version 2`))
})

test('a start that fails is explained, and leaves no log', async () => {
  const home = homeFromTheOldLine('sdk', [{ id: 'agent-loop', inject: ['absent'] }])
  const { gate } = await verified(home, ['boot'], { profile: 'sdk', env })
  assert.match(gate('boot').detail, /exited with code 1:\nagent-loop: it waits for the service absent/)
  assert.ok(!existsSync(join(home.home, 'logs')))
})
