import assert from 'node:assert/strict'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import { memoryPolicyGates } from '../../cli/verify/gates/memory-policy.ts'
import { verifierGates } from '../../cli/verify/gates/verifier.ts'
import { sha256 } from '../../lib/values.ts'
import { inlinePlugin, linkedHome } from '../rig/home.ts'
import { bash, CODE_PRESET, call, family, isChild, slowFamily, subagent } from '../rig/model.ts'
import { runtimeEnv } from '../rig/runtime.ts'
import { warmHome } from '../rig/warm.ts'

const TOKEN = ['ghp', 'Zx81kQm4Tn7Vb2Lc9Rd5Hs3Jw6Yf0Pg8Ae1U'].join('_')
const MANIFEST = {
  id: 'manifest',
  type: 'json-schema',
  path: 'app.json',
  schema: { required: ['name'] },
  required: true,
}
const DONE = { text: 'done' }

const homeWith = (verifier, options = {}) => warmHome({ ...options, config: { 'supreme-verifier': verifier } })
const write = (file_path, content) => call('write', { file_path, content })
const statuses = (home) => home.audit('verification').map(({ verificationStatus }) => verificationStatus)
const stops = (home) =>
  home.audit('decision').flatMap(({ plugin, rule }) => (plugin === 'supreme-verifier' ? rule : []))

const EVIDENCE_COMMAND = inlinePlugin(
  'evidence',
  `export const inject = ['commands', 'supremeVerifier']
  export const apply = (ctx) => void ctx.commands.register({ name: 'evidence', description: 'Show it', handler:
    async ({ agent }) => ({ kind: 'success', text: JSON.stringify(await ctx.supremeVerifier.evidence(agent.session)) }) })`,
)

test('with no config, standard sends the model what an ungoverned dsh sends', async () => {
  const sent = async (composition) => {
    const home = linkedHome({ composition })
    const { messages, tools } = (await home.turn()).requests[0].body
    return JSON.stringify({ messages, tools }).replaceAll(home.workspace, '')
  }
  assert.equal(await sent('standard'), await sent('none'))
})

test('a failed required validator sends the agent back, and its repair ends the turn', async () => {
  const home = homeWith({ validators: [MANIFEST] })
  const { end, requests } = await home.turn([write('app.json', '{}'), DONE, write('app.json', '{"name":1}')])
  assert.deepEqual(end, { kind: 'completed' })
  assert.match(requests[2].prompt, /FAIL manifest \(SCHEMA_MISMATCH\): app\.json: .*required property "name"/)
  assert.deepEqual(statuses(home), ['FAIL', 'PASS'])
  assert.deepEqual(stops(home), ['verification_failed'])
})

test('when the retries are spent, headless says UNVERIFIED and exits 1', async () => {
  const home = homeWith({ validators: [MANIFEST] })
  const { code, stdout, stderr, requests } = await home.cold.turn([bash('echo {} > app.json')])
  assert.deepEqual([code, stdout.trim(), requests.length], [1, 'done', 4])
  assert.match(stderr, /UNVERIFIED.*\nFAIL manifest/)
  assert.deepEqual(stops(home), ['verification_failed', 'verification_failed', 'unverified_end'])
})

test("in web, only a turn that changed files is held, a child's changes included", async () => {
  const home = homeWith({ validators: [MANIFEST], maxRetries: 0 })
  const delegate = call('subagent', { description: 'Write', prompt: 'CHILD', run_in_background: false })
  const parent = [bash('ls'), DONE, delegate, DONE, bash('ls')]
  const script = ({ prompt, step }) => (prompt.includes('CHILD') ? [write('other.txt', 'x')] : parent)[step]
  const { answers } = await home.cold.converse(['Look', 'Change', 'Look again'], script)
  assert.deepEqual(
    answers.map(({ kind }) => kind),
    ['completed', 'error', 'completed'],
  )
  assert.match(answers[1].error.message, /^UNVERIFIED.*\nFAIL manifest \(FILE_MISSING\)/)
  assert.deepEqual(statuses(home), ['FAIL'])
})

const inBackground = subagent('CHILD', { run_in_background: true })

test("what a child or a job changes after the parent's turn is checked, and fails the run", async () => {
  const late = 'until [ -e go ]; do sleep 0.05; done; echo {} > app.json'
  const job = call('bash', { command: late, description: 'Run', run_in_background: true })
  for (const parent of [[inBackground], [job, inBackground]]) {
    const home = homeWith(
      { validators: [MANIFEST], maxRetries: 0 },
      { source: 'wheel', files: { 'app.json': '{"name":1}' } },
    )
    const child = parent.includes(job) ? [write('go', ''), bash('sleep 0.5')] : [bash('echo {} > app.json')]
    const { code, stderr } = await home.cold.turn(slowFamily(parent, child, false))
    assert.equal(code, 1)
    assert.match(stderr, /UNVERIFIED.*\nFAIL manifest/)
  }
})

