import assert from 'node:assert/strict'
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { parse, stringify } from 'yaml'
import { homeAt } from '../rig/home.ts'
import { contentsOf, copyOfHome, HEADLESS, PATCH, realHome, USED_PROFILE } from '../rig/installation.ts'
import { call, scriptedModel } from '../rig/model.ts'
import { slow } from '../rig/programs.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'

const KEY = 'stored-key-of-the-test'
const CREDENTIALS = `# my key\nDEEPSEEK_API_KEY: ${KEY}\n`
/** Without a dsh named, `setup` installs its own and `dsh` starts the one that the home remembers. */
const OURS = { env: { DSH_UPSTREAM_ROOT: undefined } }
const NO_KEY = { DEEPSEEK_API_KEY: undefined }

/** A home as 0.1's pages leave it: a gateway, another model, read-only, and a stored key. */
async function usedHome() {
  const gateway = await scriptedModel([call('write', { file_path: 'note.txt', content: 'x' })])
  const settings = `# my settings\n${stringify({
    'agent-default-model': { provider: 'deepseek-official', model: 'deepseek-v4-pro' },
    'llm-deepseek': { baseURL: gateway.url },
    permission: { defaultPreset: 'read-only' },
    'ui-theme': { preference: 'dark' },
  })}`
  const dsh = realHome({ ...USED_PROFILE, 'settings.yaml': settings, '.credentials.yaml': CREDENTIALS })
  chmodSync(join(dsh.home, '.credentials.yaml'), 0o600)
  return { dsh, gateway, settings }
}

/** One turn that must go through the gateway, to the chosen model, with the stored key, and write nothing. */
async function assertSettingsHold(dsh, gateway, env = OURS.env) {
  const cwd = scratch()
  gateway.requests.length = 0
  const result = await dsh.supreme(['dsh', ...HEADLESS, 'task'], { cwd, env: { ...env, ...NO_KEY } })
  assert.equal(result.code, 0, result.output)
  assert.equal(gateway.requests[0].model, 'deepseek-v4-pro')
  assert.match(gateway.requests[1].results[0], /read-only/)
  assert.deepEqual(readdirSync(cwd), [])
  return result
}

