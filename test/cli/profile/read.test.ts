import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { disabledBy, keyOrigin } from '../../../cli/profile/layers.ts'
import { listProfiles, selectProfiles } from '../../../cli/profile/locations.ts'
import { pluginSettings } from '../../../cli/profile/plugin-configs.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { parseYaml } from '../../../lib/yaml.ts'
import { homeAt, linkedHome } from '../../rig/home.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const PATCH = 'profiles/p/cordis.patch.yml'
const MANIFEST = 'profiles/p/package.json'
const manifest = (bundles) => JSON.stringify({ dsh: { profile: { bundles } } }, null, 2)
const homeWith = (files) =>
  scratch({
    [MANIFEST]: manifest(['b']),
    'profiles/p/node_modules/b/package.json': '{"dsh": {"bundle": {"patch": "p.yml"}}}',
    'profiles/p/node_modules/b/p.yml': '- insert:\n  - {id: row, name: x, config: {a: 1, b: {c: 2}}}\n',
    ...files,
  })

const PROBLEMS = [
  ['rows-after-list', 3, { [PATCH]: '# c\n[]\n- id: row\n' }],
  ['rows-after-list', 2, { 'cordis.patch.yml': '[{id: row}]\r\n- id: row\r\n' }],
  ['empty', undefined, { [PATCH]: '# nothing\n' }],
  ['syntax', 3, { [PATCH]: '- id: row\n  key: sk-secret\n  key: again\n' }],
  ['syntax', 2, { [PATCH]: '[]\n---\n[]\n' }],
  ['syntax', undefined, { [PATCH]: '- &self {id: row, config: *self}\n' }],
  ['shape', 1, { [PATCH]: 'id: row\n' }],
  ['shape', 2, { [PATCH]: '- id: row\n- row\n' }],
  ['shape', 1, { [PATCH]: '- insert: {id: y}\n' }],
  ['utf-16', 1, { [PATCH]: Buffer.from('\uFEFF[]\n', 'utf16le') }],
  ['unreadable', undefined, { [`${PATCH}/inside`]: '' }],
  ['bom', 1, { [MANIFEST]: `\uFEFF${manifest(['b'])}` }],
  ['syntax', 6, { [MANIFEST]: manifest(['b']).replace('"b"', '"b",') }],
  ['shape', 4, { [MANIFEST]: manifest('b') }],
  ['missing-bundle', 6, { [MANIFEST]: manifest(['b', 'gone']) }],
  ['not-a-bundle', 5, { 'profiles/p/node_modules/b/package.json': '{}' }],
  ['duplicate-insert', 3, { [PATCH]: '- insert:\n  - {id: new, name: y}\n  - {id: row, name: x}\n' }],
  ['unmatched-id', 2, { [PATCH]: '# c\n- id: rwo\n' }],
  ['name-mismatch', 1, { [PATCH]: '- {id: row, name: y}\n' }],
  ['dropped-keys', 1, { [PATCH]: '- id: row\n  config: {a: 5}\n' }],
]

test('each problem has its kind and line, and quotes nothing from the file', () => {
  for (const [kind, line, files] of PROBLEMS) {
    const { problems } = readProfile(homeWith(files), 'p')
    assert.deepEqual(
      problems.map((problem) => [problem.kind, problem.line]),
      [[kind, line]],
    )
    assert.doesNotMatch(JSON.stringify(problems), /sk-secret/)
  }
})

test('each release line has its own answer to a bad bundle and a second insert', () => {
  const bundle = (fields, patch = 'p.yml') => ({
    'profiles/p/node_modules/b/package.json': JSON.stringify({
      name: 'b',
      version: '1.0.0',
      dsh: { bundle: { patch } },
      ...fields,
    }),
  })
  const tooNew = bundle({ engines: { dsh: '>=9' } })
  const { version } = JSON.parse(readFileSync(join(runtime('wheel').entry, '../../package.json'), 'utf8'))
  const waived = { ...tooNew, 'profiles/p/compatibility.json': JSON.stringify({ 'b@1.0.0': [version] }) }
  const cases = [
    [{ [MANIFEST]: manifest(['b', 'gone']) }, 'missing-bundle stops it', 'missing-bundle, row x'],
    [tooNew, 'row x', 'incompatible'],
    [bundle({ peerDependencies: { '@deepseek-ai/dsh-tools': '0.1.0' } }), 'row x', 'incompatible'],
    [waived, 'row x', 'row x'],
    [bundle({}, ['p.yml']), 'incompatible stops it', 'row x'],
    [bundle({}, ['p.yml', 'gone.yml']), 'missing stops it', 'missing'],
    [{ [PATCH]: '- insert: [{id: row, name: y}]' }, 'duplicate-insert stops it', 'duplicate-insert, row y'],
  ]
  for (const [files, ...expected] of cases) {
    const outcomes = ['npm', 'wheel'].map((source) => {
      const { problems, rows } = readProfile(homeWith(files), 'p', { dshEntry: runtime(source).entry })
      if (problems[0]?.fatal) return `${problems[0].kind} stops it`
      return [...problems.map(({ kind }) => kind), ...rows.map(({ entry }) => `row ${entry.name}`)].join(', ')
    })
    assert.deepEqual(outcomes, expected)
  }
})

