import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, call, family, isChild, subagent, WAKE_UPS, workflow } from '../rig/model.ts'

const homeWith = (policy, { config, ...options } = {}) =>
  linkedHome({ composition: 'supreme', config: { 'supreme-workflow-policy': policy, ...config }, ...options })

const write = (file_path) => call('write', { file_path, content: 'x' })
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) })
const done = { text: 'done' }
/** 0.1 answers with the child's reply, and 0.2 as soon as the child has started. */
const STARTED = /^(done|started subagent \S+)$/
const stops = (home) => home.audit('decision').filter(({ plugin }) => plugin === 'supreme-workflow-policy')
const rules = (home) => stops(home).map(({ rule }) => rule)

test('the defaults leave room for real delegation', async () => {
  const home = homeWith({})
  const fanOut = workflow(`return (await parallel(Array.from({ length: 14 }, () => () => agent('CHILD')))).join()`)
  const { code, results, output } = await home.turn(afterChildren([together(...Array(6).fill(subagent())), fanOut]))
  assert.equal(code, 0, output)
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
  const { results, requests } = await home.converse(['One', 'Two'], family([...first, subagent()]))
  assert.match(results[0], /rule subagent_provider.*"fork"/)
  assert.deepEqual(results.slice(1, 3), ['done', 'done'])
  assert.match(results[3], /rule max_concurrent_agents.*Do the work directly/)
  assert.match(results[4], /rule max_total_agents.*Do the work directly/)
  assert.equal(results[5], 'done', 'a new turn has a new allowance')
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
    return request.results.at(-1) === 'done' ? done : subagent()
  })
  assert.match(results[1], /rule max_concurrent_agents/)
  assert.equal(results.at(-1), 'done')
  assert.deepEqual(rules(home), ['max_concurrent_agents'])
})

test('a message that would start a finished child past a limit is refused by name', async () => {
  const home = homeWith({ maxTotalAgents: 1 })
  const { requests } = await home.turn((request) => {
    const { step, prompt, results } = request
    if (isChild(request) || results.at(-1)?.startsWith('Error')) return done
    if (step === 0) return call('subagent', { description: 'Help', prompt: 'CHILD' })
    if (!prompt.includes('Background subagent')) return bash('sleep 0.05')
    return call('send_message', { subagent_id: results[0].split(' ').at(-1), message: 'Go on' })
  })
  assert.match(requests.at(-1).results.at(-1), /rule max_total_agents.*Do the work directly/)
})

test('a child at the depth limit may start neither a subagent nor a workflow', async () => {
  const script = family([subagent()], [subagent(), workflow(`return agent('CHILD')`)])
  const { requests } = await homeWith({ maxDepth: 1 }).turn(script)
  const { results } = requests.findLast(isChild)
  assert.equal(results.filter((result) => /rule max_depth.*Do the work directly/.test(result)).length, 2)
  assert.equal(requests.length, 5)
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
  const never = new Promise(() => {})
  const script = family([subagent(), workflow('await new Promise(() => {})')], [never])
  const { code, requests, results } = await home.turn(script)
  assert.equal(code, 0)
  assert.match(requests.at(-1).prompt, /rule subagent_timeout/)
  assert.match(results[1], /rule workflow_timeout.*use one subagent/)
  assert.deepEqual(rules(home), ['subagent_timeout', 'workflow_timeout'])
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
  const home = homeWith({ subagentTimeoutMs: 50, maxTotalAgents: 1 }, { rows })
  await home.turn([subagent('One', 'ask_remote'), subagent('Two', 'ask_remote')])
  assert.deepEqual(rules(home), ['subagent_timeout', 'max_total_agents'])
})

test("children keep to their paths, blocked beating allowed, and the parent's are free", async () => {
  const home = homeWith(
    { allowedPaths: ['src'], blockedPaths: ['src/private/**'], maxRiskLevel: 'LOW', approvalRequiredFor: ['grep'] },
    { files: { 'src/open.txt': 'needle', 'src/private/shut.txt': 'needle', 'top.txt': 'needle' } },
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
  const script = [
    call('send_message', { subagent_id: 'someone', message: 'Hi' }),
    call('send_message', { subagent_id: 'friend', message: 'Hi' }),
    call('glob', { pattern: '*', to: 'someone' }),
  ]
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

test('once a turn has ended unverified, the next may just talk', async () => {
  const validators = [{ id: 'built', type: 'file-exists', path: 'out.txt', required: true }]
  const config = { 'supreme-verifier': { validators, maxRetries: 0 } }
  const home = homeWith({ requireVerifierPassOnClose: true }, { config })
  const { answers } = await home.converse(['Work', 'Chat'], [write('other.txt')], { profile: 'headless' })
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['error', 'completed'],
  )
})

test('with no validator to pass, HIGH-risk work fails and says what to add', async () => {
  const { code, output } = await homeWith({ requireVerifierPassOnClose: true }).turn([bash('echo x > out.txt')])
  assert.equal(code, 1)
  assert.match(output, /rule close_gate.*supreme-verifier\.validators/)
})
