// Faults that only dsh 0.2 has, and those of pip's executable.
import assert from 'node:assert/strict'
import { appendFileSync, chmodSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { homeAt, inlinePlugin, linkedHome } from '../../rig/home.ts'
import { needsPip } from '../../rig/programs.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch, writeFiles } from '../../rig/scratch.ts'
import { verified } from '../../rig/verify.ts'
import { assertOnly, doctor, HARMLESS, homeWith, installed, manifest, PATCH, withPlugins } from './homes.ts'

const source = 'wheel'
const runDoctor = (home, args = [], env = {}) => doctor(home, args, { source, env })

test('a stock profile uploads its session logs, and a governed one does not', async () => {
  const { home } = linkedHome({ profiles: ['headless'], rows: [{ id: 'session-telemetry-otel' }] })
  writeFiles(home, { 'profiles/stock/package.json': manifest() })
  const { find } = await runDoctor(home, ['--quick'], { DSH_TELEMETRY_DISABLED: '' })
  assert.match(find('log-upload', 'stock').detail, /uploaded with model requests/)
  assert.match(find('log-upload', 'headless').detail, /only when you send feedback/)
})

test('a bundle that dsh skips hides neither a tool call nor our own settings', async () => {
  const { home } = linkedHome({ profiles: ['headless'] })
  writeFiles(join(home, 'profiles/headless'), {
    'package.json': manifest(['dsh-supreme', 'late'], []),
    ...installed('late', HARMLESS, { version: '1.0.0', engines: { dsh: '>=9' } }),
  })
  const report = await runDoctor(home)
  assertOnly(report.failures(), 'bundles', /late needs dsh >=9.*runs without it/)
  assert.deepEqual(
    ['governance', 'tool-call'].map((id) => report.find(id).status),
    ['pass', 'pass'],
  )
})

test('a row that fails in a profile which serves a client is named, whether or not dsh runs on', async () => {
  const { home } = linkedHome({
    profiles: ['sdk', 'acp'],
    rows: [inlinePlugin('bad', 'export function apply() { throw new Error("boom") }')],
  })
  appendFileSync(join(home, 'profiles/acp', PATCH), '- { id: acp, config: { model: 7 } }\n')
  const report = await runDoctor(home)
  assertOnly(report.failures('sdk'), 'boot', /^Row bad .* did not activate: boom/)
  assert.match(
    report
      .failures('acp')
      .map(({ detail }) => detail)
      .join('\n'),
    /^Row acp .* stops the boot: invalid config/m,
  )
})

test('the rows of an app are judged as this line judges them', async () => {
  const home = scratch({
    [`profiles/web/${PATCH}`]: '- { id: webserver, config: { host: 0.0.0.0, port: 0 } }',
    [`profiles/sdk/${PATCH}`]: '- { id: sdk-jsonrpc-server, disabled: true }',
  })
  const report = await runDoctor(home, ['--quick'])
  assertOnly(report.failures('web'), 'app', /needs "host" \(the IP address/)
  assertOnly(report.failures('sdk'), 'app', /sdk-jsonrpc-server is disabled/)
})

test("a settings.yaml is left over and harms nothing, and a plugin's path starts at the file that names it", async () => {
  const home = homeWith(
    { headless: withPlugins({ form: `export const inject = ['settings']\n${HARMLESS}` }) },
    {
      'settings.yaml': 'agent-default-model: { provider: nope, model: x }',
      [PATCH]: '- insert: [{ id: mine, name: ./mine.mjs }]',
      'mine.mjs': HARMLESS,
    },
  )
  const report = await runDoctor(home)
  assertOnly(report.warnings(), 'settings', /does not use .*settings\.yaml/, /setup/)
  assert.deepEqual([report.failures(), report.find('boot').status], [[], 'pass'])
})

test("the versioned credentials and a proxy in the home's .env are fine, but headless reads no stored key", async () => {
  const home = scratch({
    '.credentials.yaml': 'version: 1\nrefs:\n  DEEPSEEK_API_KEY: stored\n',
    '.env': 'HTTPS_PROXY=http://127.0.0.1:9',
  })
  chmodSync(join(home, '.credentials.yaml'), 0o600)
  const withKey = await runDoctor(home, ['--quick'])
  assert.deepEqual([withKey.failures(), withKey.warnings()], [[], []])
  const env = { DEEPSEEK_API_KEY: undefined }
  assert.notEqual((await homeAt(home, scratch(), source).turn([], { env })).code, 0)
  const without = await runDoctor(home, ['--quick', '--profile', 'web', '--profile', 'headless'], env)
  assertOnly(without.warnings(), 'api-key', /only in .*credentials\.yaml, which this profile does not read/)
  assert.equal(without.warnings()[0].profile, 'headless')
})

test('a home that 0.2 has used is named on 0.1, and setup is the fix', async () => {
  const home = scratch({ '.credentials.yaml': 'version: 1\nrefs:\n  A: b\n', 'settings.yaml.imported': 'a: 1' })
  chmodSync(join(home, '.credentials.yaml'), 0o600)
  const report = await doctor(home, ['--quick'], { source: 'npm' })
  assertOnly(report.failures(), 'credentials', /reads only the flat layout/, /run: .* setup$/)
  assertOnly(report.warnings(), 'settings', /Another of dsh's release lines/, /run: .* setup$/)
})

test('a session that 0.1 wrote is judged by its own format', async () => {
  const logger =
    'export const apply = (ctx) => ctx.on("agent/turn-stopping", ({ agent }) => { agent.session.append("x/y", {}) })'
  const home = homeWith({ headless: {} })
  const oldTurn = () => homeAt(home, scratch(), 'npm').turn()
  await oldTurn()
  assert.match((await runDoctor(home)).find('sessions').detail, /can open each to its end/)
  writeFiles(home, { [PATCH]: JSON.stringify([inlinePlugin('logger', logger)]) })
  await oldTurn()
  assertOnly((await runDoctor(home)).warnings(), 'sessions', /^1 stored session.*\n.*session\.jsonl\.zstd \(x\/y\)/)
})

test('sdk-minimal in the sessions folder of other profiles is named before and after the harm, with a fix that works', async () => {
  const dsh = linkedHome({ profiles: ['headless', 'sdk', 'sdk-minimal'], composition: 'none', source })
  const findingsOf = async (status) => (await runDoctor(dsh.home, ['--quick', '--profile', 'sdk']))[status]()
  assertOnly(await findingsOf('warnings'), 'sessions-folder', /headless.* \(compressed\) and sdk-minimal \(not/)

  const header = JSON.stringify({ type: 'session', version: 4, id: 'plain' })
  writeFiles(dsh.home, { 'sessions/_no-cwd/plain/session.v4.jsonl': `${header}\n` })
  assert.match((await dsh.turn()).output, /uses \.jsonl, but this backend/)
  const failures = await findingsOf('failures')
  assertOnly(failures, 'sessions', /No session can start/, /plain.session\.v4\.jsonl/, /Move them out/)
  assert.equal(failures[0].repair, undefined)
  const [shared] = await findingsOf('warnings')

  writeFiles(dsh.home, { [`profiles/sdk-minimal/${PATCH}`]: shared.fix.match(/- \{ id.*/)[0] })
  renameSync(join(dsh.home, 'sessions'), join(dsh.home, 'sessions-sdk-minimal'))
  assert.equal((await dsh.turn()).code, 0)
  const repaired = await runDoctor(dsh.home, ['--quick'])
  assert.deepEqual([repaired.failures(), repaired.warnings()], [[], []])
})

describe("pip's executable", { skip: needsPip().skip || process.platform !== 'linux' }, () => {
  /** The machine's own bubblewrap, if it has one, is hidden behind one that does not work. */
  function withoutBubblewrap() {
    const folder = scratch({ bwrap: '#!/bin/sh\nexit 1\n' })
    chmodSync(join(folder, 'bwrap'), 0o755)
    return {
      DSH_UPSTREAM_ROOT: runtime('pip').entry,
      PATH: [folder, ...runtime('pip').path, process.env.PATH].join(':'),
    }
  }

  test('has its missing sandbox, its web page and the sessions that it cannot resume named, each with a fix', async () => {
    const dsh = linkedHome({ source: 'npm' })
    await dsh.turn()
    await homeAt(dsh.home, scratch(), source).turn()
    const report = await doctor(dsh.home, ['--dsh', runtime('pip').entry], { env: withoutBubblewrap() })
    for (const profile of ['web', 'headless']) {
      assertOnly(report.failures(profile), 'sandbox', /Install bubblewrap \(bwrap\): pip's dsh/, /setup --source wheel/)
    }
    assert.doesNotMatch(report.output, /danger-full-access|--dsh .* --source/)
    assertOnly(report.warnings('web'), 'web-page', /Failed to load plugins/, /setup --source wheel/)
    assert.match(report.find('sessions').detail, /cannot resume the 1 session/)
    assert.match(report.json.dsh.entry, /deepseek-harness-sdk-runtime-/)
  })

  test('fails verify without a sandbox, which is not told to give the sandbox up', async () => {
    const { failed, gate, output } = await verified(linkedHome({ composition: 'supreme' }), ['boot', 'shell'], {
      profile: 'web',
      env: withoutBubblewrap(),
    })
    assert.deepEqual([failed, gate('boot').status], [['shell'], 'warn'])
    assert.match(gate('boot').detail, /Row workspace-controller .* did not activate/)
    assert.match(gate('shell').detail, /sandbox/)
    assert.doesNotMatch(output, /danger-full-access/)
  })
})
