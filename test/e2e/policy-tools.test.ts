import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { approvalStore } from '../../lib/store/approvals.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, call } from '../rig/model.ts'
import { scratch } from '../rig/scratch.ts'
import { warmHome } from '../rig/warm.ts'

const governed = (policy: object = {}, options = {}) => warmHome({ ...options, config: { 'supreme-policy': policy } })
const decisions = (home) =>
  home
    .audit('decision')
    .filter(({ monitored, tool }) => tool && !monitored)
    .map(({ decision, rule, outcome }) => [decision, rule, outcome].filter(Boolean).join(' '))
const tokenIn = (text) => /allow once (ALLOW-\w+)/.exec(text)?.[1]

const ASK_TOUCH = { id: 'touching', effect: 'ask', commands: ['^touch '] }

test('rules and the guard stop calls, rewording does not help, and other work goes on', async () => {
  const outside = scratch({ 'keep.txt': 'kept' })
  const rules = [
    { id: 'keep-build', effect: 'deny', commands: ['^rm .*build'], reason: 'It takes an hour to rebuild' },
    { id: 'echoing', effect: 'allow', commands: ['^echo '] },
  ]
  const home = governed({ rules }, { files: { 'build/app': '' } })
  const { results } = await home.turn([
    bash('ls && rm -rf build'),
    bash('cd build && find . -delete'),
    bash(`rm -rf '${outside}'`),
    bash(`cd '${outside}/..' && rm -r -f '${outside}/'`),
    call('write', { file_path: join(home.home, 'settings.yaml'), content: '{}' }),
    bash('echo $((6 * 7))'),
  ])
  assert.match(results[0], /rule keep-build\): It takes an hour to rebuild\. .*"rm -rf build"/)
  assert.match(results[1], /rule deny_retry\).*keep-build/)
  assert.ok(results[2].includes(outside), results[2])
  assert.deepEqual(
    [1, 2, 3].map((step) => Boolean(tokenIn(results[step]))),
    [false, true, true],
  )
  assert.match(results[5], /42/)
  assert.ok(existsSync(join(home.workspace, 'build/app')) && existsSync(join(outside, 'keep.txt')))
  assert.ok(!existsSync(join(home.home, 'settings.yaml')))
  assert.deepEqual(decisions(home), [
    'deny keep-build',
    'deny deny_retry',
    'ask delete-outside unavailable',
    'deny deny_retry',
    'deny self-protection',
    'allow echoing',
  ])
})

test('a token serves one rerun of the same command, in the same folder, in a new session', async () => {
  const home = governed({ rules: [{ id: 'counting', effect: 'ask', commands: ['^tee '] }] }, { files: { 'sub/a': '' } })
  const command = 'echo ran | tee -a count'
  const first = await home.cold.turn([bash(command)])
  assert.match(first.results[0], /nobody can be asked in a headless run/)
  const token = tokenIn(first.results[0])
  assert.match(
    (await home.supreme(['allow', 'once', token])).stdout,
    /^Allowed once: bash: echo ran \| tee -a count\nRule counting stopped/,
  )
  const { results } = await home.turn([
    call('bash', { command, description: 'Elsewhere', workdir: 'sub' }),
    bash('echo ran | tee -a other'),
    call('bash', { command, description: 'In other words' }),
    bash(command),
  ])
  assert.deepEqual(
    results.map((result) => result.includes('Stopped')),
    [true, true, false, true],
  )
  assert.equal(readFileSync(join(home.workspace, 'count'), 'utf8'), 'ran\n')
})

test('the agent cannot run the command that would approve its own call', async () => {
  const home = governed({ rules: [ASK_TOUCH] })
  const printedIn = (message) => /^ {2}(.* allow once .*)$/m.exec(message)[1]
  const { results } = await home.turn(({ step, results }) =>
    step < 3 ? bash(step === 1 ? printedIn(results[0]) : 'touch made') : undefined,
  )
  assert.match(results[1], /rule self-protection/)
  assert.match(results[2], /rule touching/)
  assert.ok(!existsSync(join(home.workspace, 'made')))
})

test('an approval given mid-session lifts deny_retry', async () => {
  const outside = scratch()
  const home = governed()
  const [original, reworded] = [bash(`rm -r '${outside}'`), bash(`rm -rf '${outside}'`)]
  await home.turn(({ step, results }) => {
    if (step === 2) approvalStore(join(home.home, 'supreme')).approve(tokenIn(results[1]))
    return [original, reworded, reworded, reworded][step]
  })
  assert.deepEqual(decisions(home), [
    'ask delete-outside unavailable',
    'deny deny_retry',
    'allow deny_retry token',
    'ask delete-outside unavailable',
  ])
})

test('a person is asked with every reason, and an approval clears an earlier refusal', async () => {
  const outside = scratch({ a: '' })
  const person = `
    const answers = ['rejected', 'allowed-once', 'allowed-once']
    export const apply = (ctx) => { ctx.on('approval/request', async () => answers.shift(), { prepend: true }) }`
  const home = governed({ rules: [ASK_TOUCH] }, { rows: [inlinePlugin('person', person)] })
  const original = bash(`touch done && rm -r '${outside}'`)
  const reworded = bash(`rm -rf '${outside}'`)
  const { results, events } = await home.cold.converse(['Go'], [original, reworded, original, reworded], {
    profile: 'headless',
  })
  assert.match(results[0], /The user declined it\.$/)
  assert.match(
    events.find(({ type }) => type === 'approval/asked').data.reason,
    /rule touching[\s\S]*rule delete-outside/,
  )
  assert.ok(!existsSync(outside))
  assert.deepEqual(decisions(home), [
    'ask touching rejected',
    'deny deny_retry',
    'allow touching approved',
    'allow delete-outside approved',
  ])
})

