import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parseAssignment } from '../../../cli/profile/assignment.ts'
import { COMPOSITIONS } from '../../../lib/vocabulary.ts'
import { configOf, POLICY, profile, teamFile, warningIds } from './planning.ts'

test('--set reads keys by the schema and values as YAML', () => {
  const cases = {
    'supreme-policy.budget.dailyUsd=2.5': [[POLICY, 'budget', 'dailyUsd'], 2.5],
    'supreme-policy.routes.a/gpt-4.1.price.input=1': [[POLICY, 'routes', 'a/gpt-4.1', 'price', 'input'], 1],
    'supreme-policy.routes.a/gpt-4.1={costClass: PAID}': [[POLICY, 'routes', 'a/gpt-4.1'], { costClass: 'PAID' }],
    'supreme-policy.cotVisibilityProfiles.a/m-1.5=none': [[POLICY, 'cotVisibilityProfiles', 'a/m-1.5'], 'none'],
    'supreme-verifier.sourceLedger.ledgerFile=a: #=1': [['supreme-verifier', 'sourceLedger', 'ledgerFile'], 'a: #=1'],
    'other."a.b".c=[1, x]': [
      ['other', 'a.b', 'c'],
      [1, 'x'],
    ],
  }
  for (const [text, [path, value]] of Object.entries(cases)) assert.deepEqual(parseAssignment(text), { path, value })
  for (const text of ['row=1', 'row.key', 'row..key=1', 'row.key=', 'row.key=[', 'supreme-policy.rules.0.id=x']) {
    assert.throws(() => parseAssignment(text), { step: 'usage' }, text)
  }
})

test('choices merge key by key, and are remembered until they are unset', () => {
  const { apply } = profile()
  const team = teamFile(`- {id: ${POLICY}, config: {budget: {dailyUsd: 1, sessionUsd: 2}}}`)
  const request = { set: [`${POLICY}.budget.dailyUsd=5`, `${POLICY}.lang=en`], with: [team] }
  assert.equal(configOf(apply(request)).executionClass, 'STANDARD')
  assert.equal(apply(request).changed, false)
  const { executionClass, budget } = configOf(apply({ composition: 'core' }))
  assert.deepEqual([executionClass, budget], ['CORE', { dailyUsd: 5, sessionUsd: 2 }])
  assert.deepEqual(configOf(apply({ unset: [`${POLICY}.budget`] })).budget, { dailyUsd: 1, sessionUsd: 2 })
  assert.deepEqual(configOf(apply({ unset: [team] })), { executionClass: 'CORE', lang: 'en' })
  assert.deepEqual(warningIds(apply({ unset: [team] })), ['unset'])
})

test("a whole row is written: the bundle's keys, and a mapping's default entries", () => {
  const plan = profile().plan({
    set: [
      'agent-default-model.model=mine',
      `${POLICY}.capabilityClasses.DB.tools=[sql]`,
      `${POLICY}.riskGatedCoT=null`,
    ],
  })
  assert.deepEqual(configOf(plan, 'agent-default-model'), { provider: 'deepseek-official', model: 'mine' })
  assert.deepEqual(Object.keys(configOf(plan).capabilityClasses).sort(), ['CYBER_OFFENSIVE', 'DB'])
  assert.equal('riskGatedCoT' in configOf(plan), false)
  assert.deepEqual(plan.warnings, [])
})

test("a team's file is read afresh when it is named, and its last rows outlive it", () => {
  const { apply } = profile()
  const rows = (model) => `- insert: [{id: x, name: x, config: {a: 1}}]\n- {id: x, config: {b: !!js ${model}}}`
  const team = teamFile(rows('one'))
  apply({ with: [team] })
  writeFileSync(team, rows('two'))
  assert.deepEqual(configOf(apply({ with: [team] }), 'x'), { a: 1, b: { __jsExpr: 'two' } })
  rmSync(team)
  const plan = apply()
  assert.deepEqual([plan.changed, warningIds(plan)], [false, ['with']])
})

