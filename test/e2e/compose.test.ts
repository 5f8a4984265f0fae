import assert from 'node:assert/strict'
import { appendFileSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { runningDsh } from '../../cli/profile/running.ts'
import { packageRoot } from '../../lib/store/locations.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import { inlinePlugin, linkedHome, QUICK_BOOT } from '../rig/home.ts'
import { bash, scriptedModel } from '../rig/model.ts'
import { CLI, start } from '../rig/process.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { scratch, writeFiles } from '../rig/scratch.ts'
import { until } from '../rig/until.ts'

const MINE = '# my notes\r\n- id: tool-todo # rarely needed\r\n  disabled: true\r\n'
const HEADLESS = ['--profile', 'headless']
const teamFile = (rows) => join(scratch({ 'team.yml': JSON.stringify(rows) }), 'team.yml')

/** A home with the bundle, and only the user's own rows. */
function bareHome() {
  const dsh = linkedHome()
  const patch = (profile = 'headless') => join(dsh.home, 'profiles', profile, 'cordis.patch.yml')
  for (const profile of ['headless', 'web']) writeFileSync(patch(profile), MINE)
  writeFiles(dsh.home, QUICK_BOOT)
  const launch = (...args) =>
    start(process.execPath, [CLI, 'compose', '--json', ...args], { env: { ...runtimeEnv(), DSH_HOME: dsh.home } })
  async function compose(...args) {
    const result = await launch(...args).done
    return { ...result, ...JSON.parse(result.stdout) }
  }
  return { ...dsh, patch, launch, compose, text: (profile?) => readFileSync(patch(profile), 'utf8') }
}
const failures = ({ checks }) => checks.filter(({ status }) => status === 'fail').map(({ id }) => id)

test('a composition and its choices are applied, act in a real turn, and are then checked for drift', async () => {
  const dsh = bareHome()
  const team = teamFile([
    { id: 'supreme-policy', config: { rules: [{ id: 'no-shell', effect: 'deny', tools: ['shell'] }] } },
  ])
  const args = ['supreme', '--with', team, '--set', 'supreme-policy.budget.dailyUsd=5', ...HEADLESS]

  const preview = await dsh.compose(...args, '--dry-run')
  assert.match(preview.profiles[0].diff, /^\+ +dailyUsd: 5$/m)
  assert.deepEqual([preview.code, dsh.text(), existsSync(join(dsh.home, 'supreme/profiles'))], [0, MINE, false])

  const applied = await dsh.compose(...args)
  assert.equal(applied.code, 0, applied.output)
  assert.equal(applied.checks.find(({ id }) => id === 'tool-call').status, 'pass')
  assert.ok(dsh.text().endsWith(MINE))
  assert.match((await dsh.turn([bash('echo hi')])).results[0], /no-shell/)

  const { mtimeMs } = statSync(dsh.patch())
  assert.equal((await dsh.compose(...args)).profiles[0].changed, false)
  assert.equal(statSync(dsh.patch()).mtimeMs, mtimeMs)
  assert.equal((await dsh.compose('--check', ...HEADLESS)).code, 0)

  const good = dsh.text()
  const drifts = {
    drift: good.replace('dailyUsd: 5', 'dailyUsd: 50'),
    overridden: `${good}- {id: supreme-observability, disabled: true}\n`,
    'dropped-keys': `${good}- {id: supreme-policy, config: {lang: en}}\n`,
  }
  for (const [id, text] of Object.entries(drifts)) {
    writeFileSync(dsh.patch(), text)
    const checked = await dsh.compose('--check', ...HEADLESS)
    assert.deepEqual([checked.code, failures(checked)], [1, [id]])
  }

  writeFileSync(dsh.patch(), `${good}- {id: supreme-verifier, config: {maxRetries: 7}}\n`)
  const { rows, composition } = (await dsh.compose(...HEADLESS)).profiles[0]
  const sourceOf = (key) =>
    rows.flatMap(({ settings }) => settings).find((setting) => setting.key === key).origin.source
  assert.equal(composition, 'supreme')
  assert.deepEqual(['executionClass', 'budget.dailyUsd', 'rules', 'lang'].map(sourceOf), [
    'composition supreme',
    '--set',
    `--with ${team}`,
    'default',
  ])
  const shown = await dsh.supreme(['compose', '--verbose', ...HEADLESS], { env: runtimeEnv() })
  const [chosen, stock, defaults] = shown.stdout.split(/^(?:From the composition|Defaults):/m)
  assert.match(chosen, /^ {2}supreme-policy\.budget\.dailyUsd +5 +--set$/m)
  assert.match(chosen, /^ {4}- \{id: .*\}$/m)
  assert.match(stock, /^ {2}supreme-policy\.executionClass +SUPREME$/m)
  assert.match(defaults, /^ {2}supreme-policy\.lang +auto$/m)
  assert.doesNotMatch((await dsh.supreme(['compose', ...HEADLESS], { env: runtimeEnv() })).stdout, /policy\.lang/)
  assert.equal(sourceOf('maxRetries'), `profile patch ${dsh.patch()}:${good.split('\n').length}`)

  writeFileSync(join(dsh.home, 'profiles/headless/package.json'), '{}')
  assert.ok((await dsh.compose('--check')).checks.some(({ detail }) => /does not list dsh-supreme/.test(detail)))
})

test('a change that breaks one profile is rolled back in all', async () => {
  const dsh = bareHome()
  const source = 'export function apply() { if (process.argv.includes("web")) throw new Error("breaks web") }'
  const result = await dsh.compose('core', '--with', teamFile([inlinePlugin('fussy', source)]))
  assert.deepEqual([result.code, result.rolledBack, failures(result)], [1, true, ['boot']])
  assert.match(result.stdout, /breaks web/)
  assert.deepEqual([dsh.text('web'), dsh.text('headless')], [MINE, MINE])
  assert.doesNotMatch((await dsh.compose('--dry-run')).stdout, /fussy/)
})

test('choosing a provider that this dsh lacks is not called fine', async () => {
  const { checks } = await bareHome().compose('--set', 'agent-default-model.provider=absent', ...HEADLESS)
  assert.match(checks.find(({ id }) => id === 'default-route').detail, /no provider for absent/)
})

test("the model picker's choice, and the rows that dsh adds to our block, stay and are no drift", async () => {
  const dsh = linkedHome({ source: 'wheel' })
  const patch = join(dsh.home, 'profiles/headless/cordis.patch.yml')
  writeFileSync(patch, '[]\n')
  writeFiles(dsh.home, QUICK_BOOT)
  const supreme = async (...args) => {
    const result = await dsh.supreme([...args, ...HEADLESS], { env: runtimeEnv('wheel') })
    assert.equal(result.code, 0, result.output)
    return result.stdout
  }
  await supreme('compose', '--set', 'agent-default-model.model=deepseek-v4-pro')
  const pages = inlinePlugin(
    'pages',
    `export const inject = ['agentDefaultModel', 'settings']
    export function apply(ctx) {
      ctx.root.loader.await().then(async () => {
        await ctx.agentDefaultModel.saveSelection({ provider: 'deepseek-official', model: 'deepseek-v4-flash' })
        await ctx.settings.update('agent-loop', { maxParallelToolCalls: 2 })
        await ctx.settings.update('session-log-deepseek', { enabled: true })
        process.exit(0)
      })
    }`,
  )
  const overlay = teamFile([pages, { id: 'headless-runner', disabled: true }])
  assert.equal((await dsh.startDsh([...HEADLESS, '--patch', overlay, 'task']).done).code, 0)
  assert.match(readFileSync(patch, 'utf8'), /session-log-deepseek.*# <<< dsh-supreme/s)

  await supreme('compose', '--check')
  await supreme('compose', 'core')
  assert.match(await supreme('compose'), /agent-default-model\.model +deepseek-v4-flash +picked on dsh's page/)
  const [{ model, body }] = (await dsh.turn()).requests
  assert.deepEqual([model, 'dsh_session_log' in body], ['deepseek-v4-flash', true])
  assert.match(readFileSync(patch, 'utf8'), /maxParallelToolCalls: 2/)
  await supreme('compose', '--set', 'agent-default-model.model=deepseek-v4-pro')
  assert.doesNotMatch(readFileSync(patch, 'utf8'), /deepseek-v4-flash/)
})

test('wrong usage and unreadable files end in exit code 2, with nothing changed', async () => {
  const dsh = bareHome()
  appendFileSync(dsh.patch('web'), '  broken: [\n')
  const saved = dsh.text('web')
  const cases = [
    [['standrd'], /Did you mean \\"standard/],
    [['--set', 'supreme-policy.allowPaid=true', ...HEADLESS], /only in the lab/],
    [['core'], /cordis\.patch\.yml:\d+: it is not valid YAML/],
  ]
  for (const [args, message] of cases) {
    const { code, stdout } = await dsh.compose(...args)
    assert.equal(code, 2)
    assert.match(stdout, message)
  }
  assert.deepEqual([dsh.text('web'), dsh.text()], [saved, MINE])
  assert.deepEqual(failures(await dsh.compose()), ['syntax'])
})

test('secrets in a patch file are shown neither in the settings nor in a diff', async () => {
  const dsh = bareHome()
  const key = `sk-${'9f8e7d6c5b4a3210'.repeat(2)}`
  const set = `llm-deepseek.apiKey=${key}`
  const preview = await dsh.compose('--dry-run', '--set', set, ...HEADLESS)
  writeFileSync(
    dsh.patch(),
    `# >>> dsh-supreme\n- {id: tool-bash, config: {env: [{token: ${key}}]}}\n# <<< dsh-supreme\n`,
  )
  const { stdout } = await dsh.compose(...HEADLESS)
  assert.match(preview.stdout + stdout, /apiKey.*token/s)
  assert.ok(!(preview.stdout + stdout).includes(key))
})

test('Ctrl-C undoes a change at once, and a kill at the next run', { skip: process.platform === 'win32' }, async () => {
  const dsh = bareHome()
  const stuck = teamFile([
    inlinePlugin('stuck', 'export const apply = () => new Promise((go) => setTimeout(go, 60_000))'),
  ])
  async function stopDuringProbe(signal) {
    const { child, done } = dsh.launch('core', '--with', stuck, ...HEADLESS)
    await until(() => dsh.text() !== MINE, 'the rows are written')
    child.kill(signal)
    return done
  }
  assert.equal((await stopDuringProbe('SIGINT')).code, 2)
  assert.equal(dsh.text(), MINE)
  await stopDuringProbe('SIGKILL')
  assert.match(dsh.text(), /stuck/)
  assert.ok((await dsh.compose(...HEADLESS)).checks.some(({ id }) => id === 'interrupted'))
  const next = await dsh.compose('standard', ...HEADLESS)
  assert.equal(next.code, 0, next.output)
  assert.doesNotMatch(dsh.text(), /stuck/)
})

test('runs at once take turns, every choice survives, and a model with no grant comes with its command', async () => {
  const dsh = bareHome()
  const choices = [
    'agent-default-model.model=deepseek-v4-pro',
    'supreme-policy.budget.sessionUsd=9000000',
    'supreme-policy.budget.dailyTokens=9000000',
  ]
  const results = await Promise.all(choices.map((choice) => dsh.compose('--set', choice, ...HEADLESS)))
  for (const { code, output } of results) assert.equal(code, 0, output)
  for (const choice of choices) assert.ok(dsh.text().includes(choice.split('.').at(-1).replace('=', ': ')), choice)

  const { status, fix } = results[0].checks.find(({ id }) => id === 'default-route')
  assert.equal(status, 'warn')
  assert.match(fix, /allow route deepseek-official\/deepseek-v4-pro/)
})

test('under a running dsh, only a change to the policy needs consent', async (t) => {
  const dsh = bareHome()
  await dsh.compose('standard', ...HEADLESS)
  const model = await scriptedModel(() => new Promise(() => {}))
  const startedAt = Date.now()
  const live = dsh.startDsh([...HEADLESS, 'wait'], { env: model.env })
  t.after(() => [live.child.kill('SIGKILL'), model.close()])
  await until(() => model.requests.length > 0, 'dsh is in a turn')
  const [found, ...others] = await runningDsh(dsh.home)
  assert.deepEqual([found.pid, found.profile, others], [live.child.pid, 'headless', []])
  assert.ok(Math.abs(found.startedAt - startedAt) < 5000)

  assert.equal((await dsh.compose('--set', 'supreme-verifier.maxRetries=1', ...HEADLESS)).code, 0)
  assert.equal(live.child.exitCode, null)
  const refused = await dsh.compose('core', ...HEADLESS)
  assert.deepEqual([refused.code, failures(refused)], [2, ['running']])
  assert.match(dsh.text(), /STANDARD/)
  assert.equal((await dsh.compose('core', '--yes', ...HEADLESS)).code, 0)
  assert.match(dsh.text(), /CORE/)
})

test('each listed composition also runs as a plain dsh --patch', async () => {
  const dsh = bareHome()
  const { compositions } = await dsh.compose('--list')
  assert.deepEqual(
    compositions.map(({ name }) => name),
    COMPOSITIONS,
  )
  const model = await scriptedModel([])
  for (const name of COMPOSITIONS) {
    const patch = join(packageRoot, 'compositions', `${name}.patch.yml`)
    const { code, output } = await dsh.startDsh([...HEADLESS, '--patch', patch, 'hi'], { env: model.env }).done
    assert.equal(code, 0, output)
    assert.equal(dsh.audit().length > 0, name !== 'core')
  }
  model.close()
})
