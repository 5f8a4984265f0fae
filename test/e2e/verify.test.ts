import assert from 'node:assert/strict'
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import * as v from 'valibot'
import { rememberedFile } from '../../cli/runtime/remembered.ts'
import { VerifyDocument } from '../../cli/verify/report.ts'
import { homeAt, inlinePlugin, linkedHome, QUICK_BOOT, STOCK_ROUTE } from '../rig/home.ts'
import { realHome } from '../rig/installation.ts'
import { scriptedModel } from '../rig/model.ts'
import { slow } from '../rig/programs.ts'
import { runtime, runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { defaultModel, installCopy, ON_OLD_LINE, verified, verifyEnv } from '../rig/verify.ts'

/** Every file but the links that 0.1 makes at each boot. */
const filesOf = (folder: string) =>
  readdirSync(folder)
    .filter((name) => name !== 'node_modules')
    .flatMap((name) => {
      const path = join(folder, name)
      return statSync(path).isDirectory() ? filesOf(path) : `${path}: ${readFileSync(path, 'utf8')}`
    })

const assertComplete = ({ code, report }) => {
  const failures = report.checks.filter(({ status }) => status === 'fail')
  assert.deepEqual([code, report.verdict, failures], [0, 'COMPLETE', []])
}

test('a standard profile is proven without a model call or a trace', async () => {
  const home = linkedHome()
  installCopy(home)
  const before = filesOf(home.home)
  const model = await scriptedModel()
  const temp = scratch()
  const run = await verified(home, [], { env: { ...model.env, TMPDIR: temp, TEMP: temp } })
  model.close()

  assertComplete(run)
  const proven =
    'bundle boot services config-arrives default-route tool-call shell fail-closed tool-denied route-unknown'
  for (const id of `${proven} missing-bundle route-ungranted grant-cap budget-steps audit-log session-resume dispose`.split(
    ' ',
  )) {
    assert.equal(run.gate(id).status, 'pass', id)
  }
  assert.match(run.gate('tool-denied').detail, /Governed: 0 of 1.*Control: 1 of 1/)
  assert.match(run.gate('route-choice').detail, /supreme-router is turned off through compose/)
  assert.equal(run.gate('changed-folder').status, ON_OLD_LINE ? 'skip' : 'pass')
  v.parse(VerifyDocument, run.report)
  assert.match(run.report.profiles[0].configHash, /^[\da-f]{64}$/)

  assert.deepEqual([model.requests, model.sideRequests, model.searches], [[], [], []])
  assert.deepEqual(filesOf(home.home), before)
  assert.deepEqual(
    [readdirSync(home.workspace), readdirSync(temp).filter((name) => name.includes('supreme'))],
    [[], []],
  )
})

for (const profile of ['sdk', 'sdk-minimal', 'acp'] as const) {
  test(`the ${profile} profile is proven with all seven plugins`, profile === 'sdk' ? {} : slow, async () => {
    const home = linkedHome({ composition: 'supreme', profiles: [profile] })
    const run = await verified(home, [], { profile, env: runtimeEnv('wheel') })
    assertComplete(run)
    assert.equal(run.gate('changed-folder').status, 'pass')
    assert.equal(run.gate('surface-permissions').status, profile === 'sdk-minimal' ? 'warn' : 'pass')
  })
}

test('a fresh setup passes --strict in one screen for both profiles, and --verbose has each gate', async () => {
  const home = realHome()
  await home.succeed(['setup'])
  const { output } = await home.succeed(['verify', '--strict'], { env: verifyEnv({ COLUMNS: '80' }) })
  const rows = output.trimEnd().split('\n')
  assert.ok(rows.length <= 25 && rows.every((row) => row.length <= 80), output)
  assert.match(output, /^PASS +Destructive and forbidden calls do not run +\d+ proven, \d+ mechanism only$/m)
  assert.doesNotMatch(output, /^FAIL/m)
  assert.match(output, /^VERDICT COMPLETE: /m)

  const { stdout } = await home.succeed(['verify', '--quick', '--verbose'], { env: verifyEnv() })
  assert.match(stdout, /^ +PASS +headless, web: config +Composition standard/m)
})

test('a fresh setup of core passes --strict', slow, async () => {
  const home = realHome(QUICK_BOOT)
  await home.succeed(['setup', '--composition', 'core', '--profile', 'web'])
  const { code, json } = await home.json(['verify', '--strict'], { env: verifyEnv() })
  assertComplete({ code, report: json })
})

test('strict settings of the user do not fail the gates that they get in the way of', async () => {
  const policy = {
    defaultDecision: 'deny',
    rules: [{ id: 'reading', effect: 'allow', tools: ['read'] }],
    budget: { maxStepsPerTurn: 1, sessionTokens: 1, toolStorm: { maxCalls: 1 } },
  }
  const run = await verified(linkedHome({ config: { 'supreme-policy': policy } }), [], {
    env: { DSH_PERMISSION_MODE: 'read-only' },
  })
  assertComplete(run)
  assert.match(run.gate('tool-call').detail, /once your rule \S+, which stopped it, was lifted/)
  assert.match(run.gate('configured-rules').detail, /Governed: 0 of \d\d/)
})

for (const preset of ['minimal', ON_OLD_LINE ? 'code' : 'ptc']) {
  test(
    `the ${preset} preset is proven, in lab, with budgets only monitored`,
    preset === 'minimal' ? slow : {},
    async () => {
      const presets = ON_OLD_LINE ? 'agent-presets' : 'agent-preset-registry'
      const config = { 'supreme-policy': { budget: { mode: 'monitor' } }, [presets]: { default: preset } }
      const run = await verified(linkedHome({ composition: 'lab', config }), [], { profile: 'web' })
      assertComplete(run)
      assert.deepEqual(
        ['budget-steps', 'grant-cap'].map((id) => run.gate(id).status),
        ['skip', 'pass'],
      )
    },
  )
}

test('a refused default route', async (t) => {
  const home = linkedHome({ composition: 'core' })
  const [provider] = STOCK_ROUTE.split('/')
  writeFiles(home.home, defaultModel({ provider, model: 'deepseek-v4-pro' }))

  await t.test('is the one that the person chose, and comes with the grant to make', async () => {
    const { code, gate, report } = await verified(home, ['default-route'])
    assert.deepEqual([code, report.checks.length, gate('default-route').status], [1, 1, 'fail'])
    assert.match(gate('default-route').fix, /allow route deepseek-official\/deepseek-v4-pro --daily-usd 10$/)
  })

  await t.test('is a skip after setup --free-only', async () => {
    const { entry, node } = runtime()
    rmSync(join(home.home, 'supreme/grants.jsonl'))
    writeFileSync(rememberedFile(home.home), JSON.stringify({ source: 'named', location: entry, node, freeOnly: true }))
    assert.match((await verified(home, ['default-route'])).gate('default-route').detail, /as --free-only asked/)
  })
})

test('--quick boots nothing and is never COMPLETE', async () => {
  const marks = scratch()
  const mark = `import fs from 'node:fs'\nexport const apply = () => fs.writeFileSync(${JSON.stringify(join(marks, 'booted'))}, '')`
  const { code, report, gate } = await verified(linkedHome({ rows: [inlinePlugin('mark', mark)] }), ['--quick'])
  assert.deepEqual([code, report.verdict, gate('boot')], [0, 'PARTIAL', undefined])
  assert.deepEqual(readdirSync(marks), [])
})

test('a warning fails only under --strict', async () => {
  const home = linkedHome()
  const env = { DSH_PERMISSION_MODE: 'danger-full-access' }
  const [lenient, strict] = await Promise.all([
    verified(home, ['--quick'], { env }),
    verified(home, ['--quick', '--strict'], { env }),
  ])
  assert.deepEqual([lenient.code, lenient.gate('surface-permissions').status], [0, 'warn'])
  assert.deepEqual([strict.code, strict.failed], [1, ['surface-permissions']])
})

test('under GitHub Actions the report stays one document, beside annotations and a summary', async () => {
  const home = linkedHome({ files: { 'docs/AGENTS.md': 'Be brief.\nBe \u202ekind.\n' } })
  const summary = join(scratch(), 'summary.md')
  const env = verifyEnv({ GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary })
  const { code, stdout, stderr } = await home.supreme(['verify', '--quick', '--format', 'junit'], { env })
  assert.equal(code, 1)
  assert.match(stdout, /^<\?xml[\s\S]*<testsuite name="supreme\.web"[\s\S]*<\/testsuites>\n$/)
  assert.match(stderr, /^::error file=docs\/AGENTS\.md,line=2,title=surface-prompts::/m)
  assert.match(readFileSync(summary, 'utf8'), /^## supreme verify: FAILED/)
})

test('--list needs no home, and its ids are unique', async () => {
  const { code, stdout } = await homeAt(scratch()).supreme(['verify', '--list', '--json'])
  const ids = JSON.parse(stdout).gates.map(({ id }) => id)
  assert.equal(code, 0)
  assert.deepEqual(ids, [...new Set(ids)])
})

test('wrong usage exits 2 with the next step', async () => {
  const { supreme } = homeAt(scratch())
  const cases = [
    [['grant-kap'], /Did you mean "grant-cap"\?/],
    [['boot', '--quick'], /needs a boot/],
    [[], /No profile in .* is governed/],
  ] as const
  for (const [args, message] of cases) {
    const { code, stderr } = await supreme(['verify', ...args])
    assert.equal(code, 2)
    assert.match(stderr, message)
  }
})
