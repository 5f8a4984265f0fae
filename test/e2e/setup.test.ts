import assert from 'node:assert/strict'
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { readGrants, revokeRoute } from '../../lib/spend/grants.ts'
import { launcherPath, supremeDir } from '../../lib/store/locations.ts'
import { QUICK_BOOT, STOCK_ROUTE } from '../rig/home.ts'
import {
  anotherRelease,
  contentsOf,
  copyOfHome,
  HEADLESS,
  PATCH,
  realHome,
  USED_PROFILE,
  USER_ROWS,
} from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { run } from '../rig/process.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { serve } from '../rig/server.ts'
import { until } from '../rig/until.ts'

const posixOnly = { skip: process.platform === 'win32' }

test('the life of a home', async (t) => {
  const dsh = realHome(USED_PROFILE)
  const { home } = dsh
  const installedVersion = () => JSON.parse(dsh.read('profiles/headless/node_modules/dsh-supreme/package.json')).version
  let first = ''

  await t.test('two first setups at once govern both stock profiles, and grant the stock route once', async () => {
    const runs = await Promise.all([dsh.succeed(['setup']), dsh.succeed(['setup'])])
    for (const { stdout } of runs) assert.match(stdout, /\nSUPREME READY\n$/)
    first = runs.find(({ stdout }) => stdout.includes('Granted'))?.stdout ?? ''
    assert.ok(first.includes(`Granted ${STOCK_ROUTE}, capped at $10 a day`), first)
    assert.match(first, /PASS +Profiles +web, headless: standard.*\nPASS +Trial .*no grant was refused/)
    assert.equal(dsh.read('supreme/grants.jsonl').trim().split('\n').length, 1)
    assert.ok(dsh.read(PATCH).endsWith(USER_ROWS.split('\r\n').slice(1).join('\r\n')))
    assert.deepEqual(readdirSync(home).sort(), ['profiles', 'supreme'], 'the probe leaves no session')
    assert.deepEqual(dsh.audit(), [])
  })

  await t.test('the printed command, pasted anywhere, runs a governed turn', posixOnly, async () => {
    const model = await scriptedModel([bash('echo $((6 * 7))')])
    const command = first.split('\n').find((line) => line.includes('dsh --profile headless')) ?? ''
    const { code, output } = await run('sh', ['-c', command], { env: model.env })
    assert.equal(code, 0, output)
    assert.match(model.requests[1].results[0], /42/)
    assert.equal(dsh.audit('tool_call').length, 1)
  })

  await t.test('a second run changes nothing, asks no registry, and leaves a revoked grant revoked', async () => {
    revokeRoute(supremeDir(home), STOCK_ROUTE)
    const registry = await serve(() => assert.fail('the registry was asked'))
    const before = contentsOf(home)
    const { json, check } = await dsh.json(['setup', ...HEADLESS], { env: { npm_config_registry: registry.url } })
    assert.deepEqual([json.ok, json.granted, check('default-route').status], [true, [], 'warn'])
    assert.match(check('default-route').fix, new RegExp(`allow route ${STOCK_ROUTE} --daily-usd 10$`))
    assert.deepEqual(contentsOf(home), before)
  })

  await t.test('a release that cannot boot is rolled back', async () => {
    const before = contentsOf(home)
    const { cli } = anotherRelease('9.0.0', { 'dist/plugins/policy.js': 'throw new Error("a bad release")' })
    const { code, stdout } = await dsh.supreme(['setup', ...HEADLESS], { cli })
    assert.equal(code, 1)
    assert.match(stdout, /FAIL +headless: boot.*a bad release.*setup --pinned/s)
    assert.deepEqual(contentsOf(home), before)
  })

  const next = anotherRelease('9.1.0')
  await t.test('a new release upgrades the profile', async () => {
    await dsh.succeed(['setup', ...HEADLESS], next)
    assert.equal(installedVersion(), '9.1.0')
    assert.equal(readdirSync(join(home, 'supreme/packages')).length, 2, 'the web profile still needs the old tarball')
  })

  await t.test('the launcher outlives its package, and its setup repairs a damaged install', posixOnly, async () => {
    rmSync(next.folder, { recursive: true })
    rmSync(join(home, 'profiles/headless/node_modules/dsh-supreme/dist/plugins/policy.js'))
    const { PATH } = runtimeEnv()
    const { code, output } = await run(launcherPath(home), ['setup', ...HEADLESS], {
      env: { PATH, DSH_HOME: scratch() },
    })
    assert.equal(code, 0, output)
    assert.match(output, /headless: standard, updated/)
    assert.equal(installedVersion(), '9.1.0')
  })

  await t.test('setup switches a bundle back on, and remove ends when its folder is missing', async () => {
    const copy = copyOfHome(dsh)
    const manifest = 'profiles/headless/package.json'
    writeFiles(copy.home, { [manifest]: copy.read(manifest).replace(/,\s*"dsh-supreme"\s*\]/, ']') })
    assert.match((await copy.succeed(['setup', ...HEADLESS])).stdout, /PASS +Profiles +headless: standard, installed/)
    rmSync(join(copy.home, 'profiles/headless/node_modules/dsh-supreme'), { recursive: true })
    const { check } = await copy.json(['remove', ...HEADLESS], { timeout: 60_000 })
    assert.equal(check('bundle').status, 'pass')
    assert.doesNotMatch(copy.read(manifest) + copy.read('profiles/headless/pnpm-lock.yaml'), /supreme/)
    assert.equal((await copy.turn()).code, 0)
  })

  await t.test("remove leaves the user's rows and the records, and dsh runs on", async () => {
    const records = dsh.audit()
    assert.match((await dsh.succeed(['remove', ...HEADLESS])).stdout, /PASS +headless: bundle.*until it restarts/s)
    assert.equal(dsh.read(PATCH), USER_ROWS)
    assert.doesNotMatch(
      dsh.read('profiles/headless/package.json') + dsh.read('profiles/headless/pnpm-lock.yaml'),
      /supreme/,
    )
    assert.equal((await dsh.turn()).code, 0)
    assert.deepEqual(dsh.audit(), records)
  })

  await t.test('remove works without a dsh, and twice', async () => {
    const { check } = await dsh.json(['remove', '--dsh', join(home, 'gone')])
    assert.deepEqual([check('bundle').profile, check('bundle').status], ['web', 'warn'])
    assert.doesNotMatch(dsh.read('profiles/web/package.json'), /supreme/)
    assert.ok(!existsSync(join(home, 'profiles/web/node_modules/dsh-supreme')))
    assert.deepEqual(readdirSync(join(home, 'supreme/packages')), [])
    assert.match((await dsh.succeed(['remove'])).stdout, /^Nothing to remove/)
  })
})

