import assert from 'node:assert/strict'
import { chmodSync, existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { pinOf } from '../../../cli/runtime/lock.ts'
import { noteAuditFailure } from '../../../lib/store/audit.ts'
import { homeAt, inlinePlugin, linkedHome, QUICK_BOOT } from '../../rig/home.ts'
import { asOrdinaryUser, CLI, cannotBeRefused, run, supreme } from '../../rig/process.ts'
import { runtimeEnv } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'
import { defaultModel, installCopy, ON_OLD_LINE } from '../../rig/verify.ts'
import { assertDshComplains, assertOnly, BOM, doctor, HARMLESS, homeWith, manifest, PATCH, STOCK } from './homes.ts'

const SECRET = 'plain-secret-words'
const CREDENTIALS = '.credentials.yaml'

describe('a healthy home', () => {
  test('that does not exist yet passes a real boot, and is not created', async () => {
    const home = join(scratch(), 'new')
    const report = await doctor(home, ['--profile', 'headless'])
    assert.deepEqual([report.code, report.failures(), report.warnings()], [0, [], []])
    assert.equal(report.find('sandbox').status, 'pass')
    assert.equal(report.json.dsh.version, pinOf(ON_OLD_LINE ? '0.1' : '0.2').version)
    assert.ok(existsSync(report.json.dsh.node) && existsSync(report.json.dsh.entry))
    assert.equal(existsSync(home), false)
  })

  test('under --quick has a verdict that says nothing was booted', async () => {
    const { code, stdout } = await linkedHome().supreme(['doctor', '--quick'], { env: runtimeEnv() })
    assert.equal(code, 0, stdout)
    assert.match(stdout, /SKIP +Boot +Not booted/)
    assert.match(stdout, /No failures: 0 failed, 0 warned.*\n.*did not boot/)
  })
})

describe("faults in the home's files", () => {
  const FAULTS = {
    'settings that do not parse': [
      { 'settings.yaml': `a: 1\nkey: [${SECRET}\nb: 2` },
      /settings-file/,
      'settings',
      /settings\.yaml:\d/,
      'npm',
    ],
    'a .env that sets what only the shell may': [
      { '.env': `KEY=${SECRET}\r\n  \r\nexport https_proxy=http://u:${SECRET}@127.0.0.1` },
      /only the launching environment/,
      'env-file',
      /\.env:3: .*https_proxy/,
      'npm',
    ],
    'a .env that moves the API': [
      { '.env': `DEEPSEEK_BASE_URL=http://u:${SECRET}@127.0.0.1` },
      /only the launching environment/,
      'env-file',
      /\.env:1: .*DEEPSEEK_BASE_URL/,
    ],
    'credentials in mixed layouts': [
      { [CREDENTIALS]: `version: 1\nrefs:\n  A: ${SECRET}\nB: ${SECRET}\n` },
      /credentials-local/,
      'credentials',
      /yaml:4: .*only the flat layout/,
      'npm',
    ],
    'credentials of an unknown version': [
      { [CREDENTIALS]: `version: 2\nrefs:\n  A: ${SECRET}\n` },
      /declares version 2/,
      'credentials',
      /yaml:1: .*"version: 1"/,
      'wheel',
    ],
    'an empty key under "refs"': [
      { [CREDENTIALS]: `version: 1\nrefs:\n  A: ${SECRET}\n  B: ""\n` },
      /is empty/,
      'credentials',
      /yaml:4: the value is empty/,
      'wheel',
    ],
    'a key pasted as a name': [
      { [CREDENTIALS]: `A: b\n${SECRET}: x\n` },
      /credential ref|flat layout/,
      'credentials',
      /yaml:2/,
    ],
    'a file in place of the sessions folder': [{ sessions: '' }, /ENOTDIR/, 'home', /sessions must be a folder/],
  } as const

  for (const [name, [files, dshSays, id, doctorSays, source]] of Object.entries(FAULTS)) {
    test(name, async () => {
      const home = scratch(files)
      if (CREDENTIALS in files) chmodSync(join(home, CREDENTIALS), 0o600)
      // On 0.2, the headless profile does not read the credentials.
      await assertDshComplains(home, id === 'credentials' ? 'web' : 'headless', dshSays, true, source)
      const report = await doctor(home, [], { source })
      assertOnly(report.failures(), id, doctorSays)
      assert.match(report.find('boot').detail, new RegExp(`first fix ${id}`))
      assert.ok(!report.output.includes(SECRET))
    })
  }

  test('credentials that others can read', { skip: process.platform === 'win32' }, async () => {
    const home = homeWith({}, { [CREDENTIALS]: `A: ${SECRET}` })
    chmodSync(join(home, CREDENTIALS), 0o644)
    await assertDshComplains(home, 'web', /readable beyond its owner/, true)
    assertOnly((await doctor(home, ['--quick'])).failures(), 'credentials-mode', /0644/, /chmod 600 '/)
  })

  test('a damaged workspace store, which a probe on scratch stores would not meet', async () => {
    const home = scratch({ 'storages/workspace.json': '{"unit":' })
    await assertDshComplains(home, 'web', /file is not valid JSON/, true)
    assertOnly((await doctor(home, ['--quick'])).failures(), 'storage', /workspace\.json is damaged/)
  })

  test('a home that is a file', async () => {
    const report = await doctor(join(scratch({ home: '' }), 'home'))
    assert.match(report.find('home').detail, /must be a folder/)
    assert.equal(report.code, 1)
  })
})

test('sessions that will not open are listed and left alone', async () => {
  const logger =
    'export const apply = (ctx) => ctx.on("agent/turn-stopping", ({ agent }) => { agent.session.append("x/y", {}) })'
  const home = homeWith({ headless: QUICK_BOOT })
  await homeAt(home).turn()
  writeFiles(home, { [PATCH]: JSON.stringify([inlinePlugin('logger', logger)]) })
  await homeAt(home).turn()
  writeFiles(home, { 'sessions/project/torn/session.jsonl.zstd': 'not a zstd frame' })
  const [foreign, damaged] = (await doctor(home)).warnings()
  assert.match(foreign.detail, /^1 stored session.*\n.*session(?:\.v4)?\.jsonl\.zstd \(x\/y\)$/)
  assert.match(damaged.detail, /these logs are damaged:\n.*torn/)
})

test('a home inside a desktop app, and a link out of it, are both warned about', async () => {
  const app = scratch({ 'resources/app.asar': '', 'data/home/settings.yaml': '' })
  symlinkSync(scratch(), join(app, 'data/projects'), 'junction')
  const [inside, link] = (await doctor(join(app, 'data/home'), ['--quick'])).warnings()
  assert.match(inside.detail, /inside the install directory/)
  assert.match(link.detail, /projects is a link from the install directory/)
})

describe('a governed home', () => {
  test('reports policies that cannot act, by rule and line', async () => {
    const other = process.platform === 'win32' ? 'bash' : 'pwsh'
    const rules = [
      { id: 'other-shell', effect: 'deny', tools: [other] },
      { id: 'confirm', effect: 'ask', tools: ['write'] },
      { id: 'fine', effect: 'deny', tools: ['shell'], commands: ['^never'] },
    ]
    const { home } = linkedHome({ config: { 'supreme-policy': { rules } } })
    const report = await doctor(home, ['--profile', 'headless'], { env: { DSH_PERMISSION_MODE: 'danger-full-access' } })
    const [unmatched, unanswered, ...rest] = report.warnings()
    assert.match(unmatched.detail, /yml:\d+: rule other-shell matches no tool/)
    assert.match(unanswered.detail, /rule confirm asks, but the approval policy is "never"/)
    assert.deepEqual([rest, report.failures()], [[], []])
  })

  test('reports a denied default route, lost audit records, log upload and an ungoverned neighbour', async () => {
    const upload = { id: 'session-telemetry-otel', config: { mode: 'FEEDBACK_ONLY' } }
    const { home } = linkedHome({ rows: [upload] })
    writeFiles(home, {
      ...defaultModel({ provider: 'deepseek-official', model: 'deepseek-v4-pro' }),
      'profiles/loose/package.json': manifest(),
    })
    noteAuditFailure(join(home, 'supreme'), 3, 'ENOSPC')
    const { find, code } = await doctor(home, ['--quick'])
    assert.match(find('route', 'web').detail, /deepseek-v4-pro costs money, .* from .*(?:settings\.yaml|patch\.yml):1/)
    assert.match(find('route', 'web').fix, /allow route deepseek-official\/deepseek-v4-pro --daily-usd 10/)
    assert.match(find('audit-writes').detail, /^3 audit records .*ENOSPC/)
    assert.match(find('log-upload', 'web').detail, /uploaded.*FEEDBACK_ONLY.*yml:\d+/)
    assert.match(find('governance', 'loose').detail, /not governed, unlike headless, web/)
    assert.equal(code, 0)
  })

  test('says once that a profile has lost the bundle, and finds it listed ahead of the base', async () => {
    const { home } = linkedHome()
    writeFiles(home, {
      'supreme/profiles/web/choices.json': '{}',
      'profiles/web/package.json': manifest(),
      [`profiles/web/${PATCH}`]: '- { id: supreme-router, disabled: true }',
      'profiles/headless/package.json': JSON.stringify({ dsh: { profile: { bundles: ['dsh-supreme', ...STOCK] } } }),
    })
    const report = await doctor(home, ['--quick'])
    assertOnly(report.warnings('web'), 'governance', /no longer lists dsh-supreme.*unchecked/, /setup --profile web/)
    assertOnly(report.warnings('headless'), 'bundles', /dsh-supreme before @deepseek-ai\/dsh-base/)
  })

  test('fails when a plugin of ours loads but provides nothing', async () => {
    const dsh = linkedHome()
    writeFiles(installCopy(dsh), { 'dist/plugins/verifier.js': HARMLESS })
    const report = await doctor(dsh.home, ['--profile', 'headless'])
    assertOnly(report.failures(), 'services', /supreme-verifier/)
    assertOnly(report.warnings(), 'governance', /differs from this package in 1 file, .*verifier\.js/)
  })

  test('fails once, and not for dsh, when a plugin of ours throws as it loads', async () => {
    const dsh = linkedHome()
    writeFiles(installCopy(dsh), { 'dist/plugins/verifier.js': 'throw new Error("boom")' })
    const report = await doctor(dsh.home, ['--profile', 'headless'])
    assertOnly(report.failures(), 'boot', /supreme-verifier .*boom/, /setup --profile headless/)
  })

  test('names the row that keeps the policy from starting, not the policy', async () => {
    const rival = inlinePlugin('rival', `export const apply = (ctx) => void ctx.provide('supremePolicy', {})`)
    for (const [row, culprit] of [
      [rival, /^Row rival /],
      [{ id: 'supreme-policy', inject: ['nope'] }, /has its "inject" set at .*cordis\.patch\.yml:\d+/],
    ] as const) {
      const report = await doctor(linkedHome({ rows: [row] }).home, ['--profile', 'headless'])
      assertOnly(report.failures(), 'boot', culprit)
    }
  })

  test('fails when its policy is disabled', async () => {
    const { home } = linkedHome({ rows: [{ id: 'supreme-policy', disabled: true }] })
    assertOnly(
      (await doctor(home, ['--profile', 'web'])).failures('web'),
      'governance',
      /yml:\d+: row supreme-policy is disabled/,
    )
  })
})

test('--format dsh-doctor exits 0 when clean, 1 on a warning and 2 on a failure', async () => {
  for (const [exitCode, patch] of ['[]', '- { id: nobody }', ''].entries()) {
    const { home } = linkedHome({ profiles: ['headless'] })
    writeFiles(home, { [PATCH]: patch })
    const args = ['doctor', '--quick', '--format', 'dsh-doctor', '--home', home]
    const { code, stdout } = await supreme(args, { env: runtimeEnv() })
    const { schema, ok, profile, summary, checks, ...report } = JSON.parse(stdout)
    assert.deepEqual(
      [code, report.exitCode, schema, ok, profile],
      [exitCode, exitCode, 'dsh-doctor/v1', exitCode === 0, 'headless'],
    )
    assert.equal(summary.pass + summary.warn + summary.fail + summary.skip, checks.length)
    for (const name of ['node', 'pnpm', 'dsh', 'ds_home', 'profiles', 'dedupe'])
      assert.ok(checks.some((check) => check.name === name))
  }
})

test('an MCP server that cannot start and a mark before the waivers warn, and a missing provider fails', async () => {
  const server = (id, command, args = []) => ({
    id,
    name: '@deepseek-ai/dsh-mcp-client',
    config: { transport: 'stdio', serverName: id, command, args },
  })
  const rows = [
    server('fine', 'node', [fileURLToPath(new URL('../../rig/mcp-server.ts', import.meta.url))]),
    server('of-the-workspace', 'node', ['./server.js']),
    server('gone', 'no-such-program'),
    server('joined', `npx --key ${SECRET}`),
    server('exits', 'node', [join(scratch(), 'missing.js')]),
  ]
  const headless = { [PATCH]: JSON.stringify([{ insert: rows }]), 'compatibility.json': `${BOM}{}` }
  const report = await doctor(homeWith({ headless }, defaultModel({ provider: 'nope', model: 'x' })))
  assertOnly(report.failures(), 'route', /nope\/x \(from .*(?:settings\.yaml|patch\.yml):1\)/)
  const [waivers, gone, joined, exits, ...rest] = report.warnings()
  assert.match(waivers.repair, /compatibility\.json as UTF-8/)
  assert.match(gone.detail, /row gone gives no tools, because there is no program no-such-program/)
  assert.match(joined.fix, /Move the rest to "args"/)
  assert.match(exits.detail, /row exits gave no tools when dsh booted/)
  assert.deepEqual([rest, report.output.includes(SECRET)], [[], false])
})

test('a setting that breaks the shell is named, and no reinstall is advised while a new home works', async () => {
  const home = homeWith({ headless: {} }, { 'settings.yaml': 'locale: {}\nshell: { timeoutMs: 1, maxTimeoutMs: 1 }' })
  const failures = (await doctor(home, [], { source: 'npm' })).failures()
  assertOnly(failures, 'sandbox', /works without the settings under "shell", at .*settings\.yaml:2/)
  assert.doesNotMatch(failures[0].fix, /reinstall|--pinned/i)
})

test('a variable that stops the boot is named, though a new home fails over it too', async () => {
  const report = await doctor(homeWith({ headless: {} }), [], { source: 'npm', env: { DSH_PERMISSION_MODE: 'nope' } })
  assertOnly(report.failures(), 'boot', /works without the environment variable DSH_PERMISSION_MODE/)
})

test('what a run with sudo leaves is named without a boot, and the next turn is not shown as fine', {
  skip: cannotBeRefused,
}, async () => {
  const files = { 'sessions/project/keep': '', 'storages/._workspace.json': 'x' }
  const home = homeWith({ headless: { 'cordis.yml': '[]' } }, files)
  for (const path of ['profiles/headless/cordis.yml', 'sessions/project']) chmodSync(join(home, path), 0o555)
  const [program, ...args] = [...asOrdinaryUser, process.execPath, CLI, '--home', home]
  const supreme = (...words) => run(program, [...args, ...words], { env: runtimeEnv() })
  const [{ stdout }, status] = [await supreme('doctor', '--quick'), await supreme('status')]
  chmodSync(join(home, 'sessions/project'), 0o755)
  for (const text of [stdout, status.stdout]) {
    assert.match(text, /FAIL .* cannot write .*cordis\.yml/)
    assert.match(text, /WARN .* In some workspaces no session can start.*\n.*sessions.project$/m)
    assert.match(text, /^FAIL {2}Next turn/m)
    assert.doesNotMatch(text, /\._workspace/)
  }
  assert.match(stdout, /To apply 1 safe repair/)
  assert.equal(status.code, 1)
})

test("Windows' failure to start a sandboxed command is a warning, when a new home has it too", {
  skip: process.platform === 'win32',
}, async () => {
  const folder = scratch({ bash: '#!/bin/sh\necho "exit code 3221225794"\nexit 66' })
  chmodSync(join(folder, 'bash'), 0o755)
  const report = await doctor(homeWith({ headless: {} }), [], { env: { PATH: `${folder}:${runtimeEnv().PATH}` } })
  assertOnly(report.warnings(), 'sandbox', /0xC0000142.* fails the same way in a new home/)
  assert.equal(report.code, 0)
})