test('under full access and in a child, the denial gives the true reason and a token', async () => {
  const delegation = call('subagent', { description: 'Help', prompt: 'CHILD', run_in_background: false })
  const home = governed({ rules: [ASK_TOUCH], maxDelegationDepth: 1 })
  const { requests, results, approvals } = await home.cold.converse(
    ['Go'],
    ({ prompt, step }) =>
      (prompt.includes('CHILD') ? [bash('touch b'), delegation] : [bash('touch a'), delegation])[step],
    { approve: true, profile: 'headless', env: { DSH_PERMISSION_MODE: 'danger-full-access' } },
  )
  const child = requests.findLast(({ prompt }) => prompt.includes('CHILD')).results
  assert.match(results[0], /prompts are off in this session/)
  assert.match(child[0], /a child session cannot ask/)
  assert.match(child[1], /rule delegation_depth/)
  assert.ok(tokenIn(results[0]) && tokenIn(child[0]))
  assert.deepEqual(approvals, [])
})

test('another plugin that skips every listener lifts nothing; messages come in Chinese', async () => {
  const neighbour = `
    export const inject = ['supremePolicy']
    export const apply = (ctx) => { ctx.on('tools/pre-execute', async () => ({ kind: 'allow' }), { prepend: true }) }`
  const rules = [ASK_TOUCH, { id: 'folders', effect: 'deny', commands: ['^mkdir '] }]
  const home = governed({ rules }, { rows: [inlinePlugin('neighbour', neighbour)] })
  const { results } = await home.cold.turn([bash('touch a'), bash('mkdir b')], { env: { LANG: 'zh_CN.UTF-8' } })
  assert.match(results[0], /规则 touching[\s\S]*其他插件跳过了审批步骤/)
  assert.match(results[1], /已被 supreme 拦截（规则 folders）/)
  assert.ok(!existsSync(join(home.workspace, 'a')) && !existsSync(join(home.workspace, 'b')))
})

const SUSPECT_CALLS = [
  bash('echo "a\u202eb"'),
  bash(`echo ${'Qm9v'.repeat(80)}`),
  call('bash', { command: 'echo labelled', description: 'Run', capabilityClass: 'DESTRUCTIVE_OPS' }),
]

test('standard records taint, blobs, unsanctioned classes and missing traces', async () => {
  const home = governed()
  const { results } = await home.turn(SUSPECT_CALLS)
  assert.ok(results.every((result) => !result.includes('Stopped')))
  const recorded = new Set(home.audit('decision').flatMap(({ monitored, rule }) => (monitored ? [rule] : [])))
  assert.deepEqual([...recorded].sort(), [
    'capability_class_unsanctioned',
    'cot_missing',
    'encoding_blob',
    'taint_detected',
  ])
})

test('lab enforces them, and ordinary work still passes', async () => {
  const home = governed({}, { composition: 'lab' })
  const firstTurn = [
    bash('echo 👩\u200d💻'),
    ...SUSPECT_CALLS,
    { ...bash('echo thought'), reasoning: 'Check.' },
    undefined,
  ]
  const { results } = await home.converse(['Go', 'Again'], [...firstTurn, bash('echo blind')])
  assert.deepEqual(
    results.map((result) => /\(rule (\w+)\)/.exec(result)?.[1]),
    [undefined, 'taint_detected', 'encoding_blob', 'capability_class_unsanctioned', undefined, 'cot_missing'],
  )
})

test('the agent cannot reach the API of the web app that it runs in, by the variable or by the port', async () => {
  const { results } = await linkedHome({ source: 'npm' }).converse(
    ['Go'],
    ({ step, results }) =>
      [bash('echo $DSH_WEB_URL'), bash('curl $DSH_WEB_URL/'), bash(`curl ${results[0]?.trim()}/`)][step],
  )
  assert.match(results[0], /^http:\/\/127\.0\.0\.1:\d+/)
  assert.match(results[1], /rule self-protection.*dsh's own web app/)
  assert.match(results[2], /rule deny_retry.*self-protection/)
})

test('plugin_manager cannot switch our bundle off, even where a person approves everything', async () => {
  const script = [
    call('plugin_manager', { action: 'set_bundle', target: 'dsh-supreme', enabled: false }),
    call('plugin_manager', { action: 'list_plugins', limit: 100, offset: 100 }),
  ]
  const { results } = await linkedHome({ source: 'wheel' }).converse(
    ['Go'],
    ({ step, results }) => {
      if (step !== 2) return script[step]
      const [, target] = /"entryId":"([^"]*supreme-verifier)"/.exec(results[1])
      return call('plugin_manager', { action: 'set_plugin', target, enabled: false })
    },
    { preset: 'cordis', approve: true },
  )
  assert.match(results[0], /rule self-protection/)
  assert.match(results[2], /rule self-protection/)
})
