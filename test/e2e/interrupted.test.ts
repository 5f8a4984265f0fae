import assert from 'node:assert/strict'
import { chmodSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { before, test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { QUICK_BOOT } from '../rig/home.ts'
import {
  anotherRelease,
  contentsOf,
  copyOfHome,
  HEADLESS,
  PATCH,
  realHome,
  USED_PROFILE,
  USER_ROWS,
} from '../rig/installation.ts'
import { asOrdinaryUser, CLI, cannotBeRefused, run } from '../rig/process.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'

const posixOnly = { skip: process.platform === 'win32' }
const ungoverned = () => realHome({ ...USED_PROFILE, ...QUICK_BOOT })
const governed = ungoverned()
const SETUP = ['setup', ...HEADLESS]
let setupMs = 0

before(async () => {
  const started = performance.now()
  await governed.succeed(SETUP)
  setupMs = performance.now() - started
})

function brokenHome() {
  const copy = copyOfHome(governed)
  writeFiles(copy.home, { [PATCH]: `[]\r\n${copy.read(PATCH)}` })
  return copy
}

/** `span` is about how long each takes, as a share of a first setup. */
const CHANGES = [
  { name: 'a first setup', args: SETUP, span: 1, make: ungoverned },
  { name: 'an upgrade', args: SETUP, span: 0.7, cli: anotherRelease('9.0.0').cli },
  { name: 'compose', args: ['compose', 'supreme'], span: 0.5 },
  { name: 'doctor --fix', args: ['doctor', '--fix', '--yes'], span: 0.7, make: brokenHome },
  { name: 'remove', args: ['remove'], span: 0.4 },
]
const POINTS = Number(process.env.SUPREME_KILL_POINTS ?? CHANGES.length)

for (const [index, permille] of fc
  .sample(fc.noBias(fc.integer({ min: 50, max: 1000 })), { seed: 8, numRuns: POINTS })
  .entries()) {
  const { name, args, span, cli, make = () => copyOfHome(governed) } = CHANGES[index % CHANGES.length]

  test(`SIGKILL ${permille / 10}% into ${name} loses no row, and the profile boots`, async (t) => {
    const dsh = make()
    const patchBefore = dsh.read(PATCH)
    const { child, done } = dsh.begin(args, { cli })
    await sleep((setupMs * span * permille) / 1000)
    child.kill('SIGKILL')
    if ((await done).code !== null) t.diagnostic('It had already finished.')

    for (const line of USER_ROWS.split('\r\n')) assert.ok(dsh.read(PATCH).includes(line), dsh.read(PATCH))
    const isStillBroken = make === brokenHome && dsh.read(PATCH) === patchBefore
    if (!isStillBroken) {
      // A first setup that got no further than the bundle has granted nothing yet: booted, and failing closed.
      const { code, output } = await dsh.turn()
      assert.ok(code === 0 || (name === 'a first setup' && output.includes('allow route')), output)
    }
    await dsh.succeed(args, { cli })
    assert.ok(!existsSync(join(dsh.home, 'supreme/profiles/headless/journal.json')))
  })
}

test('Ctrl-C during the boot puts the profile back', posixOnly, async () => {
  const dsh = ungoverned()
  const before = contentsOf(join(dsh.home, 'profiles'))
  const { child, output, done } = dsh.begin([...SETUP, '--verbose'])
  await until(() => output.stderr.includes('Booting'), 'the profile boots')
  child.kill('SIGINT')
  assert.match((await done).stderr, /FAIL +interrupted/)
  assert.deepEqual(contentsOf(join(dsh.home, 'profiles')), before)
})

/** Runs a change under a command that limits it, and requires a clean failure that touched no profile. */
async function assertRefused(dsh, limiter: string[], args: string[], cause: RegExp) {
  const before = contentsOf(join(dsh.home, 'profiles'))
  const [command, ...words] = [...limiter, process.execPath, CLI, ...args]
  const { code, stderr } = await run(command, words, { env: { ...runtimeEnv(), DSH_HOME: dsh.home } })
  assert.equal(code, 2, stderr)
  assert.match(stderr, cause)
  assert.match(stderr, /Fix: /)
  assert.deepEqual(contentsOf(join(dsh.home, 'profiles')), before)
}

test('a disk that fills part way changes no profile', posixOnly, async () => {
  const filesUpTo = (blocks: number) => ['sh', '-c', `ulimit -f ${blocks}; exec "$0" "$@"`]
  await assertRefused(ungoverned(), filesUpTo(100), SETUP, /EFBIG/)
  await assertRefused(copyOfHome(governed), filesUpTo(1), ['remove'], /EFBIG/)
})

test('a read-only home or profile is named and left alone', { skip: cannotBeRefused }, async () => {
  for (const [dsh, folder, args] of [
    [ungoverned(), '.', SETUP],
    [ungoverned(), 'profiles/headless', SETUP],
    [copyOfHome(governed), 'profiles/headless', ['remove']],
  ] as const) {
    chmodSync(join(dsh.home, folder), 0o555)
    await assertRefused(dsh, asOrdinaryUser, [...args], /EACCES.*d's home/).finally(() =>
      chmodSync(join(dsh.home, folder), 0o755),
    )
  }
})
