// The first release itself writes the home, so that the test cannot share a mistake with today's writers.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { cliAt, hasCommit } from '../rig/distribution.ts'
import { contentsOf, HEADLESS, PATCH, realHome, USED_PROFILE, USER_ROWS } from '../rig/installation.ts'
import { bash, call, scriptedModel } from '../rig/model.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch } from '../rig/scratch.ts'

const FIRST_RELEASE = '606cc90'
const NOTE = 'Releases are tagged on Thursdays'
const CLAIM = 'The answer is in facts.txt'
const TEAM = `
- id: supreme-policy
  config:
    rules:
      - { id: no-banner, effect: deny, commands: ['^echo banner'] }
- id: supreme-memory-policy
  config: { ledgerEnabled: true }
`
const CHOICES = ['supreme-policy.budget.dailyUsd=7', 'supreme-verifier.sourceLedger.enabled=true']
/** The guard stops both. The workspace is no repository, so git only complains. */
const [APPROVED, WAITING] = ['git push --force origin main', 'git push --force origin master']

test('a home of the first release upgrades with its grants, spend, approvals, notes, claims and choices', {
  skip: !hasCommit(FIRST_RELEASE) && 'this clone has no history',
}, async () => {
  const dsh = realHome(USED_PROFILE)
  const cwd = scratch({ 'facts.txt': '42\n' })
  const now = { cwd, env: runtimeEnv('npm') }
  const then = { ...now, cli: cliAt(FIRST_RELEASE) }

  async function turn(release: typeof now, script) {
    const model = await scriptedModel(script)
    const env = { ...release.env, ...model.env }
    await dsh.succeed(['dsh', ...HEADLESS, 'When are releases tagged?'], { ...release, env })
    model.close()
    return model.requests.at(-1) ?? assert.fail('The model was never asked')
  }

  async function stateUnder(release: typeof now) {
    const { grants, approvals } = (await dsh.json(['allow', 'list'], release)).json
    const { total } = (await dsh.json(['report'], release)).json.spend
    return {
      grants: grants.map(({ dailyUsd, today }) => ({ dailyUsd, today })),
      approvals: approvals.map(({ token, status }) => ({ token, status })),
      spend: { requests: total.requests, costUsd: total.costUsd },
    }
  }

  const team = join(scratch({ 'team.yml': TEAM }), 'team.yml')
  await dsh.succeed(['setup', ...HEADLESS], then)
  await dsh.succeed(['compose', ...HEADLESS, '--with', team, ...CHOICES.flatMap((choice) => ['--set', choice])], then)
  await dsh.succeed(['allow', 'route', 'deepseek-official/deepseek-v4-pro', '--daily-usd', '3'], then)
  const first = await turn(then, [
    bash(APPROVED),
    bash(WAITING),
    call('memory_add', { text: NOTE }),
    call('source_assert', { claim: CLAIM, source: 'facts.txt:1' }),
  ])
  await dsh.succeed(['allow', 'once', first.results[0].match(/ALLOW-\w+/)?.[0] ?? ''], then)

  const before = await stateUnder(then)
  assert.deepEqual(before.grants.map(({ dailyUsd }) => dailyUsd).sort(), [10, 3])
  assert.deepEqual(before.approvals.map(({ status }) => status).sort(), ['approved', 'pending'])
  assert.ok(before.spend.costUsd > 0)
  const sessions = contentsOf(join(dsh.home, 'sessions'))

  assert.deepEqual(await stateUnder(now), before)
  await dsh.succeed(['setup', ...HEADLESS], now)
  assert.deepEqual(await stateUnder(now), before)
  assert.deepEqual(contentsOf(join(dsh.home, 'sessions')), sessions)
  assert.ok(dsh.read(PATCH).includes(USER_ROWS))
  await dsh.succeed(['compose', ...HEADLESS, '--check', '--strict'], now)
  const { limits } = (await dsh.json(['status'], now)).json.spend
  assert.ok(limits.some(({ cap, used }) => cap === 7 && used === before.spend.costUsd))

  const { prompt, results } = await turn(now, [
    bash(APPROVED),
    bash(WAITING),
    bash('echo banner'),
    call('source_list', {}),
    call('source_audit', {}),
  ])
  assert.ok(prompt.includes(NOTE))
  const [approved, waiting, denied, claims, audited] = results
  assert.match(approved, /not a git repository/)
  assert.ok(waiting.includes(before.approvals.find(({ status }) => status === 'pending').token))
  assert.match(denied, /no-banner/)
  assert.ok(claims.includes(CLAIM))
  assert.match(audited, /PASS/)
})
