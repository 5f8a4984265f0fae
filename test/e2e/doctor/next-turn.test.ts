// Setup, compose, doctor, verify and status must say the same of the next turn, and a real turn must bear them out.
// Each fault meets `status`, or `doctor` if only a boot shows it, and two homes with many faults meet everything.
// SUPREME_EVERY_FAULT=1 has each fault do so, which takes some 200 boots.
import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { chromium } from 'playwright-core'
import { QUICK_BOOT } from '../../rig/home.ts'
import { copyOfHome, realHome } from '../../rig/installation.ts'
import { needs } from '../../rig/programs.ts'
import { writeFiles } from '../../rig/scratch.ts'
import { logIn } from '../../rig/session-logs.ts'
import { until } from '../../rig/until.ts'
import { ON_OLD_LINE } from '../../rig/verify.ts'
import { FAULTS, type Fault } from './broken-homes.ts'
import { contents } from './homes.ts'

const EVERYTHING = Boolean(process.env.SUPREME_EVERY_FAULT)
const browser = needs('chromium')
const rowsAt80 = (text) =>
  text
    .trimEnd()
    .split('\n')
    .reduce((sum, line) => sum + Math.ceil((line.length || 1) / 80), 0)

const onThisLine = ({ onOldLine = ON_OLD_LINE }: Fault) => onOldLine === ON_OLD_LINE

const healthy = realHome()
let firstSetup = ''

before(async () => {
  firstSetup = (await healthy.succeed(['setup'], { env: { COLUMNS: '80' } })).stdout
  assert.equal((await healthy.turn()).code, 0)
})

function brokenBy(faults: Fault[]) {
  const dsh = copyOfHome(healthy)
  if (!faults.some(({ id }) => id === 'route')) writeFiles(dsh.home, QUICK_BOOT)
  for (const { make } of faults) make?.(dsh.home)
  const env = Object.assign({}, ...faults.map((fault) => fault.env))
  const profile = faults.find((fault) => fault.profile)?.profile ?? 'headless'
  return { dsh, env, profile, ask: (...args) => dsh.json([...args, '--profile', profile], { env }) }
}

async function pageLoads({ dsh, env }): Promise<boolean> {
  const server = dsh.startDsh(['--profile', 'web', '--no-open', '--port', '0'], { env })
  const running = await chromium.launch({ executablePath: browser.path })
  try {
    const address = () => /http:\/\/\S+/.exec(server.output.stdout)?.[0]
    await until(address, 'dsh prints its address')
    const page = await running.newPage({ locale: 'en-US' })
    await page.goto(address())
    const shown = page.getByText(/^Continue$|Failed to load plugins/).first()
    return (await shown.textContent({ timeout: 90_000 })) === 'Continue'
  } finally {
    await running.close()
    server.child.kill()
    await server.done
  }
}

async function turnRuns(broken, faults: Fault[]): Promise<boolean> {
  const { dsh, env, profile } = broken
  if (profile === 'headless') return (await dsh.turn([], { env })).code === 0
  if (EVERYTHING && faults.every(({ id }) => id === 'web-page')) return pageLoads(broken)
  const chat = await dsh.converse(['Hello'], [], { env }).catch(() => undefined)
  // The test's driver needs less of dsh than the page does.
  return chat?.requests.length > 0 && !/session-controller .*pending/.test(chat.output)
}

const stopsTurn = ({ runs, status, id }: Fault) => !runs && !(id === 'web-page' && status === 'warn')

const faultsOf = ({ json }) =>
  JSON.stringify(
    json.checks.filter(({ fix }) => fix),
    null,
    1,
  )

function assertNames({ json }, command: string, fault: Fault) {
  const isRoute = fault.id === 'route' && !['doctor', 'status'].includes(command)
  const found = json.checks.filter(({ id }) => id === (isRoute ? 'default-route' : fault.id))
  const finding = found.find(({ detail, fix }) => fault.names.test(`${detail}\n${fix}`))
  assert.ok(finding, `${command} does not say ${fault.names}: ${faultsOf({ json })}`)
  const status = command === 'verify' && isRoute ? 'fail' : fault.status
  assert.deepEqual([command, finding.status, Boolean(finding.stopsTurn)], [command, status, stopsTurn(fault)])
}

async function assertStatus({ ask }, faults: Fault[]) {
  const visible = faults.filter(({ needsBoot }) => !needsBoot)
  const status = await ask('status')
  for (const fault of visible) assertNames(status, 'status', fault)
  assert.deepEqual([status.code, status.json.canRun], visible.some(stopsTurn) ? [1, false] : [0, true], status.output)
}

const dshOwnState = (home) =>
  ['sessions', 'storages'].map((name) => existsSync(join(home, name)) && contents(join(home, name)))

