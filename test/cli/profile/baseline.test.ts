import assert from 'node:assert/strict'
import { appendFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { driftFindings } from '../../../cli/compose/preview.ts'
import { choicesPath } from '../../../cli/profile/locations.ts'
import { withBlock } from '../../../cli/profile/patch-editor.ts'
import { judgeTeamFiles } from '../../../cli/profile/team-files.ts'
import { configOf, POLICY, profile, teamFile, warningIds } from './planning.ts'

const TEAM = `- id: ${POLICY}
  config:
    budget: { dailyUsd: 20 }
    secrets: { customPatterns: [{ name: badge, pattern: 'B-\\d{8}' }] }
    rules:
      - { id: no-publish, effect: deny, commands: ['^npm publish'], reason: CI publishes }
      - { id: no-push, effect: ask, commands: ['^git push'] }
- id: supreme-verifier
  config:
    validators: [{ id: notes, type: file-exists, path: NOTES.md, required: true }]
`
const NO_WEB = '{id: no-web, effect: deny, tools: [web_search]}'
const rules = (list) => `${POLICY}.rules=[${list}]`
const policyFile = (config) => teamFile(`- {id: ${POLICY}, config: ${config}}`)
const idsOf = (plan) => configOf(plan).rules.map(({ id }) => id)
const detailsOf = (plan, id) => plan.warnings.flatMap((finding) => (finding.id === id ? finding.detail : []))

function underTeam(patch?) {
  const team = teamFile(TEAM)
  const home = profile(patch)
  home.apply({ with: [team] })
  return { ...home, team }
}

test("a later layer's entries join the team's, and it is no override", () => {
  const { plan } = underTeam()
  const second = policyFile(`{rules: [${NO_WEB}], secrets: {customPatterns: [{name: pin, pattern: P-1}]}}`)
  for (const joined of [plan({ set: [rules(NO_WEB)] }), plan({ with: [second] })]) {
    assert.deepEqual([idsOf(joined), joined.warnings], [['no-publish', 'no-push', 'no-web'], []])
  }
  assert.equal(configOf(plan({ with: [second] })).secrets.customPatterns.length, 2)
  assert.deepEqual(idsOf(plan({ with: [policyFile('{rules: []}')] })), ['no-publish', 'no-push'])
})

test('an entry of the same id replaces, changes or takes out the earlier one', () => {
  const { plan } = underTeam()
  const first = (list) => configOf(plan({ set: [rules(list)] })).rules[0]
  assert.deepEqual(first('{id: no-publish, effect: deny, tools: [x]}'), {
    id: 'no-publish',
    effect: 'deny',
    tools: ['x'],
  })
  assert.deepEqual(first('{id: no-publish, effect: ask}'), {
    id: 'no-publish',
    effect: 'ask',
    commands: ['^npm publish'],
    reason: 'CI publishes',
  })
  assert.equal(first('{id: no-publish, remove: true}').id, 'no-push')
  assert.equal(first(''), undefined)
  const retyped = plan({ set: ['supreme-verifier.validators=[{id: notes, type: json-parse}]'] })
  assert.deepEqual(configOf(retyped, 'supreme-verifier').validators, [{ id: 'notes', type: 'json-parse' }])
})

test("knowledge without ids adds up, and another plugin's lists merge only where they have ids", () => {
  const rows = (n) => `- {id: supreme-memory-policy, config: {projectKnowledge: [{text: all}, {text: fact ${n}}]}}
- {id: llm-deepseek, config: {models: [{id: m${n}}], tags: [t${n}]}}`
  const plan = profile().plan({ with: [teamFile(rows(1)), teamFile(rows(2))] })
  const { models, tags } = configOf(plan, 'llm-deepseek')
  assert.deepEqual([models, tags], [[{ id: 'm1' }, { id: 'm2' }], ['t2']])
  assert.equal(configOf(plan, 'supreme-memory-policy').projectKnowledge.length, 3)
})

test('a mistake in a merged list is laid at the layer that made it', () => {
  const { plan, apply } = underTeam()
  const twice = '{id: no-push, effect: deny, tools: [a]}'
  assert.throws(() => plan({ set: [rules(`${twice}, ${twice}`)] }), /is taken by an earlier rule/)
  const broken = teamFile(TEAM.replace("'^git push'", '"^git push\\b"'))
  assert.throws(
    () => profile().plan({ with: [broken], set: [rules(NO_WEB)] }),
    /control character.*single quotes.*rules\[no-push\] of --with .*team\.yml:7/,
  )
  assert.throws(() => plan({ with: [policyFile('{rules: [{paths: [*.pem]}]}')] }), { fix: /needs single quotes/ })
  assert.match(detailsOf(plan({ set: [rules('{id: no-psh, remove: true}')] }), 'merged')[0], /no-psh.*no earlier file/)
  apply({ set: [rules(NO_WEB)] })
  assert.match(detailsOf(plan({ set: [rules('{id: b, effect: deny, tools: [b]}')] }), 'set')[0], /had .*\[no-web\]/)
})

test('choices that were stored when lists replaced each other still open, and what comes back is named', () => {
  const { home, read, apply, file } = underTeam()
  const { choices } = apply({ set: [rules(NO_WEB)] })
  const replaced = structuredClone(choices.written)
  replaced[0].config.rules.splice(0, 2)
  writeFileSync(file, withBlock(read().patch, replaced, choices.written).text)
  writeFileSync(choicesPath(home, 'web'), JSON.stringify({ ...choices, written: replaced }))
  const upgraded = apply()
  assert.deepEqual([idsOf(upgraded), warningIds(upgraded)], [['no-publish', 'no-push', 'no-web'], ['merged']])
  assert.match(upgraded.warnings[0].detail, /brings back .*rules\[no-publish\], .*rules\[no-push\]\.$/)
  assert.deepEqual(apply().warnings, [])
})

test("each local choice that overrides the team's file is named, and fails only a strict check", () => {
  const { plan } = underTeam()
  const overrides = [
    [
      `${POLICY}.budget.dailyUsd=500`,
      /^--set overrides supreme-policy\.budget\.dailyUsd of .*team\.yml:3, from 20 to 500/,
    ],
    [`${POLICY}.budget=null`, /takes out supreme-policy\.budget\.dailyUsd/],
    [rules('{id: no-push, remove: true}'), /takes out supreme-policy\.rules\[no-push\] of .*team\.yml:7/],
    [rules('{id: no-push, effect: allow}'), /overrides supreme-policy\.rules\[no-push\]/],
    [rules('{id: mine, effect: allow, priority: 1, tools: [shell]}'), /allow rule mine ahead of .*\[no-publish\]/],
    [`${POLICY}.commandGuard=false`, /sets supreme-policy\.commandGuard to false/],
    [`${POLICY}.budget.mode=monitor`, /sets supreme-policy\.budget\.mode to monitor/],
    ['supreme-verifier.disabled=true', /turns off supreme-verifier/],
  ]
  for (const [choice, message] of overrides) {
    const planned = plan({ set: [choice] })
    assert.match(detailsOf(planned, 'override').join('\n'), message)
    const statusOf = (isStrict) => driftFindings(planned, isStrict).find(({ id }) => id === 'override').status
    assert.deepEqual([statusOf(false), statusOf(true)], ['warn', 'fail'])
  }
  assert.match(detailsOf(plan({ composition: 'core' }), 'override')[0], /^The composition core turns off/)
  const harmless = [`${POLICY}.budget.dailyUsd=20`, `${POLICY}.lang=en`, rules('{id: a, effect: allow, tools: [read]}')]
  assert.deepEqual(plan({ set: harmless }).warnings, [])
  const second = plan({ with: [policyFile('{budget: {dailyUsd: 5}}')] }).warnings
  assert.match(`${second[0].status} ${second[0].detail}`, /^pass .*overrides supreme-policy\.budget\.dailyUsd/)
})

test("an override in the user's own row, or in the home's patch, is named too", () => {
  const { home, file, plan } = underTeam()
  writeFileSync(join(home, 'cordis.patch.yml'), '- {id: supreme-verifier, config: {maxRetries: 1}}\n')
  appendFileSync(file, `- {id: ${POLICY}, config: {budget: {dailyUsd: 99}}}\n`)
  const details = detailsOf(plan(), 'override').join('\n')
  assert.match(details, /^Your row at .*web.cordis\.patch\.yml:\d+ overrides .*dailyUsd .*from 20 to 99/m)
  assert.match(details, /takes out supreme-policy\.rules\[no-publish\]/)
  assert.match(details, /^Your row at .*cordis\.patch\.yml:1 takes out supreme-verifier\.validators\[notes\]/m)
})

test('a changed file is applied only when it is named or agreed to, and the change is named either way', () => {
  const { team, read, plan, apply } = underTeam()
  appendFileSync(team, '# only a comment\n')
  assert.deepEqual([judgeTeamFiles(read()), plan().warnings], [[], []])

  writeFileSync(team, TEAM.replace(/.*no-push.*\n/, '').replace('20', '2000, sessionUsd: 1'))
  const change = /takes out .*rules\[no-push\]; changes .*dailyUsd from 20 to 2000; adds .*sessionUsd\.$/
  const unrelated = apply({ set: [`${POLICY}.lang=en`] })
  assert.deepEqual([configOf(unrelated).budget, unrelated.warnings[0].status], [{ dailyUsd: 20 }, 'warn'])
  assert.match(unrelated.warnings[0].detail, change)
  assert.match(judgeTeamFiles(read())[0].detail, /team\.yml changed, and that is not applied yet/)
  for (const taken of [plan({ takesChanges: true }), apply({ with: [team] })]) {
    assert.deepEqual(idsOf(taken), ['no-publish'])
    assert.match(taken.warnings[0].detail, change)
  }
  assert.deepEqual(judgeTeamFiles(read()), [])

  writeFileSync(team, '<<<<<<< HEAD\n- a: [')
  assert.deepEqual(idsOf(plan()), ['no-publish'])
  assert.match(judgeTeamFiles(read())[0].detail, /changed, and cannot be applied.*not valid YAML/)
  rmSync(team)
  assert.match(judgeTeamFiles(read())[0].detail, /is gone/)
})

test('a file is read however Windows saved it, and refused if its encoding is unknown', () => {
  const text = TEAM.replace('CI publishes', 'café').replaceAll('\n', '\r\n')
  const utf16 = () => Buffer.from(`\ufeff${text}`, 'utf16le')
  for (const bytes of [utf16(), utf16().swap16(), `\ufeff${text}`]) {
    assert.equal(configOf(profile().plan({ with: [teamFile(bytes)] })).rules[0].reason, 'café')
  }
  assert.throws(() => profile().plan({ with: [teamFile(Buffer.from(text, 'latin1'))] }), /it is not UTF-8 text/)
})
