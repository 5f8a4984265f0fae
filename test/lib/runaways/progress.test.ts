import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { parseConfig } from '../../../lib/config.ts'
import { Progress } from '../../../lib/runaways/progress.ts'
import { Config } from '../../../plugins/workflow-policy/config.ts'
import { Contracts } from '../../../plugins/workflow-policy/contracts.ts'

const settings = (progress = {}) => parseConfig(Config, { progress }).progress
const tool = (name, args, text = 'ok', isError = false) => ({ call: { name, arguments: args }, text, isError })
const passes = (command, text = 'ok') => tool('bash', { command }, text)
const fails = (command, text = 'no') =>
  tool('bash', { command, description: `${Math.random()}` }, `${text}\n[exit code: 1]`)
const edit = (content) => tool('write', { file_path: 'a', content })
const says = (kind) => ({ type: 'user/message', data: { source: { kind }, content: [] } })
const reply = (text = '') => ({ type: 'assistant/message', data: { message: { content: [{ type: 'text', text }] } } })
const newTurn = { type: 'turn/start', data: {} }
const enters = (cwd) => ({ type: 'working-directory/change', data: { cwd } })
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat()

function eventsOf(steps) {
  const events = steps.flatMap(({ call, text, isError, ...event }) => {
    if (!call) return event
    const result = { type: 'tool-result', toolCallId: 'c', isError, content: [{ type: 'text', text }] }
    return [
      { type: 'tool/call', data: { callId: 'c', name: call.name, arguments: JSON.stringify(call.arguments) } },
      { type: 'tool/result', data: { message: { content: [result] } } },
    ]
  })
  return events.map((event, seq) => ({ ...event, seq }))
}

function replay(log, events) {
  for (const event of events) log.read(event)
  return log
}

/** The rule that refuses the last of `steps`, after the others. */
function refusal(steps, progress?) {
  const config = settings(progress)
  const events = eventsOf(steps.slice(0, -1))
  const { call } = steps.at(-1)
  const stop =
    replay(new Progress(config.circuit), events).callStop(call) ?? replay(new Contracts(config), events).retryStop(call)
  return stop?.rule
}

const unread = tool('edit', { file_path: 'a' }, 'Error: read the file first', true)
const threeFailures = () => times(3, () => fails('npm test'))

for (const [name, steps] of Object.entries({
  'one failure, reworded each time': times(4, () => fails('npm test')),
  'failures that differ only in timing': times(4, (n) => fails('npm test', `12:00:0${n} failed in ${n}.5s`)),
  'failures that differ only in ids': times(4, (n) =>
    fails('npm test', `(node:43${n}) request ${crypto.randomUUID()} failed at 0x7f00aa0${n} in /tmp/tmp.x${n}/a.js`),
  ),
  'failures with only reading in between': times(4, (n) => [tool('read', { file_path: `${n}` }), fails('npm test')]),
  'two failures in turn': times(5, () => [fails('make'), fails('npm test')]),
  'an edit made and undone over and over': times(6, (n) => [edit(n % 2), fails('npm test')]),
  "failures with dsh's own messages in between": [
    ...threeFailures(),
    ...['plugin', 'repeat-tool-reminder', 'time-context', 'agent-message'].map(says),
    fails('npm test'),
  ],
  'failures in turns that no person started': times(4, () => [newTurn, says('subagent-settled'), fails('npm test')]),
  'failures in two folders in turn': times(9, (n) => [enters(`/${n % 2}`), fails('npm test')]),
  'a lasting shell that fails': times(4, () => passes('make', 'no\n[Command finished with exit code 2]')),
  'timeouts that live on as jobs': times(4, (n) =>
    passes('make', `[still running after 9ms; moved to background job bash-${n}]\nThe command keeps running.`),
  ),
  'failures whose long output goes to a new file each time': times(4, (n) =>
    tool('bash', { command: 'make' }, `[exit code: 2]\n\n(Omitted 9 bytes. Full formatted result stored at: /${n}.)`),
  ),
  'failures of a command that only mentions waiting': times(4, () => fails('jest --watch=false sleep.test.ts')),
  'a passing test that differs only in timing': times(21, (n) => passes('npm test', `passed in ${n}ms`)),
  "an MCP server's one answer": times(21, () => tool('mcp__db__query', {})),
  'the output of a job that has ended': times(21, () => tool('job_output', { job_id: '1' }, '[status: completed]')),
  'the output of a job that does not exist': times(4, () => tool('job_output', { job_id: '9' }, 'Error: no job', true)),
  'a list of no children': times(21, () => tool('list_agents', {}, '(no subagents)')),
  'a denied command that would sleep': times(4, () =>
    tool('bash', { command: 'sleep 1; pay' }, 'Error: Stopped by supreme (rule x): no', true),
  ),
  'four calls in turn': times(27, (n) => [reply(), passes(`cat ${n % 4}`)]),
  'a tool error': times(4, () => tool('mcp__db__query', {}, 'Error: no', true)),
  'one success, on and on': times(21, () => passes('ls')),
})) {
  test(`a loop: ${name}`, () => assert.equal(refusal(steps), 'circuit'))
}

