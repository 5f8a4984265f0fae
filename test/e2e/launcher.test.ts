import assert from 'node:assert/strict'
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { readPack } from '../../cli/profile/bundle/pack.ts'
import { runningDsh } from '../../cli/profile/running.ts'
import { installAt } from '../../cli/runtime/install.ts'
import { dshLauncherPath, installLauncher } from '../../cli/setup/launcher.ts'
import { launcherPath } from '../../lib/store/locations.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { HEADLESS } from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { isolated, run, start } from '../rig/process.ts'
import { needsPip } from '../rig/programs.ts'
import { runtime } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'

const posixOnly = { skip: process.platform === 'win32' }
const { node } = runtime()
process.env.SUPREME_RUNTIME_DIR = isolated.SUPREME_RUNTIME_DIR

/** Leaves in a home what `setup` would for the dsh at `location`. */
async function addLaunchers(home: string, location: string, line: string) {
  writeFiles(home, { 'supreme/dsh.json': JSON.stringify({ v: 1, source: 'named', location, line, node }) })
  await installLauncher(home, readPack(), { ...installAt(location, 'named'), node })
}

function standIn(source: string) {
  const manifest = { name: '@deepseek-ai/dsh', version: '1.0.0', bin: 'lib/bin.js', engines: { node: '*' } }
  return join(scratch({ 'dsh/package.json': JSON.stringify(manifest), 'dsh/lib/bin.js': source }), 'dsh')
}

test(
  'a launcher runs dsh in its own Node, unless there is another dsh to run or something to say',
  posixOnly,
  async () => {
    const { home } = linkedHome({ profiles: ['headless'] })
    const echo = `
    console.log(JSON.stringify([process.argv.slice(2), process.execArgv, process.env.DSH_HOME, require('fs').readFileSync(0, 'utf8')]))
    process.exitCode = 7`
    await addLaunchers(home, standIn(echo), '0.1')
    const env = { NODE_OPTIONS: `--require ${join(scratch({ 'a.cjs': "console.error('a Node')" }), 'a.cjs')}` }
    const args = [...HEADLESS, '--json', 'a "b" $c', '']
    for (const [launcher, ...verb] of [[launcherPath(home), 'dsh'], [dshLauncherPath(home)]]) {
      const { code, stdout, stderr } = await run(launcher, [...verb, ...args], { env, input: 'typed' })
      assert.deepEqual([code, JSON.parse(stdout), stderr], [7, [args, [], home, 'typed'], 'a Node\n'])
    }

    const launch = (words: string[], env = {}) => run(dshLauncherPath(home), words, { env })
    assert.equal((await launch(args, { DSH_UPSTREAM_ROOT: standIn("console.log('other')") })).stdout, 'other\n')
    const ungoverned = await launch(['web'])
    assert.deepEqual([ungoverned.code, JSON.parse(ungoverned.stdout)[0]], [7, ['web']])
    assert.match(ungoverned.stderr, /"web" is NOT governed/)
    const missing = await launch(args, { DSH_UPSTREAM_ROOT: join(home, 'absent') })
    assert.deepEqual([missing.code, missing.stdout], [2, ''])
    assert.match(missing.stderr, /absent, named by .* does not exist/s)
  },
)

test('a dsh that a launcher runs is seen to be running, and gets its signals', posixOnly, async () => {
  const { home } = linkedHome()
  const source = `process.on('SIGTERM', () => process.exit(9)); setTimeout(() => {}, 6e4); console.log('up')`
  await addLaunchers(home, standIn(source), '0.1')
  const { child, output, done } = start('./supreme', ['dsh', 'web'], { cwd: dirname(launcherPath(home)) })
  await until(() => output.stdout, 'dsh is up')
  const running = await runningDsh(home)
  child.kill('SIGTERM')
  assert.deepEqual(
    running.map(({ pid, profile }) => [pid, profile]),
    [[child.pid, 'web']],
  )
  assert.equal((await done).code, 9)
})

