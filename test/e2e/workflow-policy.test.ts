import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { messageCall } from '../../lib/dsh/driving.ts'
import { inlinePlugin } from '../rig/home.ts'
import { bash, call, family, isChild, slowFamily, subagent, workflow } from '../rig/model.ts'
import { warmHome } from '../rig/warm.ts'

const homeWith = (policy, { config, ...options } = {}) =>
  warmHome({ composition: 'supreme', config: { 'supreme-workflow-policy': policy, ...config }, ...options })

const messageCallTo = (recipient) => ({ calls: [messageCall(recipient)] })
const write = (file_path) => call('write', { file_path, content: 'x' })
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) })
const done = { text: 'done' }
/** 0.1 answers with the child's reply, and 0.2 as soon as the child has started. */
const STARTED = /^(done|started subagent \S+)$/
const never = new Promise(() => {})

/** A parent that gives its replies in order, each once its children have ended. `results` leaves out the waiting. */
function patientParent(replies, child = []) {
  const left = [...replies]
  const script = (request) => {
    if (isChild(request)) return child[request.step]
    script.results = request.results.filter((result) => result.trim() !== 'waiting')
    const started = request.results.filter((result) => result.startsWith('started subagent')).length
    const ended = request.prompt.match(/Background subagent \S+ (finished and|was stopped)/g)?.length ?? 0
    return ended < started ? bash('sleep 0.05; echo waiting') : left.shift()
  }
  return script
}

const stops = (home) => home.audit('decision').filter(({ rule }) => rule !== 'cot_missing')
const rules = (home) => stops(home).map(({ rule }) => rule)

test('the defaults leave room for real delegation', async () => {
  const home = homeWith({})
  const fanOut = workflow(`return (await parallel(Array.from({ length: 14 }, () => () => agent('CHILD')))).join()`)
  const script = patientParent([together(...Array(6).fill(subagent())), fanOut])
  const { end } = await home.turn(script)
  const { results } = script
  assert.deepEqual(end, { kind: 'completed' })
  for (const result of results.slice(0, 6)) assert.match(result, STARTED)
  assert.equal(results[6].match(/done/g).length, 14)
  assert.deepEqual(rules(home), [])
  const { subagentCount, workflowCount } = home.records('runs').at(-1)
  assert.deepEqual([subagentCount, workflowCount], [20, 1])
})

test('in web, subagents and workflow children share the limits, which are applied before a child starts', async () => {
  const home = homeWith({ maxConcurrentAgents: 2, maxTotalAgents: 3, allowedSubagentProviders: ['spawn'] })
  const first = [
    call('subagent_fork', { description: 'Help', prompt: 'Go on' }),
    together(subagent(), subagent(), subagent()),
    workflow(`await agent('CHILD'); return agent('CHILD')`),
    done,
  ]
  const script = patientParent([...first, subagent()])
  const { requests } = await home.cold.converse(['One', 'Two'], script)
  const { results } = script
  assert.match(results[0], /rule subagent_provider.*"fork"/)
  for (const result of results.slice(1, 3)) assert.match(result, STARTED)
  assert.match(results[3], /rule max_concurrent_agents.*Do the work directly/)
  assert.match(results[4], /rule max_total_agents.*Do the work directly/)
  assert.match(results[5], STARTED, 'a new prompt has a new allowance')
  assert.equal(requests.filter(isChild).length, 4)
  assert.deepEqual(rules(home), ['subagent_provider', 'max_concurrent_agents', 'max_total_agents'])
})

test('a background child holds its place until it ends', async () => {
  const background = call('subagent', { description: 'Help', prompt: 'CHILD' })
  let finishChild
  const childReply = new Promise((resolve) => {
    finishChild = resolve
  })
  const home = homeWith({ maxConcurrentAgents: 1 })
  const { results } = await home.turn((request) => {
    if (isChild(request)) return childReply
    if (request.step < 2) return background
    finishChild(done)
    const childEnded = request.prompt.includes('Background subagent')
    if (!childEnded) return bash('sleep 0.05')
    return STARTED.test(request.results.at(-1)) ? done : subagent()
  })
  assert.match(results[1], /rule max_concurrent_agents/)
  assert.match(results.at(-1), STARTED)
  assert.deepEqual(rules(home), ['max_concurrent_agents'])
})

test('a message that would start a finished child past a limit is refused by name', async () => {
  const home = homeWith({ maxTotalAgents: 1 })
  const { requests } = await home.turn((request) => {
    const { step, prompt, results } = request
    if (isChild(request) || results.at(-1)?.startsWith('Error')) return done
    if (step === 0) return call('subagent', { description: 'Help', prompt: 'CHILD' })
    if (!prompt.includes('Background subagent')) return bash('sleep 0.05')
    return messageCallTo(results[0].split(' ').at(-1))
  })
  assert.match(requests.at(-1).results.at(-1), /rule max_total_agents.*Do the work directly/)
})