test('a new profile gets its app, and --free-only grants nothing, then or later', async () => {
  const dsh = realHome(QUICK_BOOT)
  const profile = ['--profile', 'ci job']
  await dsh.succeed(['setup', ...profile, '--app', 'headless', '--composition', 'core', '--free-only'])
  const { json, check } = await dsh.json(['setup', ...profile])
  assert.deepEqual([json.profiles[0].composition, check('audit-record').status], ['core', 'skip'])
  assert.equal(readGrants(supremeDir(dsh.home)).size, 0)
  const model = await scriptedModel()
  const { code, output } = await dsh.supreme(['dsh', ...profile, 'task'], { env: model.env })
  assert.deepEqual([code, model.requests], [1, []])
  assert.match(output, /bin.supreme(\.cmd)?.? allow route/)
})

test(
  'a linked profile that dsh left without an app gets one, and a linked checkout is replaced unharmed',
  posixOnly,
  async () => {
    const checkout = anotherRelease('0.0.1').folder
    const dsh = realHome({ ...QUICK_BOOT, 'profiles/.keep': '' })
    const folder = scratch()
    symlinkSync(folder, join(dsh.home, 'profiles/work'))
    await dsh.startDsh(['plugin', '--profile', 'work', 'add', checkout]).done
    const before = contentsOf(checkout)
    const { json, output } = await dsh.json(['setup', '--profile', 'work', '--app', 'headless'], {
      env: { CI: 'true' },
    })
    assert.ok(json.ok, output)
    const {
      dependencies,
      dsh: { profile },
    } = JSON.parse(dsh.read('profiles/work/package.json'))
    assert.deepEqual(profile.bundles, ['@deepseek-ai/dsh-base', '@deepseek-ai/dsh-headless', 'dsh-supreme'])
    assert.match(dependencies['dsh-supreme'], /^file:.*\.tgz$/)
    assert.deepEqual(contentsOf(checkout), before)
  },
)

