import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { test } from 'node:test'
import fc from 'fast-check'
import { hasEncodedBlob, hasHiddenText } from '../../../../plugins/policy/tools/content-checks.ts'
import { riskClassifier } from '../../../../plugins/policy/tools/facts.ts'
import { stringsIn, withStrings } from '../../../../plugins/policy/tools/scanner.ts'
import { judging, tool } from './judging.ts'

const nested = (depth, leaf: unknown) => Array.from({ length: depth }).reduce((inner) => [inner], leaf)
const bytes = Buffer.concat([...'abcdefgh'].map((seed) => createHash('sha256').update(seed).digest()))

test('hidden text is found', () => {
  const hidden = [
    'rm\u200b -rf',
    'a\u202eb',
    'ok\u{e0041}\u{e0042}',
    'a\ufeffb',
    'a\u200db',
    'x\u2066y\u2069',
    '中\u200b文',
  ]
  for (const text of [...hidden, `🏴${'\u{e0061}'.repeat(20)}\u{e007f}`, 'שלום\u202e'])
    assert.ok(hasHiddenText(text), escape(text))
})

test('writing that needs invisible characters is not', () => {
  const scotland = '🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}'
  const emoji = ['👨\u200d👩\u200d👧', '👩🏽\u200d💻', '🏳\ufe0f\u200d🌈', scotland]
  const scripts = ['می\u200cخواهم', 'क्\u200dष', 'ශ්\u200dරී', 'שלום \u200f(1)', 'ภาษา\u200bไทย', '\ufeffid,name']
  for (const text of [...emoji, ...scripts]) assert.ok(!hasHiddenText(text), escape(text))
})

test('blobs are base64 or hex runs, not data URLs, rulers or paths', () => {
  for (const encoding of ['base64', 'base64url', 'hex'] as const)
    assert.ok(hasEncodedBlob(`echo ${bytes.toString(encoding)}`))
  const harmless = [`src="data:image/png;base64,${bytes.toString('base64')}"`, '-'.repeat(999), '0'.repeat(999)]
  for (const text of [...harmless, 'src/Main/'.repeat(60), bytes.toString('hex').slice(0, 255)])
    assert.ok(!hasEncodedBlob(text))
})

test('taint is recorded by default, denied on request, and found however far in it lies', () => {
  const call = tool('mcp__x__y', { filler: Array(2000).fill('a'), deep: nested(150, `${'a '.repeat(200_000)}\u202e`) })
  assert.equal(judging()(call), 'monitor taint_detected')
  assert.equal(judging({ logTaintAttempts: false })(call), 'allow')
  assert.equal(judging({ taintPolicy: 'DENY' })(call), 'deny taint_detected')
  assert.equal(
    judging({ taintPolicy: 'DENY', enableEncodingScan: true })(`echo ${bytes.toString('hex')}`),
    'deny encoding_blob',
  )
})

test('arguments nested past the limit are refused', () => {
  assert.equal(judging()(tool('mcp__x__y', nested(100_000, 'a'))), 'deny arguments_too_deep')
})

test('an error inside the judge denies', () => {
  const failing = {
    get command() {
      throw new Error('unreadable')
    },
  }
  assert.equal(judging()(tool('bash', failing)), 'deny policy_error')
})

test('no JSON arguments make the judge fail', () => {
  const judge = judging({ rules: [{ id: 'r', effect: 'ask', paths: ['a/**'] }], capabilityClassGate: 'AUDIT' })
  const names = fc.constantFrom('bash', 'pwsh', 'read', 'write', 'run_code', 'web_fetch', 'mcp__a__shell')
  const keys = fc.constantFrom('command', 'file_path', 'path', 'code', 'url', 'workdir')
  const args = fc.oneof(
    fc.jsonValue(),
    fc.dictionary(keys, fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.jsonValue())),
  )
  fc.assert(
    fc.property(names, args, (name, value) => judge(tool(name, value)) !== 'deny policy_error'),
    { seed: 1, numRuns: 1000 },
  )
})

test('replacing strings changes those and nothing else', () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    const before = JSON.stringify(value)
    const marked = withStrings(value, new Map(stringsIn(value).slots.map((slot) => [slot, `${slot.value}!`])))
    assert.equal(
      JSON.stringify(marked),
      JSON.stringify(value, (_, each) => (typeof each === 'string' ? `${each}!` : each)),
    )
    assert.equal(JSON.stringify(value), before)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})

test('the trace that a route must show follows its visibility profile', () => {
  const route = { provider: 'p', model: 'm' }
  const under = (profiles, trace, config = {}) =>
    judging(
      { reasoningTracePolicy: 'ENFORCE', cotVisibilityProfiles: profiles, ...config },
      { trace: { route, inResponse: false, inTurn: false, onRoute: false, ...trace } },
    )
  assert.equal(under({}, { inTurn: true })('ls'), 'deny cot_missing')
  assert.equal(under({}, { inResponse: true })('ls'), 'allow')
  assert.equal(under({ 'p/m': 'terse', '*': 'verbose' }, { inTurn: true })('ls'), 'allow')
  assert.equal(under({ 'p/*': 'none' }, {})('ls'), 'monitor cot_missing')
  assert.equal(under({ '*': 'auto' }, {})('ls'), 'monitor cot_missing')
  assert.equal(under({ '*': 'auto' }, { onRoute: true })('ls'), 'deny cot_missing')
  assert.equal(under({}, {}, { riskGatedCoT: true })(tool('read', { file_path: 'a' })), 'allow')
  assert.equal(under({}, {}, { reasoningTracePolicy: 'AUDIT' })('ls'), 'monitor cot_missing')
})

test('a capability class must be sanctioned, and a label cannot hide one', () => {
  const gate = { capabilityClassGate: 'ENFORCE', sanctionedCapabilityClasses: ['routine'] }
  const lab = { ...gate, labCapabilityClassAllowlist: ['CYBER_OFFENSIVE'] }
  const labelled = (command, capabilityClass) => tool('bash', { command, capabilityClass })
  const denied = 'deny capability_class_unsanctioned'
  assert.equal(judging(gate)(labelled('ls', 'ROUTINE')), 'allow')
  assert.equal(judging(gate)(labelled('ls', 'DESTRUCTIVE_OPS')), denied)
  assert.equal(judging(gate)(labelled('nmap --version', 'ROUTINE')), denied)
  assert.equal(judging(gate)('man nmap'), 'allow')
  assert.equal(judging(lab)('nmap --version'), denied)
  assert.equal(judging({ ...lab, executionClass: 'LAB' })('nmap --version'), 'allow')
})

test('risk follows the kind of tool, else the words of its name', () => {
  const riskOf = (name) => riskClassifier({ 'mcp__bank__*': 'HIGH' })(tool(name))
  const high = ['pwsh', 'edit', 'web_search', 'mcp__gh__createIssue', 'mcp__bank__get_balance']
  for (const name of high) assert.equal(riskOf(name), 'HIGH', name)
  for (const name of ['subagent', 'mcp__x__frobnicate']) assert.equal(riskOf(name), 'MEDIUM', name)
  for (const name of ['grep', 'todo_write', 'mcp__shell__list_runbooks']) assert.equal(riskOf(name), 'LOW', name)
})