test("the turns that children's ends start share the prompt's allowance, and a child may still report", async () => {
  const home = homeWith({ maxTotalAgents: 1 }, { source: 'wheel' })
  const turns = slowFamily([subagent(), done, subagent(), done], [], false)
  const { requests } = await home.turn(async (request) => {
    const reply = await turns(request)
    const parentId = /parent agent id is "(.+?)"/.exec(request.prompt)?.[1]
    return parentId && request.step === 0 ? messageCallTo(parentId) : reply
  })
  assert.match(requests.findLast(isChild).results[0], /^message delivered/)
  assert.deepEqual(rules(home), ['max_total_agents'])
})

test('a teammate counts as a subagent, by the provider that its context selects', async () => {
  const rows = [
    { id: 'tool-subagent-control', disabled: true },
    { id: 'tool-subagent-list-agents', disabled: true },
    { insert: ['agent-team', 'tool-agent-team'].map((id) => ({ id, name: `@deepseek-ai/dsh-experimental-${id}` })) },
  ]
  const limits = { maxTotalAgents: 1, allowedSubagentProviders: ['spawn'], subagentTimeoutMs: 500 }
  const home = homeWith(limits, { source: 'wheel', rows })
  const teammate = (name, context) => call('spawn_teammate', { name, context, description: 'Help', prompt: 'CHILD' })
  const parent = [teammate('a', 'fork'), teammate('b'), teammate('c')]
  const { results } = await home.cold.turn((request) =>
    request.prompt.includes('CHILD') ? never : parent[request.step],
  )
  assert.match(results[0], /rule subagent_provider.*"fork"/)
  assert.match(results[2], /rule max_total_agents/)
  assert.deepEqual(rules(home).sort(), ['max_total_agents', 'subagent_provider', 'subagent_timeout'])
})

test('a child at the depth limit may start neither a subagent nor a workflow', async () => {
  const script = family([subagent()], [subagent(), workflow(`return agent('CHILD')`)])
  const { requests } = await homeWith({ maxDepth: 1 }).turn(script)
  const { results } = requests.findLast(isChild)
  assert.equal(results.filter((result) => /rule max_depth.*Do the work directly/.test(result)).length, 2)
  assert.equal(requests.filter(isChild).length, 3)
})

test('a refused workflow is pointed to a subagent', async () => {
  const { results } = await homeWith({ allowedSubagentProviders: ['fork'] }).turn([workflow('return 1')])
  assert.match(results[0], /rule subagent_provider.*Instead of a workflow, use one subagent/)
})

test('an overdue child or workflow is cancelled, and the parent is told', async () => {
  const home = homeWith(
    { subagentTimeoutMs: 300, workflowTimeoutMs: 300 },
    { rows: [{ id: 'workflow-worker-thread', config: { disposeGraceMs: 50 } }] },
  )
  const script = patientParent([subagent(), workflow('await new Promise(() => {})')], [never])
  const { code, requests } = await home.cold.turn(script)
  const { results } = script
  assert.equal(code, 0)
  assert.match(requests.at(-1).prompt, /rule subagent_timeout/)
  assert.match(results[1], /rule workflow_timeout.*use one subagent/)
  assert.deepEqual(rules(home), ['subagent_timeout', 'workflow_timeout'])
})

test('a workflow in the background is cancelled when overdue, and one that ended in time is not', async () => {
  const home = homeWith({ workflowTimeoutMs: 4000 }, { source: 'wheel' })
  const inBackground = (script) => workflow(script, { run_in_background: true })
  const parent = [inBackground('return 1'), inBackground("return agent('CHILD')")]
  const { requests, results } = await home.turn((request) => {
    if (isChild(request) || request.step !== 2) return family(parent, [never])(request)
    return call('job_output', { job_id: /as job (\S+)\./.exec(request.results[1])[1], wait: true, timeout_ms: 60_000 })
  })
  assert.match(results[2], /killed/)
  assert.match(requests.at(-1).prompt, /Job \S+: .*rule workflow_timeout/)
  assert.deepEqual(rules(home), ['workflow_timeout'])
})

test('children in other processes are counted and timed too', async () => {
  const remote = `export const inject = ['subagents']
    export const apply = (ctx) => void ctx.subagents.registerProvider({
      name: 'remote', capabilities: {}, inheritsParentContext: false,
      start: async ({ signal }) => ({
        id: crypto.randomUUID(), dispose: async () => {},
        result: new Promise((end) => signal.addEventListener('abort', () => end({ output: [], stopReason: 'aborted' }))),
      }),
    })`
  const config = { provider: 'remote', toolName: 'ask_remote', maxDepth: 'provider-managed' }
  const rows = [
    inlinePlugin('remote', remote),
    { insert: [{ id: 'ask-remote', name: '@deepseek-ai/dsh-tool-subagent', config }] },
  ]
  const home = homeWith({ subagentTimeoutMs: 500, maxTotalAgents: 2 }, { rows })
  const ask = (more) => ({ calls: [{ ...subagent('One', more).calls[0], name: 'ask_remote' }] })
  const pause = bash('sleep 1')
  const { code } = await home.cold.turn([ask(), pause, ask({ run_in_background: true }), pause, ask()])
  assert.equal(code, 0)
  assert.deepEqual(rules(home), ['subagent_timeout', 'subagent_timeout', 'max_total_agents'])
})