for (const [name, steps] of Object.entries({
  'edit, then retest': times(30, (n) => [edit(n), fails('npm test')]),
  'an edit by the shell, then retest': times(9, (n) => [passes(`sed -i ${n}d a`), fails('npm test')]),
  'fewer failures each time': times(9, (n) => fails('npm test', `${9 - n} failed`)),
  'polling with a sleep of its own': times(30, () => [passes('sleep 5'), fails('curl localhost')]),
  'polling in PowerShell': times(30, () => tool('pwsh', { command: 'Start-Sleep 5; irm localhost' }, '[exit code: 1]')),
  'a command that waits by itself': times(9, () => fails('kubectl wait --for=condition=ready pod/a')),
  'polling with a sleep in Python': times(9, () => [passes('python -c "time.sleep(5)"'), fails('curl localhost')]),
  'one subagent for each item of a queue': times(30, () => tool('subagent', { prompt: 'Take the next item' })),
  "a retest after each child's edit": times(9, () => [tool('subagent', { prompt: 'Fix the next' }), fails('npm test')]),
  'polling a job': times(30, () => tool('job_output', { job_id: '1' }, '(no new output)\n[status: running]')),
  'a list with a job at work': times(30, () => tool('job_list', {}, 'bash-1 [bash] running — make')),
  "polling an MCP server's job": times(30, () => tool('mcp__ci__get_job_status', {}, 'running')),
  'a retry once a job has ended': [
    ...threeFailures(),
    tool('job_output', { job_id: '1' }, '[status: completed]'),
    fails('npm test'),
  ],
  'the same look at each of many edits': times(60, (n) => [reply(), edit(n), reply(), passes('git status')]),
  'reading everything a second time': times(60, (n) => [reply(), tool('read', { file_path: `${n % 30}` })]),
  'reading it again after each compaction': times(3, () => [
    { type: 'compaction/end', data: {} },
    ...times(15, (n) => [reply(), tool('read', { file_path: `${n}` })]),
  ]),
  'a key pressed many times': times(30, () => tool('mcp__browser__press', { key: 'Down' })),
  'an edit, once its file has been read': [...times(3, () => unread), tool('read', { file_path: 'a' }), unread],
  'another command after a loop': [...threeFailures(), fails('npm run lint')],
  'a retry after a person writes': [...threeFailures(), says('user'), fails('npm test')],
  'a retry for the next prompt': [...threeFailures(), newTurn, says('user'), fails('npm test')],
  'a check on a schedule': times(9, () => [newTurn, says('schedule'), fails('npm test')]),
  'one failure in each of many folders': times(9, (n) => [enters(`/${n}`), fails('npm test')]),
  'a file that ends in an exit code': times(4, () => tool('read', { file_path: 'log' }, '[exit code: 1]')),
})) {
  test(`no loop: ${name}`, () => assert.equal(refusal(steps), undefined))
}

test('the circuit can be turned off, or tuned for some calls', () => {
  assert.equal(refusal([...threeFailures(), fails('npm test')], { circuit: { enabled: false } }), undefined)
  const rules = [{ id: 'tests', match: { pattern: 'test' }, threshold: 1 }]
  assert.equal(refusal([fails('npm test'), fails('npm test')], { circuit: { rules } }), 'circuit:tests')
})

/** The rule that keeps a goal's next round from starting, after rounds made by `round`. */
function afterRounds(count, round, ...more) {
  const steps = [...times(count, (n) => [newTurn, says('goal'), ...round(n)]), ...more, newTurn]
  return replay(new Progress(settings().circuit), eventsOf(steps)).turnStop([says('goal').data])?.rule
}

