import assert from 'node:assert/strict'
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { linkedHome } from '../rig/home.ts'
import { anotherRelease, HEADLESS } from '../rig/installation.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { runtimeEnv } from '../rig/runtime.ts'

test('a governed headless turn runs an ordinary command', async () => {
  const { code, results, output } = await linkedHome({ composition: 'supreme' }).turn([bash('echo $((6 * 7))')])
  assert.equal(code, 0, output)
  assert.match(results[0], /42/)
})

test('a governed web session runs an ordinary command', async () => {
  const { answers, results } = await linkedHome({ composition: 'supreme' }).converse(['Go'], [bash('echo $((6 * 7))')])
  assert.deepEqual(answers, [{ kind: 'completed' }])
  assert.match(results[0], /42/)
})

test('an unknown key stops the boot, naming the row, the key and the right spelling', async () => {
  const { code, output, requests } = await linkedHome({
    config: { 'supreme-policy': { budget: { dailyToken: 1 } } },
  }).turn()
  assert.equal(code, 1)
  assert.match(output, /supreme-policy\.budget\.dailyToken: unknown key\. Did you mean "dailyTokens"\?/)
  assert.equal(requests.length, 0)
})

test('without the policy no agent runs', async () => {
  const { code, requests } = await linkedHome({ rows: [{ id: 'supreme-policy', disabled: true }] }).turn()
  assert.equal(code, 1)
  assert.equal(requests.length, 0)
})

const inProfile = (home: string, path: string) => join(home, 'profiles/headless', path)

/** Puts a release with these files in place of the bundle. */
function damage(home: string, files: Record<string, string>) {
  const link = inProfile(home, 'node_modules/dsh-supreme')
  rmSync(link)
  symlinkSync(anotherRelease('0.1.0', files).folder, link, 'junction')
}

const LOSSES = {
  'is missing': [(home) => rmSync(inProfile(home, 'node_modules/dsh-supreme')), /listed but not installed/],
  'is unreadable': [(home) => damage(home, { 'compositions/bundle.patch.yml': '- [' }), /not valid YAML/],
  'is switched off': [
    (home) => {
      const file = inProfile(home, 'package.json')
      writeFileSync(file, readFileSync(file, 'utf8').replace(',"dsh-supreme"]', ']'))
    },
    /switched off/,
  ],
}

for (const [loss, [lose, cause]] of Object.entries(LOSSES)) {
  test(`when the bundle ${loss} no agent runs, and the launcher says why and how to go on`, async () => {
    const dsh = linkedHome()
    lose(dsh.home)
    const model = await scriptedModel()
    const { code, stderr } = await dsh.supreme(['dsh', ...HEADLESS, 'task'], { env: { ...runtimeEnv(), ...model.env } })
    assert.deepEqual([code, model.requests], [1, []])
    assert.match(stderr, cause)
    assert.match(stderr, /^supreme: No agent runs.* setup --profile headless\n.* remove --profile headless\n/s)
  })
}

test('a bundle that is switched off in mid-turn takes the agent with it', async () => {
  const dsh = linkedHome({ source: 'wheel', rows: [{ id: 'hmr', disabled: false }] })
  const { code, requests } = await dsh.turn(({ step }) => {
    if (step > 0) return undefined
    LOSSES['is switched off'][0](dsh.home)
    return bash('sleep 30')
  })
  assert.deepEqual([code, requests.length], [1, 1])
})

test("a row of the user's that replaces the agent loop's inject keeps its effect, and the gate holds", async () => {
  const dsh = linkedHome()
  const mine = '- { id: agent-loop, inject: [timer] }\n'
  writeFileSync(inProfile(dsh.home, 'cordis.patch.yml'), mine)
  const composed = await dsh.supreme(['compose', 'standard', ...HEADLESS], { env: runtimeEnv() })
  assert.equal(composed.code, 0, composed.output)
  assert.ok(readFileSync(inProfile(dsh.home, 'cordis.patch.yml'), 'utf8').endsWith(mine))
  LOSSES['is switched off'][0](dsh.home)
  const { code, requests } = await dsh.turn()
  assert.deepEqual([code, requests], [1, []])
})

test('no agent runs while a verifier or workflow policy that is on has failed to load', async () => {
  for (const [plugin, rows] of [
    ['verifier', []],
    ['workflow-policy', [{ id: 'supreme-workflow-policy', disabled: false }]],
  ]) {
    const dsh = linkedHome({ rows })
    damage(dsh.home, { [`dist/plugins/${plugin}.js`]: 'throw new Error("damaged")' })
    const { code, requests, sideRequests, stderr } = await dsh.turn()
    assert.deepEqual([code, requests, sideRequests], [1, [], []])
    assert.match(stderr, new RegExp(`supreme-${plugin}`))
  }
  const { code, output } = await linkedHome({ rows: [{ id: 'supreme-verifier', disabled: true }] }).turn()
  assert.equal(code, 0, output)
})

test("a session's log goes along with requests only if the user asks for that", async () => {
  const isUploaded = async (rows) =>
    'dsh_session_log' in (await linkedHome({ source: 'wheel', rows }).turn()).requests[0].body
  assert.equal(await isUploaded([]), false)
  assert.equal(await isUploaded([{ id: 'session-log-deepseek', config: { enabled: true } }]), true)
  const { code, stderr } = await linkedHome({ source: 'npm' }).turn()
  assert.deepEqual([code, stderr], [0, ''])
})
