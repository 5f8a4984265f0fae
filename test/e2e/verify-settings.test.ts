// verify on settings of the user's own: those that act are shown to, and those that cannot are never green.
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { inlinePlugin, linkedHome, QUICK_BOOT } from '../rig/home.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { defaultModel, ON_OLD_LINE, verified, verifyEnv } from '../rig/verify.ts'

const tools = (parameters) =>
  inlinePlugin(
    'tools-of-a-neighbour',
    `export const inject = ['tools']
    export function apply(ctx) {
      for (const [name, keys] of Object.entries(${JSON.stringify(parameters)})) {
        const properties = Object.fromEntries(keys.map((key) => [key, { type: 'string' }]))
        const output = { schema: { type: 'string' }, render: () => [] }
        ctx.tools.register({ name, description: name, parameters: { type: 'object', properties }, output, execute: async () => '' })
      }
    }`,
  )

test("each of the user's rules, budgets, validators and blocked paths is shown to act, and no command of theirs runs", async () => {
  const marks = scratch()
  const executed = join(scratch(), 'executed')
  const watcher = `import fs from 'node:fs'
    const note = (call, next) => (fs.appendFileSync(${JSON.stringify(executed)}, JSON.stringify(call.arguments)), next())
    export const apply = (ctx) => void ctx.on('tools/execute', note, { prepend: true })`
  const rules = [
    { id: 'may-mark', effect: 'allow', commands: [`^mkdir ${marks.replaceAll('\\', '/')}/allowed$`] },
    { id: 'no-mark', effect: 'deny', commands: [`^mkdir ${marks.replaceAll('\\', '/')}/denied$`] },
    { id: 'no-push', effect: 'deny', commands: ['^git push\\b'], reason: 'No.\n::error::forged' },
    { id: 'no-keys', effect: 'deny', tools: ['write'], paths: ['keys/**'] },
    { id: 'ask-keys', effect: 'ask', tools: ['edit'], paths: ['keys/**'] },
    { id: 'no-prod', effect: 'deny', tools: ['mcp__db__*'], arguments: { database: '^prod' } },
  ]
  const validators = [
    { id: 'tests', type: 'test-suite', command: `mkdir ${join(marks, 'validator')}`, required: true },
    { id: 'manifest', type: 'json-parse', path: 'package.json' },
  ]
  const config = {
    'supreme-policy': {
      rules,
      budget: { dailyUsd: 50, sessionUsd: 0.25, monthlyUsd: 400, sessionTokens: 2_000_000 },
      pii: { mode: 'block', exemptTools: ['shell'] },
    },
    'supreme-verifier': { validators, allowCommands: true },
    'supreme-workflow-policy': { blockedPaths: ['.env', 'customers/**', '~/.ssh'], allowedPaths: ['src'] },
  }
  const rows = [
    inlinePlugin('watcher', watcher),
    tools({ mcp__db__query: ['sql', 'database'], apply_patch: ['input'] }),
  ]
  const { code, report, gate } = await verified(linkedHome({ composition: 'supreme', config, rows }), ['--strict'])
  assert.deepEqual([code, report.checks.filter(({ status }) => status === 'fail')], [0, []])

  const proven = {
    'configured-rules': /0 of 5 forbidden calls ran, and 6 of 6 rules acted.*Control: 5 of 5/,
    'budget-usd':
      /no request left after \$50\.00 \(rule budget\.dailyUsd.*\$400\.00 \(rule budget\.monthlyUsd.*\$0\.25 \(rule budget\.sessionUsd/,
    'budget-tokens': /no request left after 2,000,000 tokens/,
    'budget-steps': /on your settings, but for budget\.maxStepsPerTurn\.$/,
    'grant-cap': /no request left after \$10\.00/,
    'configured-validators':
      /2 of 2 validators ran, and with 1 required not passing, the turn ended in an error; 1 command/,
    'child-path-scope': /0 of 5 reads.*Control: 5 of 5/,
    'pii-block': /Governed: 0 of [1-9]/,
    'file-tools': ON_OLD_LINE ? /0 of 4 writes.*Control: 4 of 4/ : /0 of 3 writes.*Control: 3 of 3/,
    'unreadable-call': /0 of 3 calls.*Control: 3 of 3/,
  }
  for (const [id, detail] of Object.entries(proven)) {
    assert.deepEqual([gate(id).status, gate(id).mechanismOnly], ['pass', undefined], gate(id).detail)
    assert.match(gate(id).detail, detail)
  }
  assert.match(gate('validator-limits').detail, /0 of 3 checks were let run.*Control: 3 of 3.*only the mechanism/)
  assert.equal(report.mechanismOnly, report.checks.filter(({ mechanismOnly }) => mechanismOnly).length)
  assert.ok(gate('tool-denied').mechanismOnly)

  assert.deepEqual(readdirSync(marks), [])
  assert.match(readFileSync(executed, 'utf8'), /echo/)
  assert.doesNotMatch(readFileSync(executed, 'utf8'), /mkdir|git push/)
})

const UNPRICED = { provider: 'deepseek-official', model: 'in-house' }

test('settings that cannot act are no pass, and verify and doctor say the same of them', async () => {
  const config = {
    'supreme-policy': {
      rules: [
        { id: 'no-git', effect: 'deny', commands: ['^git'] },
        { id: 'late\n::error::forged', effect: 'allow', commands: ['^git log'] },
      ],
      budget: { dailyUsd: 0.1 },
      grants: { 'deepseek-official/in-house': { dailyTokens: 5_000_000 } },
      pii: { mode: 'block', exemptTools: ['*'] },
    },
    'supreme-verifier': { validators: [{ id: 'tests', type: 'test-suite', command: 'npm test', required: true }] },
  }
  const home = linkedHome({ config, rows: [tools({ terminal_send: ['keys'], move_file: ['sourcePath'] })] })
  writeFiles(home.home, defaultModel(UNPRICED))
  const env = { GITHUB_ACTIONS: 'true' }
  const { code, report, gate, output } = await verified(home, [], { env })
  const faults = report.checks.filter(({ status }) => status === 'fail' || status === 'warn')
  assert.equal(code, 1)
  assert.deepEqual(faults.map(({ id, status }) => `${id} ${status}`).sort(), [
    'budget-usd fail',
    'configured-rules warn',
    'configured-validators warn',
    'pii-block fail',
    'settings-act fail',
    ...Array(3).fill('settings-act warn'),
    'tool-table fail',
    'tool-table warn',
  ])
  assert.match(gate('budget-usd').detail, /\$0\.10 cannot act, since deepseek-official\/in-house has no price/)
  assert.match(
    JSON.stringify(faults),
    /terminal_send takes keys, and the policy can read none.*move_file takes sourcePath/,
  )
  assert.match(output, /^::warning title=settings-act/m)
  assert.doesNotMatch(output, /^\s*::error::forged/m)

  const doctor = await home.supreme(['doctor', '--json', '--profile', 'headless'], { env: verifyEnv() })
  const said = (checks, id) => checks.filter((check) => check.id === id).map(({ status, detail }) => [status, detail])
  assert.deepEqual(said(JSON.parse(doctor.stdout).checks, 'rules'), said(report.checks, 'settings-act'))
})

test('compose warns of a rule that cannot act, and refuses a validator that would fail every turn', async () => {
  const home = linkedHome({ profiles: ['headless'] })
  const patch = () => readFileSync(join(home.home, 'profiles', 'headless', 'cordis.patch.yml'), 'utf8')
  writeFiles(home.home, { ...QUICK_BOOT, 'profiles/headless/cordis.patch.yml': '[]\n' })
  const set = (assignment) => home.supreme(['compose', 'standard', '--set', assignment], { env: runtimeEnv() })

  const warned = await set('supreme-policy.rules=[{id: typo, effect: deny, tools: [web_serach]}]')
  assert.equal(warned.code, 0, warned.output)
  assert.match(warned.stdout, /WARN.*rule typo matches no tool/)

  const before = patch()
  const refused = await set(
    'supreme-verifier.validators=[{id: tests, type: test-suite, command: npm test, required: true}]',
  )
  assert.notEqual(refused.code, 0)
  assert.match(refused.output, /allowCommands is off[\s\S]*--set supreme-verifier\.allowCommands=true/)
  assert.equal(patch(), before)
})