test('what would not boot, or belongs in the lab, is refused with its source', () => {
  const { plan, apply } = profile()
  const refusals = [
    [{ set: [`${POLICY}.budget.dailyUds=1`] }, /Did you mean "dailyUsd"\? \(from --set\)/],
    [{ set: [`${POLICY}.routes.a/b-1.5.costClas=PAID`] }, /Did you mean "costClass"/],
    [{ with: [teamFile(`- id: ${POLICY}\n  config:\n    allowPaid: true`)] }, /only in the lab.*team\.yml:3/],
    [{ set: [`${POLICY}.executionClass=LAB`] }, /only in the lab/],
    [{ set: ['supreme-router.bounds.maxRetries=many'] }, /maxRetries/],
    [{ set: [`${POLICY}.disabled=true`] }, /no agent runs without the policy/],
    [{ set: ['supreme-router.disabled=no'] }, /true or false/],
    [{ set: [`${POLICY}.__proto__.polluted=1`] }, /__proto__/],
    [{ set: ['tool-bsh.disabled=true'] }, /no earlier row has the id tool-bsh/],
    [{ with: [teamFile('- {id: supreme-polcy}')] }, /supreme-polcy/],
    [{ with: [teamFile('- insert: [{id: agent-loop, name: x}]')] }, /inserts agent-loop/],
    [{ with: [teamFile('- id: a\n b')] }, /team\.yml:2: it is not valid YAML/],
    [{ with: [teamFile(`- id: ${POLICY}\n  config:\n    budget:\n      dailyUsd:\n`)] }, /dailyUsd.*team\.yml:4/],
    [{ with: ['no-such.yml'] }, /no-such\.yml: it does not exist/],
  ]
  for (const [request, message] of refusals) assert.throws(() => plan(request), message)
  apply({ composition: 'lab', set: [`${POLICY}.allowPaid=true`] })
  assert.throws(() => plan({ composition: 'supreme' }), /allowPaid.*from --set/)
})

test('every composition lets validators run commands once that is chosen', () => {
  for (const composition of COMPOSITIONS) {
    const { after } = profile().plan({ composition, set: ['supreme-verifier.allowCommands=true'] })
    assert.equal(after.byId.get('supreme-verifier').entry.config.allowCommands, true)
  }
})

test('a file that cannot be parsed or written back whole is never planned over', () => {
  assert.throws(() => profile('[]\n- id: a\n').plan(), /cordis\.patch\.yml:2/)
  assert.throws(() => profile(Buffer.from('# caf\xe9\n[]\n', 'latin1')).plan(), /not UTF-8/)
  assert.throws(() => profile(`# a\n- id: ${POLICY}\n  config: {nope: 1}\n`).plan(), /yml:3: supreme-policy\.nope/)
})

test("the user's rows win, with a warning for each choice that they undo", () => {
  const mine = `- {id: ${POLICY}, config: {executionClass: CORE, lang: en}}\n- {id: supreme-verifier, disabled: true}\n`
  const plan = profile(mine).plan({
    composition: 'core',
    set: [`${POLICY}.budget.dailyUsd=5`, 'supreme-verifier.disabled=false'],
  })
  assert.deepEqual(configOf(plan), { executionClass: 'CORE', lang: 'en' })
  assert.deepEqual(warningIds(plan), ['dropped-keys', 'overridden'])
  assert.match(plan.warnings[0].detail, /drops budget\.dailyUsd\.$/)
  assert.deepEqual(profile(mine).plan({ composition: 'core' }).warnings, [])
})

test('an edit to one of our rows is pointed out before it is overwritten', () => {
  const { apply, plan, file } = profile()
  apply()
  writeFileSync(file, readFileSync(file, 'utf8').replace('STANDARD', 'CORE'))
  assert.deepEqual([configOf(plan()).executionClass, warningIds(plan())], ['STANDARD', ['edited']])
})

test('a profile that arrives without its remembered choices keeps its settings', () => {
  const { home, apply, plan } = profile()
  const first = apply({
    composition: 'core',
    set: [`${POLICY}.lang=en`, 'supreme-router.disabled=false', 'agent-default-model.model=m'],
  })
  rmSync(join(home, 'supreme'), { recursive: true })
  const entries = ({ after }) => after.rows.map(({ entry }) => entry)
  assert.deepEqual(entries(plan()), entries(first))
})