test('a goal idles when its rounds bring no new result, however they are worded', () => {
  const idle = {
    'the same sentence': () => [reply('Working.')],
    'a new short remark': (n) => [reply(`Still nothing, ${n}.`)],
    'the same long report': () => [reply('x'.repeat(900))],
    'the same look': () => [reply(), passes('ls'), reply('Nothing.')],
    'its own record': (n) => [reply(), tool('get_goal', {}, `round ${n}`), reply('Nothing.')],
  }
  for (const [name, round] of Object.entries(idle)) assert.equal(afterRounds(21, round), 'idle_goal', name)
})

test('a goal goes on while it works, writes, waits or hears from children, and after a person resumes it', () => {
  const busy = {
    edits: (n) => [reply(), edit(n), reply('Going on.')],
    chapters: (n) => [reply(`Chapter ${n}. ${'x'.repeat(900)}`)],
    waits: () => [reply(), passes('sleep 60'), reply('Not yet.')],
    children: () => [says('subagent-settled'), reply('One more is done.')],
  }
  for (const [name, round] of Object.entries(busy)) assert.equal(afterRounds(50, round), undefined, name)
  const ended = { type: 'turn/end', data: { reason: { kind: 'error' } } }
  assert.equal(
    afterRounds(30, () => [reply('Working.')], ended),
    undefined,
  )
})

test('reconcile refuses blind retries only', () => {
  const rule = { id: 'pay', match: { tool: 'pwsh', pattern: '^pay' } }
  const refuses = (steps, more = {}) => refusal(steps, { reconcile: [{ ...rule, ...more }] }) === 'reconcile:pay'
  assert.ok(refuses([fails('pay 1'), passes('pay 1 --again')]))
  assert.ok(refuses([passes('pay 1'), passes('pay 1')]))
  assert.ok(refuses([fails('pay 1'), passes('sleep 1'), edit(1), newTurn, says('user'), passes('pay 1')]))
  assert.ok(!refuses([passes('pay 1'), passes('pay 2')]))
  assert.ok(!refuses([passes('pay 1'), newTurn, says('user'), passes('pay 1')]))
  assert.ok(!refuses([fails('pay 1'), passes('ls'), passes('pay 1')]))
  assert.ok(
    !refuses([tool('bash', { command: 'pay 1' }, 'Error: Stopped by supreme (rule x): no', true), passes('pay 1')]),
  )
  const check = { pattern: 'ledger' }
  assert.ok(refuses([fails('pay 1'), passes('ls'), passes('pay 1')], { check }))
  assert.ok(!refuses([fails('pay 1'), fails('grep 1 ledger'), passes('pay 1')], { check }))
})

test('a pattern alone covers calls that run it, and none that mention it', () => {
  const twice = (step) => refusal([step, step], { reconcile: [{ id: 'x', match: { pattern: 'db migrate' } }] })
  const calls = ['bash', 'mcp__ssh__exec', 'write', 'grep', 'todo_write', 'run_code']
  assert.deepEqual(
    calls.filter((name) => twice(tool(name, { command: 'db migrate' }))),
    ['bash', 'mcp__ssh__exec'],
  )
})

test('a tool is matched by a glob, as in a rule', () => {
  const twice = (step) => refusal([step, step], { reconcile: [{ id: 'x', match: { tool: 'mcp__prod__*' } }] })
  assert.equal(twice(tool('mcp__prod__deploy', {})), 'reconcile:x')
  assert.equal(twice(tool('mcp__staging__deploy', {})), undefined)
})

test('a replay that goes on live ends where a whole replay does', () => {
  const contract = { id: 'x', match: { pattern: 'a' } }
  const config = settings({ reconcile: [contract], investigate: [{ ...contract, verify: 'Look.' }] })
  const step = fc.constantFrom(passes('a'), fails('a'), fails('b'), passes('sleep 1'), edit(1), says('user'), newTurn)
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), fc.nat(60), (steps, cut) => {
      const events = eventsOf(steps)
      for (const start of [() => new Progress(config.circuit), () => new Contracts(config)]) {
        const live = replay(replay(start(), events.slice(0, cut + 1)), events.slice(cut))
        assert.deepEqual(live, replay(start(), events))
      }
    }),
    { seed: 7 },
  )
})

test('a long turn is remembered in bounded space', () => {
  const reads = eventsOf(times(1000, (n) => tool('read', { file_path: `${n}` })))
  const { seen, streaks, open } = replay(new Progress(settings().circuit), reads)
  assert.deepEqual([seen.size, streaks.size, open.size], [256, 256, 0])
})
