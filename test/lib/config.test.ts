import assert from 'node:assert/strict'
import { test } from 'node:test'
import z from '@deepseek-ai/schemastery'
import fc from 'fast-check'
import { PLUGINS } from '../../cli/profile/plugins.ts'
import {
  amount,
  checked,
  mapping,
  optional,
  parseConfig,
  regexSource,
  required,
  rowConfig,
  section,
  setting,
  text,
  wholeNumber,
} from '../../lib/config.ts'

const step = z.union([
  mapping({ type: required('', z.const('run')), command: required('', text) }),
  mapping({ type: required('', z.const('wait')), ms: setting('', wholeNumber(1, 9), 5) }),
])

const Config = rowConfig(
  'row',
  {
    mode: setting('', z.union(['enforce', 'monitor']), 'enforce'),
    never: setting('', checked(z.const(false), 'must be false.'), false),
    limits: section('', { usd: optional('', amount), calls: setting('', wholeNumber(1, 9), 3) }),
    names: optional('', z.array(text).max(2)),
    patterns: setting('', z.dict(regexSource, checked(z.string().pattern(/^\S+$/u), 'use one word.')), { a: 'b' }),
    steps: setting('', z.array(step), []),
    either: optional('', z.union([z.boolean(), z.dict(z.any())])),
  },
  ({ mode, limits }, refuse) => {
    if (mode === 'monitor' && limits.usd) refuse(['limits', 'usd'], 'cannot act.')
  },
)

const DEFAULTS = { mode: 'enforce', never: false, limits: { calls: 3 }, patterns: { a: 'b' }, steps: [] }

test('defaults are filled in at every depth, and an optional list stays out', () => {
  for (const empty of [undefined, null, {}]) assert.deepEqual(parseConfig(Config, empty), DEFAULTS)
  assert.deepEqual(parseConfig(Config, { steps: [{ type: 'wait' }], either: { const: null } }), {
    ...DEFAULTS,
    steps: [{ type: 'wait', ms: 5 }],
    either: { const: null },
  })
})

test('a result shares no list or mapping with the defaults, and the input is never written to', () => {
  parseConfig(Config, {}).steps.push('changed')
  assert.deepEqual(parseConfig(Config, {}), DEFAULTS)
  const frozen = Object.freeze({ a: 'b' })
  assert.ok(parseConfig(Config, Object.freeze({ patterns: frozen, either: frozen, names: Object.freeze(['a']) })))
})

test('each mistake is refused with its path, and no value is converted or taken for the default', () => {
  const mistakes = [
    [{ limit: {} }, ['limit'], 'unknown key. Did you mean "limits"?'],
    [{ limits: { constructor: 1 } }, ['limits', 'constructor'], 'unknown key. Use one of: usd, calls.'],
    [{ limits: null }, ['limits'], 'expected a mapping, got no value.'],
    [{ limits: [] }, ['limits'], 'expected a mapping, got a list.'],
    [{ limits: new Date(0) }, ['limits'], 'expected a mapping, got a date.'],
    [{ limits: { usd: null } }, ['limits', 'usd'], 'expected a number, got no value.'],
    [{ limits: { usd: '5' } }, ['limits', 'usd'], 'expected a number, got a string.'],
    [{ limits: { usd: Number.NaN } }, ['limits', 'usd'], 'must be a finite number.'],
    [{ limits: { usd: -1 } }, ['limits', 'usd'], 'must be at least 0.'],
    [{ limits: { calls: 10 } }, ['limits', 'calls'], 'must be at most 9.'],
    [{ limits: { calls: 1.5 } }, ['limits', 'calls'], 'must be a whole number.'],
    [{ mode: 'monitr' }, ['mode'], '"monitr" is not allowed. Did you mean "monitor"?'],
    [{ mode: null }, ['mode'], 'got no value. Use one of: enforce, monitor.'],
    [{ never: true }, ['never'], 'must be false.'],
    [{ never: null }, ['never'], 'must be false.'],
    [{ names: [''] }, ['names', 0], 'must not be empty.'],
    [{ names: ['a', null] }, ['names', 1], 'expected a string, got no value.'],
    [{ names: ['a', 'b', 'c'] }, ['names'], 'must have a length from 0 to 2.'],
    [{ patterns: 'Bearer hunter2' }, ['patterns'], 'expected a mapping, got a string.'],
    [{ patterns: { 'a b': 'c' } }, ['patterns', 'a b'], 'use one word.'],
    [{ patterns: { 'v1.5': '(' } }, ['patterns', 'v1.5'], 'not a valid regular expression: unterminated group.'],
    [{ steps: ['run'] }, ['steps', 0], 'expected a mapping, got a string.'],
    [{ steps: [{ type: 'rn' }] }, ['steps', 0, 'type'], '"rn" is not allowed. Did you mean "run"?'],
    [{ steps: [{ type: 'run' }] }, ['steps', 0, 'command'], 'this key is required.'],
    [{ either: 'yes' }, ['either'], 'expected a boolean or a mapping, got a string.'],
    [{ mode: 'monitor', limits: { usd: 1 } }, ['limits', 'usd'], 'cannot act.'],
  ]
  for (const [input, path, message] of mistakes) assert.deepEqual(Config.validate(input).issues, [{ path, message }])
})

test('dsh is told of every mistake at once, each with its row and key', () => {
  assert.deepEqual(Config['~standard'].validate({ limits: { usd: true }, zzzzzz: 1 }).issues, [
    { message: 'row.limits.usd: expected a number, got a boolean.' },
    { message: 'row.zzzzzz: unknown key. Use one of: mode, never, limits, names, patterns, steps, either.' },
  ])
  assert.deepEqual(Config['~standard'].validate(undefined), { value: DEFAULTS })
})

test('any value under any key is refused, or read as schemastery itself reads it', () => {
  const keys = PLUGINS.flatMap(({ config }) => Object.keys(config.dict).map((key) => [config, key]))
  const values = fc.oneof(fc.boolean(), fc.nat(9), fc.array(fc.string()), fc.jsonValue({ maxDepth: 2 }))
  const property = fc.property(fc.constantFrom(...keys), values, ([config, key], given) => {
    const input = JSON.stringify({ [key]: given })
    const { issues, value } = config.validate(JSON.parse(input))
    if (issues) assert.equal(issues[0].path[0], key)
    else assert.deepEqual(value, config(JSON.parse(input)))
  })
  fc.assert(property, { seed: 13, numRuns: 2000 })
})

test("the plugins' defaults pass their own checks, and no key is open to dsh's settings API", () => {
  for (const { config } of PLUGINS) {
    const defaults = parseConfig(config, {})
    assert.deepEqual(parseConfig(config, defaults), defaults)
    assert.ok(Object.values(config.toJSON().refs).every(({ meta }) => !meta.volatile))
  }
})
