import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { QUICK_BOOT } from '../rig/home.ts'
import { HEADLESS, PATCH, realHome, USED_PROFILE } from '../rig/installation.ts'
import { supreme } from '../rig/process.ts'
import { scratch } from '../rig/scratch.ts'

const TEAM = `- id: supreme-policy
  config:
    budget: { dailyUsd: 20 }
    rules: [{ id: no-publish, effect: deny, commands: ['^npm publish'] }]
- id: agent-default-model
  config: { model: deepseek-v4-pro }
`
const teamFile = (text = TEAM) => join(scratch({ 'team.yml': text }), 'team.yml')

function atTerminal(input) {
  const preload = scratch({ 'tty.cjs': 'process.stdin.isTTY = process.stderr.isTTY = true' })
  return { input, env: { NODE_OPTIONS: `--require ${JSON.stringify(join(preload, 'tty.cjs'))}` } }
}

test("check --with judges by a file's rules where nothing is installed, and refuses a file that is wrong", async () => {
  const check = (file) => supreme(['check', '--composition', 'core', '--with', file, '--', 'npm publish'])
  assert.match((await check(teamFile(Buffer.from(`\ufeff${TEAM}`, 'utf16le')))).stdout, /^deny {2}no-publish/)
  const { code, stderr } = await check(teamFile(TEAM.replace("'^npm publish'", '"^npm publish\\b"')))
  assert.equal(code, 2)
  assert.match(stderr, /control character.*team\.yml:4/)
})

test("a team's file, from setup through a change and an override to remove and back", async (t) => {
  const dsh = realHome({ ...USED_PROFILE, ...QUICK_BOOT })
  const team = teamFile()
  await dsh.succeed(['setup', ...HEADLESS, '--with', team, '--set', 'supreme-policy.budget.dailyUsd=50'])

  await t.test('an override is a warning, and fails a strict check', async () => {
    assert.match((await dsh.succeed(['compose', '--check'])).stdout, /WARN.*overrides supreme-policy\.budget\.dailyUsd/)
    const strict = await dsh.json(['compose', '--check', '--strict'])
    assert.deepEqual([strict.code, strict.check('override').status], [1, 'fail'])
  })

  await t.test('check --with adds to what is installed, and writes nothing', async () => {
    const before = dsh.read(PATCH)
    const more = teamFile('- {id: supreme-policy, config: {rules: [{id: no-make, effect: ask, commands: [^make]}]}}')
    const input = '{"command":"make","expect":"ask"}\n{"command":"npm publish","expect":"deny"}'
    await dsh.succeed(['check', '--with', more, '--jsonl', '-'], { input })
    assert.equal(dsh.read(PATCH), before)
  })

  await t.test('a change to the file is shown, and waits until it is agreed to', async () => {
    writeFileSync(team, readFileSync(team, 'utf8').replace('npm publish', 'never'))
    const unrelated = await dsh.succeed(['compose', '--set', 'supreme-policy.lang=en'])
    assert.match(unrelated.stderr, /team\.yml changed since.*^- +- \^npm publish\n\+ +- \^never/ms)
    assert.match(unrelated.stdout, /WARN.*not applied yet\. It changes supreme-policy\.rules\[no-publish\]/)
    const checked = await dsh.supreme(['compose', '--check'])
    assert.equal(checked.code, 1)
    assert.match(checked.stdout, /^FAIL .*drift +.*team\.yml changed, and that is not applied yet/m)
    assert.doesNotMatch(checked.stdout, /^PASS/m)
    assert.equal((await dsh.supreme(['compose', '--with', team], atTerminal('n\n'))).code, 2)
    assert.match(dsh.read(PATCH), /npm publish/)
    await dsh.succeed(['compose', 'standard'], atTerminal('y\n'))
    assert.doesNotMatch(dsh.read(PATCH), /npm publish/)
  })

  await t.test('remove says what goes, and setup offers it back', async () => {
    const composed = dsh.read(PATCH)
    const { stdout } = await dsh.succeed(['remove'])
    assert.match(stdout, /--with .*team\.yml, --set supreme-policy\.budget\.dailyUsd.*agent-default-model\.model/s)
    const { check } = await dsh.json(['setup', ...HEADLESS])
    assert.doesNotMatch(dsh.read(PATCH), /dailyUsd/)
    assert.match(check('choices').fix, /compose --profile headless standard --with .*dailyUsd=50/)

    await dsh.succeed(['remove'])
    const { stderr } = await dsh.succeed(['setup', ...HEADLESS], atTerminal('y\n'))
    assert.match(stderr, /Before it was removed, headless had .*team\.yml/)
    assert.equal(dsh.read(PATCH), composed)
  })
})
