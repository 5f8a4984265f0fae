import assert from 'node:assert/strict'
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { linkedHome, QUICK_BOOT, STOCK_ROUTE } from '../rig/home.ts'
import { HEADLESS, PATCH, realHome } from '../rig/installation.ts'
import { bash } from '../rig/model.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { contents } from './doctor/homes.ts'

const teamRows = (dailyUsd) => {
  const rules = [{ id: 'no-greeting', effect: 'deny', commands: ['^echo hello'] }]
  return JSON.stringify([{ id: 'supreme-policy', config: { rules, budget: { dailyUsd } } }])
}

test('status shows what is governed, spend, stops and drift, and doctor mends damaged choices', async (t) => {
  const dsh = realHome(QUICK_BOOT)
  const team = join(scratch({ 'team.yml': teamRows(5) }), 'team.yml')
  await dsh.succeed(['setup', ...HEADLESS, '--with', team])
  await dsh.turn([bash('echo hello')])

  await t.test('after a turn, and without changing a file', async () => {
    writeFiles(dsh.home, { 'profiles/loose/package.json': '{' })
    const untouched = [contents(dsh.home), contents(join(dsh.home, 'supreme'))]
    const { stdout } = await dsh.succeed(['status'])
    assert.match(stdout, /^PASS {2}Governed +headless \(standard\), on dsh \S+\. Not governed: loose\.$/m)
    assert.match(stdout, /^ +Today's budget for all models: \$0\.\d+ of \$5\.00\.$/m)
    assert.match(stdout, /^ +Stops +\S+ \S+ \w+: echo hello \(no-greeting, denied\)$/m)
    const { json } = await dsh.json(['status'])
    const spent = dsh.records('spend').reduce((sum, { costUsd }) => sum + costUsd, 0)
    const { route, cap, used, left, resetsAt } = json.spend.limits[0]
    assert.deepEqual([json.spend.todayUsd, route, cap, used, left], [spent, STOCK_ROUTE, 10, spent, 10 - spent])
    assert.ok(spent > 0 && Date.parse(resetsAt) > Date.now())
    assert.deepEqual([json.canRun, json.stops.map(({ rule }) => rule)], [true, ['no-greeting']])
    assert.deepEqual([contents(dsh.home), contents(join(dsh.home, 'supreme'))], untouched)
    assert.equal((await dsh.supreme(['status', '--profile', 'loose'])).code, 1)
  })

  await t.test("drift warns: the team's file changed, or a row overrides ours", async () => {
    const patch = dsh.read(PATCH)
    writeFileSync(team, teamRows(7))
    appendFileSync(join(dsh.home, PATCH), '- { id: supreme-verifier, disabled: true }\n')
    const { stdout } = await dsh.succeed(['status'])
    assert.match(stdout, /^WARN {2}Drift$/m)
    assert.match(stdout, /team\.yml changed, and that is not applied yet/)
    assert.match(stdout, /this row turns supreme-verifier off/)
    writeFileSync(join(dsh.home, PATCH), patch)
  })

  await t.test('a patch that dsh cannot read stops the next turn', async () => {
    writeFiles(dsh.home, { 'cordis.patch.yml': '- [' })
    const { code, stdout } = await dsh.supreme(['status'])
    assert.equal(code, 1)
    assert.match(stdout, /cordis\.patch\.yml:\d+: it is not valid YAML.*\nThe next turn cannot run in headless\.\n$/s)
    writeFiles(dsh.home, { 'cordis.patch.yml': '[]' })
  })

  await t.test('so does a bundle that has lost a file', async () => {
    const plugins = join(dsh.home, 'profiles/headless/node_modules/dsh-supreme/dist/plugins')
    const file = join(plugins, /chunk-\w+\.js/.exec(readFileSync(join(plugins, 'policy.js'), 'utf8'))[0])
    renameSync(file, `${file}.gone`)
    const { code, stdout } = await dsh.supreme(['status'])
    renameSync(`${file}.gone`, file)
    assert.equal(code, 1)
    assert.match(stdout, /bundle is incomplete: .*chunk-\w+\.js is missing/)
  })

  await t.test('damaged choices are worked out again from the rows', async () => {
    const file = join(dsh.home, 'supreme/profiles/headless/choices.json')
    writeFileSync(file, readFileSync(file, 'utf8').slice(0, 40))
    assert.equal((await dsh.json(['status'])).check('choices').status, 'fail')
    assert.match((await dsh.succeed(['doctor', '--fix', '--yes', ...HEADLESS])).stdout, /Repairs +Work out the choices/)
    await dsh.succeed(['compose', '--check', ...HEADLESS])
    assert.match((await dsh.succeed(['compose', ...HEADLESS])).stdout, /Your choices:.*no-greeting.*From the comp/s)
  })
})

test('no command lets a rule, a path or an argument forge a GitHub annotation', async () => {
  const forged = 'x\n::error::forged\n  ::warning::forged ##[error]forged'
  const rules = [{ id: 'stop', effect: 'deny', commands: ['^ls'], reason: forged }]
  const dsh = linkedHome({ config: { 'supreme-policy': { rules } }, rows: [{ id: forged }] })
  const commands = [['check', '--', 'ls'], ['doctor', '--quick'], ['compose'], ['compose', forged], ['allow', forged]]
  for (const args of [...commands, ['check', '--json', '--', 'ls'], ['status', '--profile', forged]]) {
    const { output } = await dsh.supreme(args, { env: { ...runtimeEnv(), COLUMNS: '40' } })
    assert.match(output, /forged/, args[0])
    assert.doesNotMatch(output, /^\s*::|##\[/m, args[0])
  }
  const { stdout } = await dsh.supreme(['check', '--json', '--', 'ls'], { env: runtimeEnv() })
  assert.match(JSON.stringify(JSON.parse(stdout)), /##\[error\]forged/)
})