test('a change that a child began before the turn ended is checked too', async () => {
  const home = homeWith({ validators: [MANIFEST], maxRetries: 0 }, { source: 'wheel' })
  const slowWrite = bash('sleep 1.5; echo {} > app.json')
  const { end } = await home.turn(async (request) => {
    if (!isChild(request) && request.step === 1) await setTimeout(500)
    return family([inBackground], [slowWrite])(request)
  })
  assert.equal(end.kind, 'error')
  assert.match(end.error.message, /UNVERIFIED/)
})

test('work that a child is still finishing is not failed, and work that stays broken is', async () => {
  const turn = async (child) => {
    const home = homeWith({ validators: [MANIFEST], maxRetries: 0 })
    const { end } = await home.turn(slowFamily([write('app.json', '{}'), inBackground], child, false))
    return [end.kind, new Set(stops(home))]
  }
  assert.deepEqual(await turn([bash(`echo '{"name":1}' > app.json`)]), ['completed', new Set()])
  assert.deepEqual(await turn([]), ['error', new Set(['unverified_end'])])
})

test('neither a reload nor an outage lets changes go unchecked', async () => {
  const home = homeWith({ validators: [MANIFEST], maxRetries: 0 })
  const patch = join(home.home, 'profiles', 'web', 'cordis.patch.yml')
  const outage = [{ status: 401 }]
  const { answers } = await home.cold.converse(['Change', 'Go on'], ({ step, body }) => {
    if (step === 0) return write('app.json', '{}')
    if (JSON.stringify(body.tools).includes('"reloaded"')) return outage.shift()
    // Again and again, because dsh starts to watch the file some time after it has booted, and then waits for a lull.
    if (step % 8 === 1) writeFileSync(patch, readFileSync(patch, 'utf8').replace('id: manifest', 'id: reloaded'))
    return bash('sleep 0.5')
  })
  assert.equal(answers[0].error.status, 401)
  assert.match(answers[1].error.message, /^UNVERIFIED.*\nFAIL reloaded/)
})

test('the model runs validators by id, and evidence goes stale with its artifact', async () => {
  const validators = [
    { id: 'notes', type: 'regex', path: 'notes.md', pattern: 'ready' },
    { id: 'tests', type: 'command-exit', command: 'touch ran' },
  ]
  const home = homeWith({ validators }, { files: { 'notes.md': 'ready' }, rows: [EVIDENCE_COMMAND] })
  const script = [call('verify_work', {}), call('verify_work', { ids: ['notes'] }), call('verify_work', { ids: ['x'] })]
  const { answers, results, sessionId } = await home.cold.converse(
    ['Check', '/evidence', 'Edit', '/evidence'],
    [...script, DONE, bash('echo more >> notes.md')],
    { profile: 'headless' },
  )
  assert.match(results[0], /^PASS notes.*\nUNAVAILABLE tests \(COMMANDS_OFF\)/)
  assert.match(results[1], /^PASS notes.*$/)
  assert.match(results[2], /Invalid arguments for verify_work/)
  assert.ok(!existsSync(join(home.workspace, 'ran')))
  const [before, after] = [answers[1], answers[3]].map(({ text }) => JSON.parse(text)[0])
  assert.deepEqual([before.sessionId, before.attempt, before.artifactHash], [sessionId, 2, sha256('ready')])
  assert.deepEqual([before.fresh, after.fresh], [true, false])
})

test('an unavailable required validator ends the turn unverified at once', async () => {
  const home = homeWith({ validators: [{ ...MANIFEST, schema: { requierd: ['name'] } }] })
  const { end, requests } = await home.turn([write('app.json', '{}')])
  assert.deepEqual([end.kind, requests.length], ['error', 2])
  assert.match(end.error.message, /UNAVAILABLE manifest \(SCHEMA_UNSUPPORTED\).*"requierd"/)
})