/** Boots the web app until it is up, as a person would before doing anything else. */
async function visitWeb(begin) {
  const { child, output, done } = begin(['web', '--no-open', '--port', '0'])
  await until(() => /http:\/\//.test(output.stdout + output.stderr), 'the web app is up')
  return () => {
    child.kill('SIGTERM')
    return done
  }
}

test('--source moves a home to 0.2 and back', async (t) => {
  const { dsh, gateway, settings } = await usedHome()
  appendFileSync(join(dsh.home, PATCH), '- { id: system-prompt, config: { persona: Be brief } }\r\n')
  await dsh.succeed(['setup', ...HEADLESS], OURS)
  const patch = dsh.read(PATCH)
  const onOlder = copyOfHome(dsh)

  await t.test('without consent it names what will differ, and changes nothing', async () => {
    const before = contentsOf(dsh.home)
    const { code, stderr } = await dsh.supreme(['setup', '--source', 'wheel'], OURS)
    assert.equal(code, 2)
    for (const named of [/stored key \(DEEPSEEK_API_KEY\)/, /only chat completions/, /"persona".*yml:\d+/, /--yes/]) {
      assert.match(stderr, named)
    }
    assert.ok(!stderr.includes(KEY))
    assert.deepEqual(contentsOf(dsh.home), before)
  })

  await t.test('a model that the new line cannot serve puts the whole home back', async () => {
    const failing = copyOfHome(onOlder)
    // 0.2 refuses an address with a query, and boots without that provider.
    writeFiles(failing.home, { 'settings.yaml': settings.replace(gateway.url, `${gateway.url}?team=a`) })
    const before = contentsOf(failing.home)
    assert.equal((await failing.supreme(['setup', '--source', 'wheel', '--yes'], OURS)).code, 1)
    assert.deepEqual(contentsOf(failing.home), before)
  })

  let moveMs = 0
  await t.test('the settings and the key hold from the first turn, in new profiles too', async () => {
    const started = performance.now()
    const profiles = ['--profile', 'web', '--profile', 'acp']
    const { json, check, output } = await dsh.json(['setup', '--source', 'wheel', '--yes', ...profiles], OURS)
    moveMs = performance.now() - started
    assert.deepEqual([json.ok, json.dsh.version.slice(0, 3)], [true, '0.2'], output)
    assert.deepEqual(
      json.checks.flatMap(({ id, profile, detail }) =>
        id === 'default-route' ? `${profile} ${detail.split(' ')[0]}` : [],
      ),
      ['web', 'acp', 'headless'].map((name) => `${name} deepseek-official/deepseek-v4-pro`),
    )
    const backup = check('move').detail.split('Backup: ')[1]
    assert.deepEqual(
      ['settings.yaml', '.credentials.yaml'].map((name) => readFileSync(join(backup, name), 'utf8')),
      [settings, CREDENTIALS],
    )
    await assertSettingsHold(dsh, gateway)
    assert.equal((await dsh.supreme(['compose', '--check'], OURS)).code, 0)
  })

  await t.test('a kill in mid-move leaves a home that boots, with its settings', slow, async () => {
    const points = Number(process.env.SUPREME_KILL_POINTS ?? 1)
    for (const [from, source] of [
      [onOlder, 'wheel'],
      [dsh, 'npm'],
    ]) {
      for (let point = 1; point <= points; point++) {
        const killed = copyOfHome(from)
        const args = ['setup', '--source', source, '--yes', '--verbose', ...HEADLESS]
        const { child, output, done } = killed.begin(args, OURS)
        if (points === 1) await until(() => output.stderr.includes('Booting'), 'the new dsh is being tried')
        else await sleep((moveMs * point) / points)
        child.kill('SIGKILL')
        await done
        await assertSettingsHold(killed, gateway)
        if (points === 1) continue
        await killed.succeed(args, OURS)
        await assertSettingsHold(killed, gateway)
      }
    }
  })

  await t.test('after the web app has run, the way back gives the files as they were', async () => {
    await (await visitWeb((args) => dsh.begin(['dsh', ...args], OURS)))()
    const { records } = parse(dsh.read('.credentials.yaml'))
    assert.ok(records)
    const { stderr } = await dsh.succeed(['setup', '--source', 'npm', '--yes'], OURS)
    assert.match(stderr, /profile acp is kept, but cannot boot/)
    assert.deepEqual([dsh.read('settings.yaml'), dsh.read(PATCH)], [settings, patch])
    await assertSettingsHold(dsh, gateway)

    await assertSettingsHold(dsh, gateway, runtimeEnv('wheel'))
    assert.deepEqual(parse(dsh.read('.credentials.yaml')), { version: 1, refs: { DEEPSEEK_API_KEY: KEY }, records })
    if (process.platform !== 'win32') assert.equal(statSync(join(dsh.home, '.credentials.yaml')).mode & 0o777, 0o600)
  })

  await t.test(
    'someone who upgraded their own dsh keeps it all, when "supreme dsh" is the first thing they run',
    async () => {
      const { stdout, stderr } = await assertSettingsHold(onOlder, gateway, runtimeEnv('wheel'))
      assert.equal(stdout, 'done\n')
      assert.match(stderr, /now hold on dsh 0\.2.*"persona"/s)
      assert.doesNotMatch((await assertSettingsHold(onOlder, gateway, runtimeEnv('wheel'))).stderr, /supreme:/)
    },
  )
})

test('settings that 0.2 has already imported into one profile reach the others, on either line', async () => {
  const { dsh, gateway } = await usedHome()
  const stop = await visitWeb((args) => homeAt(dsh.home, scratch(), 'wheel').startDsh(args))
  await until(() => dsh.read('profiles/web/cordis.patch.yml').includes('dark'), 'dsh has imported the settings')
  await stop()
  assert.ok(!existsSync(join(dsh.home, 'settings.yaml')))
  for (const source of ['wheel', 'npm']) {
    const copy = copyOfHome(dsh)
    const env = runtimeEnv(source)
    await copy.succeed(['setup', ...HEADLESS], { env })
    await assertSettingsHold(copy, gateway, env)
  }
})