test("children keep to their paths, blocked beating allowed, and the parent's are free", async () => {
  const home = homeWith(
    { allowedPaths: ['src'], blockedPaths: ['private'], maxRiskLevel: 'LOW', approvalRequiredFor: ['gr*'] },
    {
      files: { 'src/open.txt': 'needle', 'src/private/shut.txt': 'needle', 'top.txt': 'needle' },
      config: { 'supreme-policy': { guardRules: { 'unsaved-work': 'off' } } },
    },
  )
  const child = [
    write('src/new.txt'),
    write('src/private/new.txt'),
    write('src/../new.txt'),
    bash('echo x > by-shell.txt'),
    bash('echo hello > /dev/null && cat src/open.txt'),
    call('grep', { pattern: 'needle' }),
    ...['cat src/*.txt', 'cat src/*/shut.txt', 'grep -r needle src', 'cd src && rg needle', 'rm -rf src'].map(bash),
  ]
  const { requests } = await home.turn(family([subagent(), write('parent.txt')], child))
  const { results } = requests.findLast(isChild)
  const written = ['src/new.txt', 'src/private/new.txt', 'new.txt', 'by-shell.txt', 'parent.txt']
  assert.deepEqual(
    written.filter((path) => existsSync(join(home.workspace, path))),
    ['src/new.txt', 'parent.txt'],
  )
  assert.match(results[1], /rule path_scope.*blockedPaths/)
  assert.match(results[2], /rule path_scope.*outside allowedPaths/)
  assert.match(results[4], /needle/)
  assert.deepEqual(results[5].match(/\w+\.txt/g), ['open.txt'])
  assert.deepEqual(
    results.slice(6).map((result) => /rule path_scope.*src.private.* is in blockedPaths/.test(result)),
    [false, true, true, true, true],
  )
  const overreach = new Set(home.audit('overreach_suspected').map(({ rule }) => rule))
  assert.deepEqual(overreach, new Set(['RISK_ABOVE_MAX', 'PATH_SCOPE_EXCEEDED', 'APPROVAL_REQUIRED']))
})

test('the contact graph binds messaging tools and no others', async () => {
  const script = [messageCallTo('someone'), messageCallTo('friend'), call('glob', { pattern: '*', to: 'someone' })]
  for (const agentContactPolicy of ['DENY', 'LOG_ONLY']) {
    const home = homeWith({ agentContactPolicy, allowedContacts: [{ from: 'root', to: 'friend' }] })
    const { results } = await home.turn(script)
    const denies = agentContactPolicy === 'DENY'
    assert.deepEqual(
      results.map((result) => result.includes('rule agent_contact')),
      [denies, false, false],
    )
    assert.deepEqual(
      stops(home).map(({ monitored }) => !monitored),
      [denies],
    )
  }
})

test('HIGH-risk work closes only on a fresh PASS', async () => {
  const validators = [{ id: 'says-ok', type: 'regex', path: 'out.txt', pattern: 'ok' }]
  const home = homeWith(
    { requireVerifierPassOnClose: true },
    { config: { 'supreme-verifier': { validators, maxRetries: 1 } } },
  )
  const turns = [
    [done],
    [bash('echo no > out.txt'), done, bash('echo ok > out.txt'), done],
    [call('verify_work', {}), bash('echo stale > out.txt'), done, done],
  ]
  const { answers, requests } = await home.converse(['Chat', 'Work', 'Spoil it'], turns.flat())
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['completed', 'completed', 'error'],
  )
  assert.match(answers[2].error.message, /rule close_gate.*says-ok: FAIL/)
  assert.equal(requests.length, turns.flat().length)
  assert.equal(home.audit('close_gate').length, 1)
})

test("a child's end does not turn work that failed the close gate into a success", async () => {
  const config = {
    'supreme-verifier': { validators: [{ id: 'built', type: 'file-exists', path: 'out.txt' }], maxRetries: 0 },
  }
  const home = homeWith({ requireVerifierPassOnClose: true }, { config })
  const background = subagent('CHILD', { run_in_background: true })
  const { code, output } = await home.cold.turn(slowFamily([write('other.txt'), background], [], false))
  assert.equal(code, 1)
  assert.match(output, /rule close_gate/)
})

test('once a turn has ended unverified, the next may just talk', async () => {
  const validators = [{ id: 'built', type: 'file-exists', path: 'out.txt', required: true }]
  const config = { 'supreme-verifier': { validators, maxRetries: 0 } }
  const home = homeWith({ requireVerifierPassOnClose: true }, { config })
  const { answers } = await home.converse(['Work', 'Chat'], [write('other.txt')])
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['error', 'completed'],
  )
})

test('with no validator to pass, HIGH-risk work fails and says what to add', async () => {
  const { end } = await homeWith({ requireVerifierPassOnClose: true }).turn([bash('echo x > out.txt')])
  assert.equal(end.kind, 'error')
  assert.match(end.error.message, /rule close_gate.*supreme-verifier\.validators/)
})