const rootConfig = (home: string) => join(home, 'profiles/headless/cordis.yml')

/** Does to `cordis.yml`, all the time, what another dsh does for a moment as it starts. */
async function amidOtherStarts<Result>(home: string, work: () => Promise<Result>) {
  const timer = setInterval(() => writeFileSync(rootConfig(home), ''), 1)
  return work().finally(() => clearInterval(timer))
}

/** A turn through the launcher. Returns the names of the variables that the agent's command has and the user has not. */
async function turn(home: string, runtimeFolder: string) {
  const model = await scriptedModel([bash(`${node} -p 'Object.keys(process.env).join(" ")'`)])
  const env = { ...model.env, SUPREME_RUNTIME_DIR: runtimeFolder, NODE_COMPILE_CACHE: undefined }
  const { code, stdout, stderr } = await run(launcherPath(home), ['dsh', ...HEADLESS, 'task'], { env })
  assert.deepEqual([code, stdout.trim(), stderr], [0, 'done', ''])
  return model.requests[1].results[0].split(/\s/).filter((name: string) => !(name in isolated))
}

function assertNothingLeaks(added: string[]) {
  assert.ok(added.includes('SUPREME_NODE'), added.join())
  assert.deepEqual(
    added.filter((name) => /^(NODE|V8|UV)_/.test(name)),
    [],
  )
}

test('0.2 starts beside other starts, keeps its compiled code, and does without it if damaged', posixOnly, async () => {
  const { home } = linkedHome({ source: 'wheel', profiles: ['headless'], grants: ['deepseek-official/*'] })
  await addLaunchers(home, runtime('wheel').entry, '0.2')
  const folder = join(scratch(), "it's 100% 测试")
  assertNothingLeaks(await amidOtherStarts(home, () => turn(home, folder)))
  const entries = readdirSync(join(folder, 'compiled'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
  assert.ok(entries.length > 100)

  const damages = [
    (file: string) => truncateSync(file, statSync(file).size >> 1),
    (file: string) => writeFileSync(file, readFileSync(file).fill(7, 40)),
    (file: string) => writeFileSync(file, readFileSync(file).fill(255, 4)),
    (file: string) => writeFileSync(file, ''),
  ]
  for (const [index, file] of entries.entries()) damages[index % damages.length](file)
  await turn(home, folder)
})

test('0.1 starts beside other starts, with a cache that cannot be written', posixOnly, async () => {
  const { home } = linkedHome({ source: 'npm', profiles: ['headless'], grants: ['deepseek-official/*'] })
  await addLaunchers(home, runtime('npm').entry, '0.1')
  assertNothingLeaks(await amidOtherStarts(home, () => turn(home, scratch({ compiled: 'A file, not a folder.' }))))

  // Nor does it empty the file under a dsh that was started by hand.
  const dump = () => run(dshLauncherPath(home), [...HEADLESS, '--dump-config'])
  await dump()
  const { mtimeMs, size } = statSync(rootConfig(home))
  assert.equal((await dump()).code, 0)
  assert.deepEqual([size > 0, statSync(rootConfig(home)).mtimeMs], [true, mtimeMs])
})

const pip = needsPip()

test("pip's executable starts beside other starts, and hands on only the user's NODE_OPTIONS", pip, async () => {
  const tells = inlinePlugin(
    'tells',
    'export const apply = () => void console.error("pkg" in process, process.env.NODE_OPTIONS)',
  )
  const { home } = linkedHome({
    source: 'wheel',
    profiles: ['headless'],
    rows: [tells],
    grants: ['deepseek-official/*'],
  })
  await addLaunchers(home, pip.script, '0.2')
  const model = await scriptedModel()
  const env = { ...model.env, NODE_OPTIONS: '--no-deprecation' }
  const { code, stderr } = await amidOtherStarts(home, () => run(dshLauncherPath(home), [...HEADLESS, 'task'], { env }))
  assert.equal(code, 0, stderr)
  assert.match(stderr, /^true --no-deprecation$/m)
})
