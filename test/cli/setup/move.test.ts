import assert from 'node:assert/strict'
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { parse } from 'yaml'
import { STOCK_BUNDLES } from '../../../cli/profile/locations.ts'
import { needsMove } from '../../../cli/profile/move-state.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { differencesOn } from '../../../cli/setup/move/differences.ts'
import { Move } from '../../../cli/setup/move/index.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'

const [WEB, HEADLESS] = ['web', 'headless'].map((name) => `profiles/${name}/cordis.patch.yml`)
const SETTINGS = `# mine
agent-default-model: {provider: gateway, model: large}
llm-pi-ai:
  providers:
    gateway: {baseURL: "http://127.0.0.1:9"}
permission:
  defaultPreset: read-only
agent-presets: {default: code}
someone-elses: {a: 1}
`

function homeWith(files) {
  const manifests = ['web', 'headless'].flatMap((name) => [
    [`profiles/${name}/package.json`, JSON.stringify({ dsh: { profile: { bundles: STOCK_BUNDLES[name] } } })],
    [`profiles/${name}/cordis.patch.yml`, '# my rows\n[]\n'],
  ])
  const home = scratch({ ...Object.fromEntries(manifests), ...files })
  const read = (path) => readFileSync(join(home, path), 'utf8')
  function moveTo(source, names = []) {
    const move = new Move(home, runtime(source), { names })
    move.prepare()
    move.finish()
    assert.equal(needsMove(home, source === 'npm' ? '0.1' : '0.2', ['web', 'headless', ...names]), false)
  }
  const rowOf = (profile, id, source = 'wheel') =>
    readProfile(home, profile, { dshEntry: runtime(source).entry }).byId.get(id).entry
  const edit = (path, from, to) => writeFiles(home, { [path]: read(path).replace(from, to) })
  return { home, read, moveTo, rowOf, edit }
}

const SAVINGS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a BOM': (text) => `\uFEFF${text}`,
  'a document marker': (text) => `---\n${text}`,
}

for (const [saving, save] of Object.entries(SAVINGS)) {
  test(`settings saved ${saving} reach every profile, and come back as they were`, () => {
    const files = {
      'settings.yaml': save(SETTINGS),
      '.credentials.yaml': save('KEY: value\n'),
      [WEB]: save('# first\n- id: agent-default-model # masked\n  config: {provider: a, model: b}\n\n# last\n'),
      [HEADLESS]: save('# none yet\n[]\n'),
    }
    const { home, read, moveTo, rowOf } = homeWith(files)
    moveTo('wheel')
    for (const profile of ['web', 'headless']) {
      assert.deepEqual(rowOf(profile, 'agent-default-model').config, { provider: 'gateway', model: 'large' })
      assert.deepEqual(Object.keys(rowOf(profile, 'permission').config), ['presets', 'defaultPreset'])
      assert.ok(rowOf(profile, 'llm-pi-ai').config.providers.gateway)
    }
    assert.equal(rowOf('web', 'agent-preset-registry').config.selectedDefault, 'ptc')
    assert.match(rowOf('headless', 'credentials').disabled.__jsExpr, /\["KEY"\]/)
    assert.match(read('.credentials.yaml'), /^KEY: value\r?\n$/, 'as dsh can rewrite it')
    assert.ok(!existsSync(join(home, 'settings.yaml')))
    if (process.platform !== 'win32') assert.equal(statSync(join(home, WEB)).mode & 0o777, 0o600)
    moveTo('npm')
    for (const path of ['settings.yaml', WEB, HEADLESS]) assert.equal(read(path), files[path])
  })
}

test('a profile that is made later gets them too, and one that has had them is left to its owner', () => {
  const { home, read, moveTo, rowOf, edit } = homeWith({ 'settings.yaml': SETTINGS })
  moveTo('wheel')
  edit(WEB, /- id: agent-default-model.*?large\n/s, '')
  const web = read(WEB)
  assert.ok(needsMove(home, '0.2', ['acp']))
  moveTo('wheel', ['acp'])
  assert.deepEqual(rowOf('acp', 'acp').config, { provider: 'gateway', model: 'large' })
  assert.equal(read(WEB), web)
})

test('what was changed on 0.2 is not hidden by the settings that come back', () => {
  const { read, moveTo, rowOf, edit } = homeWith({ 'settings.yaml': SETTINGS })
  moveTo('wheel')
  edit(WEB, 'model: large', 'model: small')
  moveTo('npm')
  assert.deepEqual(Object.keys(parse(read('settings.yaml'))), [
    'llm-pi-ai',
    'permission',
    'agent-presets',
    'someone-elses',
  ])
  const models = ['web', 'headless'].map((name) => rowOf(name, 'agent-default-model', 'npm').config.model)
  assert.deepEqual(models, ['small', 'large'])
})

test("a config in the home's patch does not hide a setting", () => {
  const mine = '- {id: agent-default-model, config: {provider: a, model: b, reasoningEffort: low}}\n'
  const { read, moveTo, rowOf } = homeWith({ 'settings.yaml': SETTINGS, 'cordis.patch.yml': mine })
  moveTo('wheel')
  assert.deepEqual(rowOf('web', 'agent-default-model').config, {
    provider: 'gateway',
    model: 'large',
    reasoningEffort: 'low',
  })
  moveTo('npm')
  assert.equal(read('cordis.patch.yml'), mine)
})

test('a gateway in a row that names the module of one line holds on the other', () => {
  const config = 'config: {baseURL: "http://127.0.0.1:9"}'
  for (const [source, module] of [
    ['npm', '@deepseek-ai/dsh-llm-deepseek-api-key'],
    ['wheel', '@deepseek-ai/dsh-llm-deepseek'],
  ]) {
    for (const row of [
      `- id: llm-deepseek\n  name: "${module}"\n  ${config}\n`,
      `- name: '${module}'\n  id: llm-deepseek\n  ${config}\n`,
      `[{id: llm-deepseek, ${config}, name: "${module}"}]\n`,
    ]) {
      for (const file of [WEB, 'cordis.patch.yml']) {
        const { moveTo, rowOf } = homeWith({ [file]: row })
        moveTo(source)
        assert.equal(rowOf('web', 'llm-deepseek', source).config.baseURL, 'http://127.0.0.1:9')
      }
    }
  }
})

test("DeepSeek's own address is left to each line, and named where it cannot be", () => {
  const { home, moveTo, rowOf } = homeWith({
    'settings.yaml': 'llm-deepseek: {baseURL: "https://api.deepseek.com/v1", maxTokens: 9}',
    [HEADLESS]: '- {id: llm-deepseek, config: {baseURL: "https://api.deepseek.com"}}\n',
  })
  const named = differencesOn('0.2', home).filter((sentence) => sentence.includes('/anthropic'))
  assert.match(named.join(), /headless.cordis\.patch\.yml:1, or every request fails/)
  moveTo('wheel')
  assert.deepEqual(rowOf('web', 'llm-deepseek').config, { maxTokens: 9 })
})

test('settings that do not parse stop the move, and a broken profile waits for its turn', () => {
  assert.throws(
    () => homeWith({ 'settings.yaml': 'a: 1\nb: [secret' }).moveTo('wheel'),
    /settings\.yaml:\d: it is not valid YAML\.$/,
  )
  const { home, moveTo, rowOf } = homeWith({ 'settings.yaml': SETTINGS, [WEB]: '- [' })
  assert.throws(() => moveTo('wheel'), assert.AssertionError)
  writeFiles(home, { [WEB]: '[]' })
  moveTo('wheel')
  assert.equal(rowOf('web', 'permission').config.defaultPreset, 'read-only')
})
