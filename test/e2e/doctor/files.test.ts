import assert from 'node:assert/strict'
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { homeAt, linkedHome, QUICK_BOOT } from '../../rig/home.ts'
import { bash } from '../../rig/model.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'
import { ON_OLD_LINE } from '../../rig/verify.ts'
import {
  assertDshComplains,
  assertOnly,
  BOM,
  contents,
  doctor,
  dshPackage,
  HARMLESS,
  homeWith,
  installed,
  manifest,
  PATCH,
  withPlugins,
} from './homes.ts'

const plugin = withPlugins({ plug: HARMLESS })
const PLUG_MANIFEST = 'node_modules/plug/package.json'
const ROW = '- id: tool-todo\n  disabled: true\n'
const posix = { skip: process.platform === 'win32' }

/** The files, what dsh says, the check, and what doctor says. */
const REPAIRABLE = {
  'after-empty-list': [{ [PATCH]: `# mine\n[]\n${ROW}` }, /failed to parse/, 'patch', /cordis\.patch\.yml:3/],
  'empty-patch': [{ [PATCH]: '# only a comment' }, /top-level YAML array/, 'patch', /holds no list/],
  'utf-16-patch': [{ [PATCH]: Buffer.from(BOM + ROW, 'utf16le') }, /failed to parse/, 'patch', /UTF-16/],
  'bom-manifest': [{ 'package.json': BOM + manifest() }, /not valid JSON/, 'manifest', /byte order mark/],
  'bom-bundle': [
    { ...plugin, [PLUG_MANIFEST]: BOM + plugin[PLUG_MANIFEST] },
    /not valid JSON/,
    'bundles',
    /plug.*byte order/,
  ],
  dangling: [
    { 'package.json': manifest(['ghost'], []) },
    /cannot resolve profile bundle/,
    'bundles',
    /package\.json:\d+: bundle ghost/,
  ],
  'broken-bundle': [
    { ...plugin, 'node_modules/plug/patch.yml': '- {' },
    /failed to parse/,
    'bundles',
    /Bundle plug: .*patch\.yml/,
  ],
  duplicate: [
    { ...plugin, [PATCH]: '- insert:\n    - { id: plug-row, name: plug, config: { a: 1 } }\n' },
    /duplicate loader entry id/,
    'composition',
    /cordis\.patch\.yml:2: row plug-row .*plug.patch\.yml:2/,
  ],
  'listed-twice': [
    { 'package.json': manifest(['@deepseek-ai/dsh-base'], []) },
    /duplicate loader entry id/,
    'composition',
    /package\.json:\d+: bundle @deepseek-ai\/dsh-base is listed twice/,
  ],
  'no-package': [
    { [PATCH]: '- insert: [{ id: mine, name: absent/sub }]\n' },
    /Cannot find package/,
    'modules',
    /row mine loads absent/,
  ],
} as const

const BY_HAND = {
  'no-session-root': [
    { [PATCH]: '- { id: session-persistence-jsonl, config: { packChunks: false } }\n' },
    /root missing required value/,
    'app',
    /yml:1: row session-persistence-jsonl needs "root"/,
  ],
  'bad-json': [{ 'package.json': '{\n  "dsh": {},\n}' }, /JSON/, 'manifest', /package\.json:3/],
  'bad-yaml': [{ [PATCH]: '- id: a\n  key: "open\n' }, /failed to parse/, 'patch', /cordis\.patch\.yml:\d/],
  'insert-mapping': [{ [PATCH]: '- insert: { id: a, name: b }\n' }, /TypeError/, 'patch', /"insert" must hold a list/],
  'other-plugin-same-id': [
    { ...plugin, [PATCH]: '- insert: [{ id: tool-todo, name: plug }]\n' },
    /duplicate loader entry id/,
    'composition',
    /tool-todo/,
  ],
} as const

const homeOf = (faults, homeFiles = {}) =>
  homeWith(Object.fromEntries(Object.entries<any>(faults).map(([name, [files]]) => [name, files])), homeFiles)

