// Run under Wine by scripts/windows/run.ts. The tests follow one home from setup to remove.
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runChild } from '../../cli/os/child.ts'
import { withPath } from '../../cli/os/search-path.ts'
import { launcherPath } from '../../lib/store/locations.ts'
import { call, scriptedModel } from '../rig/model.ts'
import { supreme, supremeJson } from '../rig/process.ts'
import { runtime, runtimeEnv } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'

const MINE = '\uFEFF# 我的配置\r\n- id: tool-todo\r\n  disabled: true\r\n'
const HEADLESS = ['--profile', 'headless']

const home = scratch({
  // Its image library does not load under Wine.
  'cordis.patch.yml': '- { id: attachment-local, disabled: true }\n',
  'profiles/headless/cordis.patch.yml': MINE,
})
const patch = join(home, 'profiles/headless/cordis.patch.yml')
const manifest = join(home, 'profiles/headless/package.json')
const workspace = scratch()
const options = (env = {}) => ({ cwd: workspace, timeout: 600_000, env: { ...runtimeEnv(), DSH_HOME: home, ...env } })

async function succeeds(...args) {
  const { code, json, output } = await supremeJson(args, options())
  assert.equal(code, 0, output)
  return json
}

test('setup installs the bundle with the real dsh and pnpm, and a second run changes nothing', async () => {
  await succeeds('setup', ...HEADLESS)
  const text = readFileSync(patch, 'utf8')
  assert.ok(text.endsWith(MINE.slice(1)))
  const { checks } = await succeeds('setup', ...HEADLESS)
  assert.match(checks.find(({ id }) => id === 'bundle').detail, /unchanged/, readFileSync(manifest, 'utf8'))
  assert.equal(readFileSync(patch, 'utf8'), text)
})

test('the launcher is a batch file that acts on its home', async () => {
  const { stdout, output } = await runChild(launcherPath(home), ['allow', 'list'], {
    env: withPath(runtime().path, 'first'),
  })
  assert.match(stdout, /deepseek-official/, output)
})

test('compose applies a rule, which then stops a call in a real turn', async () => {
  await succeeds(
    'compose',
    'supreme',
    '--set',
    'supreme-policy.rules=[{id: no-notes, effect: deny, paths: ["notes/**"]}]',
  )
  await succeeds('compose', '--check')
  const write = (file_path) => call('write', { file_path, content: 'hi' })
  const model = await scriptedModel([write('文件 a.txt'), write('NOTES\\b.txt')])
  const { code, output } = await supreme(['dsh', ...HEADLESS, 'write "two" files'], options(model.env))
  model.close()
  assert.equal(code, 0, output)
  assert.equal(readFileSync(join(workspace, '文件 a.txt'), 'utf8'), 'hi')
  assert.match(model.requests.at(-1).results[1], /no-notes/)
  assert.match(model.requests[0].prompt, /write "two" files/)
})

test('report, check and completion run', async () => {
  await succeeds('report', '--html', 'report.html')
  assert.match(readFileSync(join(workspace, 'report.html'), 'utf8'), /no-notes/)
  const judged = await supreme(['check', '--shell', 'pwsh', '--', 'Remove-Item -Recurse $home'], options())
  assert.equal(judged.code, 1, judged.output)
  assert.match((await succeeds('completion', 'powershell')).script, /Register-ArgumentCompleter/)
})

/** Wine's powershell.exe is a stub, so whatever needs a shell command to run cannot pass. */
const unexpectedFailures = ({ checks }, needingShell) =>
  checks.filter(({ id, status }) => status === 'fail' && !needingShell.includes(id))

test('verify passes every gate that needs no shell', async () => {
  const { json } = await supremeJson(['verify'], options())
  assert.deepEqual(unexpectedFailures(json, ['shell']), [])
  assert.ok(json.checks.filter(({ status }) => status === 'pass').length > 20)
})

test('doctor finds a manifest saved with a BOM, and repairs it', async () => {
  const clean = readFileSync(manifest, 'utf8')
  await succeeds('doctor', '--quick')
  writeFileSync(manifest, `\uFEFF${clean}`)
  assert.equal((await supreme(['doctor', '--quick'], options())).code, 1)
  const { json } = await supremeJson(['doctor', '--fix', '--yes'], options())
  assert.deepEqual(unexpectedFailures(json, ['sandbox']), [])
  assert.equal(readFileSync(manifest, 'utf8'), clean)
})

test("remove leaves the user's file as it was", async () => {
  const { checks } = await succeeds('remove')
  assert.equal(checks[0].status, 'pass', checks[0].detail)
  assert.equal(readFileSync(patch, 'utf8'), MINE)
})