async function assertAllAgree(faults: Fault[]) {
  const broken = brokenBy(faults)
  const { dsh, ask } = broken
  const untouched = dshOwnState(dsh.home)
  await assertStatus(broken, faults)
  const isBroken = faults.some(({ status }) => status === 'fail')
  const verifyOnly = ['default-route', ...faults.flatMap(({ id }) => (id === 'route' ? [] : id))]
  for (const [command, ...args] of [
    ['doctor'],
    ['verify', ...verifyOnly],
    ['compose', '--set', 'supreme-verifier.maxRetries=1'],
    ['setup'],
  ]) {
    const answer = await ask(command, ...args)
    for (const fault of faults) assertNames(answer, command, fault)
    const failsRoute = command === 'verify' && faults.some(({ id }) => id === 'route')
    assert.equal(answer.code, Number(isBroken || failsRoute), `${command}: ${faultsOf(answer)}`)
    // Only a preset that is gone leaves no way to try the change.
    if (command === 'compose')
      assert.equal(
        answer.json.rolledBack,
        faults.some(({ id }) => id === 'preset'),
      )
  }
  assert.deepEqual(dshOwnState(dsh.home), untouched)
  assert.equal(
    await turnRuns(broken, faults),
    faults.every(({ runs }) => runs),
  )
  return broken
}

async function assertMended(broken, faults: Fault[]) {
  const fixed = await broken.ask('doctor', '--fix', '--yes')
  assert.deepEqual([fixed.code, fixed.json.checks.filter(({ fix }) => fix)], [0, []])
  assert.equal((await broken.ask('status')).code, 0)
  assert.equal(await turnRuns(broken, faults), true)
}

test('a healthy home can run its next turn, and setup, doctor and status each say so in one screen', async () => {
  const env = { COLUMNS: '80' }
  const [doctor, status] = [await healthy.succeed(['doctor'], { env }), await healthy.succeed(['status'], { env })]
  for (const text of [firstSetup, doctor.stdout, status.stdout]) {
    assert.ok(rowsAt80(text) <= 15, text)
    assert.match(text, /^PASS {2}Next turn +deepseek-official\/\S+ is granted \$10 a day\.$/m)
    for (const line of text.split('\n')) assert.ok(line.length <= 80 || line.includes('bin/supreme'), line)
  }
  assert.match(firstSetup, /\nSUPREME READY\n$/)
  const verbose = await healthy.succeed(['doctor', '--quick', '--verbose'])
  assert.match(verbose.stdout, /^ {2}PASS {2}headless, web: api-key {2}DEEPSEEK_API_KEY is set\.$/m)
})

describe('each fault', () => {
  for (const [name, fault] of Object.entries(FAULTS)) {
    if (!onThisLine(fault) || (fault.needsBoot && !EVERYTHING)) continue
    test(name, async () => {
      if (EVERYTHING) {
        const broken = await assertAllAgree([fault])
        if (fault.mends) await assertMended(broken, [fault])
        return
      }
      const broken = brokenBy([fault])
      await assertStatus(broken, [fault])
      // The other homes meet a real turn below.
      if (/^(?:spend|api-key)$/.test(fault.id)) assert.equal(await turnRuns(broken, [fault]), false)
    })
  }
})

describe('each fault that only a boot shows, all in one home', () => {
  const faults = Object.entries(FAULTS).filter(([, fault]) => fault.needsBoot && onThisLine(fault))
  let doctor
  before(async () => {
    doctor = await brokenBy(faults.map(([, fault]) => fault)).ask('doctor')
  })

  for (const [name, fault] of faults) test(name, () => assertNames(doctor, 'doctor', fault))
})

test('what is only lacking warns in all five, and rolls nothing back', async () => {
  const { ask } = await assertAllAgree(
    ['no key', 'a cap that is used up', 'a plugin that approves'].map((name) => FAULTS[name]),
  )
  assert.equal((await ask('verify', '--strict', 'api-key')).code, 0)
})

test('what is broken fails in all five, and --fix mends it with nothing lost', async () => {
  const faults = [
    'a plain log beside a compressed one',
    'a log of zero bytes',
    'a copied session',
    'a workspace with no record',
    'an old lock on the settings',
    "a plugin's script that registers another name",
  ].map((name) => FAULTS[name])
  const broken = await assertAllAgree(faults)
  const { home } = broken.dsh
  await assertMended(broken, faults)

  assert.match(readFileSync(join(home, 'storages/workspace.json'), 'utf8'), /My title/)
  assert.ok(logIn(home))
  const backups = join(home, 'supreme/profiles/web/backups')
  const kept = join(
    backups,
    readdirSync(backups).find((name) => name.endsWith('-kept')),
  )
  assert.equal(readFileSync(join(kept, 'session.jsonl'), 'utf8'), 'an export')
  assert.match(readFileSync(join(kept, 'origins.json'), 'utf8'), / - Copy/)
})