test('the route really in use is granted, in tokens if unpriced; a running dsh is told to restart', async () => {
  const dsh = realHome({
    ...USED_PROFILE,
    ...QUICK_BOOT,
    [PATCH]: '- { id: agent-default-model, config: { provider: deepseek-official, model: unlisted } }\n',
  })
  const model = await scriptedModel(() => new Promise(() => {}))
  const running = dsh.startDsh([...HEADLESS, 'task'], { env: model.env })
  try {
    await until(() => model.requests.length, 'dsh is in a turn')
    const { json, check } = await dsh.json(['setup', ...HEADLESS])
    assert.deepEqual(json.granted, [{ route: 'deepseek-official/unlisted', dailyTokens: 5_000_000 }])
    assert.match(check('running').detail, new RegExp(`pid ${running.child.pid}.*until it restarts`))
    const removal = await dsh.json(['remove'])
    assert.deepEqual([removal.code, removal.check('running').status], [0, 'warn'])
  } finally {
    running.child.kill('SIGKILL')
  }
})

test('a failing pnpm is quoted, and the profile is as it was', async () => {
  const dsh = realHome({ ...USED_PROFILE, 'profiles/headless/pnpm-workspace.yaml': 'packages: [unclosed\n' })
  const before = contentsOf(join(dsh.home, 'profiles'))
  const { code, check } = await dsh.json(['setup', ...HEADLESS])
  assert.equal(code, 2)
  assert.match(check('bundle').detail, /^dsh plugin add .* exited with code 1:.*flow collection/s)
  assert.deepEqual(contentsOf(join(dsh.home, 'profiles')), before)
  assert.ok(!existsSync(join(dsh.home, 'supreme/grants.jsonl')))
})

test('a dsh that only exits 0 proves nothing', async () => {
  const manifest = JSON.stringify({ name: '@deepseek-ai/dsh', version: '0.1.5-rc.1', bin: 'bin.js' })
  const dsh = realHome()
  const { code, check } = await dsh.json(['setup', '--dsh', scratch({ 'package.json': manifest, 'bin.js': '' })])
  assert.equal(code, 2)
  assert.match(check('bundle').detail, /exited with code 0, but the bundle is not in profile/)
  assert.match(check('bundle').fix, /setup --pinned$/)
  assert.deepEqual(readdirSync(join(dsh.home, 'profiles')), [])
})

test('wrong flags and --no-upstream-build stop before anything is installed', async () => {
  const env = { DSH_UPSTREAM_ROOT: undefined, SUPREME_RUNTIME_DIR: scratch() }
  for (const [args, expected] of [
    [['--no-upstream-build', '--pinned'], /dsh was not found, and --no-upstream-build forbids/],
    [['--upstream-ref', 'v1'], /Add --source git/],
    [['--pinned', '--dsh', '.'], /each choose a dsh/],
    [['--profile', '../x'], /cannot be a profile's name/],
    [['--set', 'supreme-policy.budget.dailyToken=1'], /dailyTokens/],
  ] as const) {
    const { code, stderr } = await realHome().supreme(['setup', ...args], { env })
    assert.equal(code, 2)
    assert.match(stderr, expected)
  }
  assert.deepEqual(readdirSync(env.SUPREME_RUNTIME_DIR), [])
})