describe('faults in the files of a profile', () => {
  const faults = { ...REPAIRABLE, ...BY_HAND }
  const home = homeOf(faults)
  let report
  before(async () => {
    report = await doctor(home, ['--quick'])
  })

  for (const [name, [, dshSays, id, doctorSays]] of Object.entries(faults)) {
    const isSilent = id === 'composition' && !ON_OLD_LINE
    test(`${name}: dsh ${isSilent ? 'drops a row in silence' : 'complains'}, and --quick says why`, async () => {
      if (!isSilent) await assertDshComplains(home, name, dshSays, /composition|modules|app/.test(id))
      const findings = isSilent ? report.warnings(name) : report.failures(name)
      assertOnly(findings, id, doctorSays)
      assert.equal(Boolean(findings[0].repair), name in REPAIRABLE)
    })
  }
})

test('an override that drops keys, or that matches no row, is a warning with both places', async () => {
  const home = homeWith({
    dropped: { [PATCH]: '- id: session-title\n  config: { maxTitleBytes: 9 }\n' },
    unmatched: { [PATCH]: '- { id: tool-tood, disabled: true }\n' },
  })
  const report = await doctor(home, ['--quick'])
  assertOnly(report.warnings('dropped'), 'composition', /drops fallbackMaxWords/, /dsh-base/)
  assertOnly(report.warnings('unmatched'), 'composition', /Did you mean "tool-todo"/)
  assert.equal(report.code, 0)
})

describe('--fix', () => {
  /** A fault that has no repair and rules a boot out, for the tests of consent. */
  const NEVER_BOOTED = { '.env': 'DEEPSEEK_BASE_URL=http://127.0.0.1:9' }

  test('without a yes shows its plan and changes nothing', async () => {
    const home = homeOf(REPAIRABLE, NEVER_BOOTED)
    const untouched = contents(home)
    const report = await doctor(home, ['--fix'])
    assert.match(report.stderr, /Plan:\n {2}Join the two lists/)
    assert.match(report.find('repair').detail, /Add --yes/)
    assert.deepEqual(contents(home), untouched)
    assert.equal(existsSync(join(home, 'supreme')), false)
  })

  test('in a terminal takes only a yes for one, and the end of input for a no', async () => {
    const home = homeWith({ headless: { [PATCH]: '' } }, NEVER_BOOTED)
    const terminal = scratch({ 'tty.cjs': 'process.stdin.isTTY = process.stderr.isTTY = true' })
    const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(terminal, 'tty.cjs'))}` }
    for (const [input, status] of Object.entries({ '': 'skip', '\n': 'skip', 'no\n': 'skip', ' Y\r\n': 'pass' })) {
      const report = await doctor(home, ['--fix'], { env, input })
      assert.match(report.stderr, /repairs\? \[y\/N\]/)
      assert.equal(report.find('repair').status, status, JSON.stringify(input))
    }
  })

  test('repairs every such profile until it boots, and keeps the bytes that it replaced', async () => {
    const home = homeOf(REPAIRABLE, QUICK_BOOT)
    const report = await doctor(home, ['--fix', '--yes'])
    assert.deepEqual(report.failures(), [])
    assert.deepEqual([report.warnings('duplicate'), report.warnings('listed-twice')], [[], []])
    assert.equal(report.find('interrupted'), undefined)
    for (const name of Object.keys(REPAIRABLE)) assert.equal(report.find('tool-call', name).status, 'pass')
    assert.equal(readFileSync(join(home, 'profiles/after-empty-list', PATCH), 'utf8'), `# mine\n${ROW}`)
    const backups = report.find('repair').detail.split('Backup: ')[1]
    const kept = readdirSync(backups).map((name) => readFileSync(join(backups, name)))
    assert.ok(kept.some((bytes) => bytes.equals(REPAIRABLE['utf-16-patch'][0][PATCH])))
  })

  test('goes on through faults that hide one another, down to a plugin that stops the boot', posix, async () => {
    const files = withPlugins({ bad: 'throw new Error("boom")' })
    const home = homeWith(
      { headless: { ...files, 'package.json': BOM + files['package.json'] } },
      { [PATCH]: `[]\n${ROW}`, '.credentials.yaml': 'KEY: value', 'profiles/node_modules/js-yaml/index.js': '' },
    )
    chmodSync(join(home, '.credentials.yaml'), 0o777)
    if (ON_OLD_LINE) await assertDshComplains(home, 'headless', /is not a symlink/)
    const report = await doctor(home, ['--fix', '--yes'])
    assert.deepEqual(report.failures(), [])
    // 0.2 keeps no shared links, so a folder among them is no fault.
    assert.equal(report.checks.filter(({ id }) => id === 'repair').length, ON_OLD_LINE ? 5 : 4)
    assert.match(
      readFileSync(join(home, 'profiles/headless', PATCH), 'utf8'),
      /^- id: bad-row\n {2}disabled: true #.*undo/,
    )
    assert.equal((await homeAt(home).turn()).code, 0)
  })

  test('rolls back a repair that breaks another profile, and keeps the others', async () => {
    const fragile =
      'if (import.meta.url.includes("/broken/")) throw new Error("boom")\nexport function apply(ctx) { ctx.provide("shared", {}) }'
    const provider = installed('provider', fragile)
    const home = homeWith(
      {
        empty: { [PATCH]: '', ...provider },
        broken: provider,
        working: { ...provider, ...withPlugins({ user: `export const inject = ['shared']\n${HARMLESS}` }) },
      },
      { [PATCH]: '- insert: [{ id: provider, name: provider }]\n' },
    )
    const untouched = contents(home)
    const report = await doctor(home, ['--fix', '--yes'])
    assert.match(
      report.failures().at(-1).detail,
      /^Disable provider .* rolled back, because profile working no longer boots/,
    )
    const repaired = `profiles/empty/${PATCH}`
    assert.deepEqual(contents(home), { ...untouched, [repaired]: `${untouched[repaired]}[]\n` })
    assert.equal(report.code, 1)
  })

  test('never turns the policy off to get a profile to boot', async () => {
    const { home } = linkedHome({ config: { 'supreme-policy': { budget: { dailyToken: 1 } } } })
    writeFiles(home, { 'profiles/lost/package.json': manifest(['dsh-supreme'], []) })
    const untouched = contents(home)
    const report = await doctor(home, ['--fix', '--yes'])
    assertOnly(report.failures('web'), 'governance', /cordis\.patch\.yml:\d+/, /dailyTokens/)
    assertOnly(report.failures('lost'), 'bundles', /setup --profile lost/)
    assert.deepEqual(contents(home), untouched)
  })
})