test('with allowCommands, commands run without credentials, time out, and are not repeated while fresh', async () => {
  const [saved, seen] = ['hq7Lw2vXn4', 'c8Rm3Tz6Ky1Vb5Np9Wd2']
  const suite = `console.log('key:' + process.env.DEEPSEEK_API_KEY, '${TOKEN}', process.argv[2])
    console.log(require('fs').readFileSync('api/.env', 'utf8').slice(6), 'token=${seen}', '${seen}'.slice(2))
    process.exit(require('fs').existsSync('fixed') ? 0 : 3)`
  const validators = [
    { id: 'suite', type: 'test-suite', command: 'node', args: ['suite.cjs', 'a b; $c'], required: true },
    { id: 'three', type: 'command-exit', command: 'exit 3', expectedExit: 3 },
  ]
  const home = homeWith({ validators, allowCommands: true }, { files: { 'suite.cjs': suite } })
  const script = [write('api/.env', `DB_PW=${saved}`), DONE, write('fixed', 'x'), call('verify_work', {})]
  const { end, requests, results } = await home.turn(script)
  assert.deepEqual(end, { kind: 'completed' })
  assert.match(requests[2].prompt, /exited with 3, not 0\.\nkey:undefined .* a b; \$c/)
  for (const secret of [TOKEN, saved, seen.slice(2)]) assert.ok(!requests[2].prompt.includes(secret), secret)
  assert.match(results[2], /^PASS suite.*\nPASS three/)
  assert.deepEqual(statuses(home), ['FAIL', 'PASS', 'PASS'])

  const slow = { validators: [{ id: 'slow', type: 'command-exit', command: 'sleep 60' }], commandTimeoutMs: 100 }
  const timedOut = await homeWith({ ...slow, allowCommands: true }).turn([call('verify_work', {})])
  assert.match(timedOut.results[0], /^ERROR slow \(COMMAND_TIMEOUT\)/)
})

test('Code Mode shows the model the arguments of our tools', async () => {
  const verifier = { validators: [MANIFEST], sourceLedger: { enabled: true } }
  const home = linkedHome({
    config: { 'supreme-verifier': verifier, 'supreme-memory-policy': { ledgerEnabled: true } },
  })
  const program = call('run_code', { code: 'return await tools.verify_work({})', description: 'Check the work' })
  const { requests, results } = await home.converse(['Go'], [program], { preset: CODE_PRESET })
  for (const argument of ['ids', 'recompute', 'sampleN', 'onlyMissingSource', 'confidence']) {
    assert.match(JSON.stringify(requests[0].body), new RegExp(`${argument}\\?: `))
  }
  assert.match(results[0], /FAIL manifest \(FILE_MISSING\)/)
})

test('the source ledger checks each kind of pointer, across sessions', async () => {
  const home = homeWith({ sourceLedger: { enabled: true } }, { files: { 'src/a.ts': 'one\ntwo\n' } })
  const sources = ['src/a.ts:1', 'src/a.ts', 'stdout:echo 42', 'msg:last', 'http://127.0.0.1/', '../x.txt', 'I recall']
  const assertAll = { calls: sources.flatMap((source) => call('source_assert', { claim: source, source }).calls) }
  const audit = call('source_audit', { sampleN: 10, seed: 7 })
  const reasonsIn = (result) => {
    const { sample } = JSON.parse(result)
    return sources.map((source) => sample.find(({ claim }) => claim === source).reasonCode)
  }
  const unchecked = ['NETWORK_OFF', 'OUTSIDE_ALLOWED_ROOTS', 'NO_POINTER']

  const first = await home.converse(
    ['Go'],
    [bash('echo 42'), assertAll, call('source_assert', { claim: TOKEN }), audit],
  )
  assert.match(first.results.at(-2), /credential/)
  assert.deepEqual(reasonsIn(first.results.at(-1)), ['OK', 'OK', 'OK', 'OK', ...unchecked])

  const [, id] = /Recorded (\w+)/.exec(first.results[2])
  const second = await home.turn([
    bash('echo three >> src/a.ts'),
    call('source_verify', { id }),
    call('source_list', { onlyMissingSource: true }),
    audit,
  ])
  assert.match(second.results[1], /^FAIL \w+ \(SOURCE_CHANGED\)/)
  assert.deepEqual(
    JSON.parse(second.results[2]).claims.map(({ claim }) => claim),
    ['I recall'],
  )
  assert.deepEqual(reasonsIn(second.results[3]), [
    'OK',
    'SOURCE_CHANGED',
    'SESSION_CLOSED',
    'SESSION_CLOSED',
    ...unchecked,
  ])
  assert.ok(!JSON.stringify(home.records('sources')).includes(TOKEN))
})

test('the verifier and memory gates pass in both apps, but for those that the declared roots leave nothing to read', async () => {
  const ids = [...verifierGates, ...memoryPolicyGates].map(({ id }) => id)
  const verifier = { validators: [MANIFEST], allowedRoots: [], sourceLedger: { enabled: true } }
  const home = linkedHome({
    config: { 'supreme-verifier': verifier, 'supreme-memory-policy': { ledgerEnabled: true } },
  })
  const { stdout } = await home.supreme(['verify', '--json', ...ids], { env: runtimeEnv() })
  const checks = JSON.parse(stdout).checks.filter(({ id }) => ids.includes(id))
  const withoutRoots = { 'configured-validators': 'warn', 'source-checked': 'fail' }
  assert.deepEqual(
    checks.map(({ id, status }) => [id, status]),
    [...ids, ...ids].map((id) => [id, withoutRoots[id] ?? 'pass']),
    stdout,
  )
})