test('our bundle has no problem on either line', () => {
  for (const source of ['npm', 'wheel']) {
    assert.deepEqual(
      readProfile(linkedHome({ source }).home, 'headless', { dshEntry: runtime(source).entry }).problems,
      [],
    )
  }
})

test('aliases that multiply are refused', () => {
  const levels = Array.from({ length: 30 }, (_, n) => `- &a${n + 1} {x: *a${n}, y: *a${n}}`)
  assert.throws(() => parseYaml(['- &a0 {x: 1}', ...levels].join('\n')), /aliases/)
})

test('each field and key knows the layer and line that set it', () => {
  const home = homeWith({
    [PATCH]: '\uFEFF- id: row\r\n  config:\r\n    a: 1\r\n    b:\r\n      c: 3\r\n',
    'cordis.patch.yml': '\n- id: row\n  disabled: true\n',
  })
  const row = readProfile(home, 'p').byId.get('row')
  const brief = ({ layer, line }) => `${layer}:${line}`
  assert.deepEqual([row.origin, keyOrigin(row, ['b', 'c']), disabledBy(row)].map(brief), [
    'bundle:2',
    'profile:5',
    'home:3',
  ])
  assert.equal(keyOrigin(row, ['z']), undefined)
})

test('the composed rows are those that dsh itself prints', async () => {
  const { home } = linkedHome({
    rows: [
      { insert: [{ id: 'group', name: 'cordis:group', group: true, config: [{ id: 'inner', name: 'x' }] }] },
      { id: 'inner', disabled: true },
      { id: 'tool-bash', name: 'wrong', disabled: true },
      { id: 'agent-default-model', config: { model: 'mine' } },
    ],
  })
  writeFiles(home, { 'cordis.patch.yml': '- {id: supreme-router, disabled: !!js "1 > 2"}' })
  const { stdout } = await homeAt(home).startDsh(['--profile', 'web', '--dump-config']).done
  const { rows } = readProfile(home, 'web', { dshEntry: runtime().entry })
  const flat = (entries) => entries.flatMap((entry) => (entry.group ? flat(entry.config) : entry))
  assert.deepEqual(
    rows.map(({ entry }) => entry).filter(({ group }) => !group),
    flat(parseYaml(stdout)),
  )
})

test('our rows are judged by their schemas, and !!js is left to the boot', () => {
  const { home } = linkedHome()
  const judged = (patch) => {
    writeFiles(home, { 'profiles/web/cordis.patch.yml': patch })
    return pluginSettings(readProfile(home, 'web'))[0]
  }
  const [problem] = judged('- id: supreme-policy\n  config:\n    budget:\n      dailyUds: 1\n').problems
  assert.deepEqual([problem.line, problem.fatal], [4, true])
  assert.match(problem.message, /Did you mean "dailyUsd"/)
  const routes = '- id: supreme-policy\n  config:\n    routes:\n      a/b-1.5:\n        costClas: PAID\n'
  const { issues, problems } = judged(routes)
  assert.deepEqual([issues[0].path, problems[0].line], [['routes', 'a/b-1.5', 'costClas'], 5])
  const dynamic = judged('- id: supreme-policy\n  config: {budget: {dailyUsd: !!js "2 + 2"}}\n')
  assert.deepEqual([dynamic.problems, dynamic.expressions], [[], [['budget', 'dailyUsd']]])
})

test('commands act on the governed profiles unless others are named', () => {
  const { home } = linkedHome()
  writeFiles(home, { [MANIFEST]: manifest([]), [join('profiles', 'node_modules', 'package.json')]: '{}' })
  assert.deepEqual(listProfiles(home), ['headless', 'p', 'web'])
  assert.deepEqual(selectProfiles(home), ['headless', 'web'])
  assert.deepEqual(selectProfiles(home, ['p', 'p']), ['p'])
  assert.throws(() => selectProfiles(home, ['wbe']), { fix: 'Did you mean "web"?' })
  assert.throws(() => selectProfiles(scratch()), /No profile .* is governed/)
})