describe('a second copy of dsh-tools', () => {
  const COPY = 'node_modules/@deepseek-ai/dsh-tools'
  const greedy = { ...plugin, ...installed('plug', HARMLESS, { dependencies: { '@deepseek-ai/dsh-tools': '*' } }) }

  test('breaks every tool call, is traced to the plugin that brought it, and is moved aside', async () => {
    const home = homeWith({ headless: greedy })
    cpSync(dshPackage('dsh-tools'), join(home, 'profiles/headless', COPY), { recursive: true })
    const broken = await homeAt(home).turn([bash('echo hi')])
    assert.match(broken.output + broken.results, /prepare/)
    assertOnly((await doctor(home, ['--quick'])).failures(), 'dedupe', /came with plug/, /remove plug/)
    const report = await doctor(home, ['--fix', '--yes'])
    assert.deepEqual([report.failures(), report.find('tool-call').status], [[], 'pass'])
    assert.ok(existsSync(join(report.find('repair').detail.split('Backup: ')[1], 'dsh-tools/package.json')))
  })

  test("is never removed through a link, and a link to dsh's own is no copy", async () => {
    const elsewhere = scratch({ 'dsh-tools/package.json': '{}', 'dsh-tools/precious': 'data' })
    const home = homeWith({ linked: {}, 'linked-scope': {}, same: {} }, QUICK_BOOT)
    const links = [
      [join(elsewhere, 'dsh-tools'), `linked/${COPY}`],
      [elsewhere, 'linked-scope/node_modules/@deepseek-ai'],
      [dshPackage('dsh-tools'), `same/${COPY}`],
    ]
    for (const [target, path] of links) {
      mkdirSync(join(home, 'profiles', path, '..'), { recursive: true })
      symlinkSync(target, join(home, 'profiles', path), 'junction')
    }
    const report = await doctor(home, ['--fix', '--yes'])
    assert.deepEqual(
      report.failures().map(({ id, profile }) => [id, profile]),
      [['dedupe', 'linked-scope']],
    )
    assert.equal(readFileSync(join(elsewhere, 'dsh-tools/precious'), 'utf8'), 'data')
  })
})
