import assert from 'node:assert/strict'
import { test } from 'node:test'
import fc from 'fast-check'
import { checkSchema } from '../../../plugins/verifier/json-schema.ts'

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#'
const status = (value, schema, assertFormats = false) => checkSchema(value, schema, assertFormats).status

test('what the library would skip in silence is unavailable, wherever it hides', () => {
  const unsupported = [
    { requierd: ['a'] },
    { required: 'a' },
    { type: 'strnig' },
    { minimum: '3' },
    { nullable: true },
    { items: [{ type: 'string' }] },
    { properties: { a: 'string' } },
    { pattern: '(' },
    { $ref: 'https://example.com/schema.json' },
    { $ref: '#/$defs/none' },
    { $dynamicRef: '#none' },
    { $schema: 'http://json-schema.org/draft-04/schema#' },
  ]
  for (const schema of unsupported) {
    for (const whole of [schema, { anyOf: [true, { properties: { deep: schema } }] }]) {
      assert.equal(status({}, whole), 'UNAVAILABLE', JSON.stringify(whole))
    }
  }
  assert.equal(status([1], { $schema: DRAFT_7, prefixItems: [false] }), 'UNAVAILABLE')
  assert.equal(status(1, { $ref: '#/x-hidden', 'x-hidden': { requierd: [] } }), 'UNAVAILABLE')
})

test('names, data and extensions are not taken for keywords', () => {
  const schema = { properties: { nullable: { const: { odd: 1 } } }, default: { odd: 1 }, 'x-owner': { team: 'a' } }
  assert.equal(status({ nullable: { odd: 1 } }, schema), 'PASS')
  assert.equal(status({ nullable: { odd: 2 } }, schema), 'FAIL')
})

test('draft-07 is read as draft-07', () => {
  const schema = { $schema: DRAFT_7, items: [{ $ref: '#/definitions/n' }], additionalItems: false }
  const pair = { ...schema, definitions: { n: { type: 'number' } } }
  assert.deepEqual([status([1], pair), status(['a'], pair), status([1, 2], pair)], ['PASS', 'FAIL', 'FAIL'])
})

test('formats are checked when asked, and then an unknown one is unavailable', () => {
  assert.equal(status('nobody', { format: 'email' }), 'PASS')
  assert.equal(status('nobody', { format: 'email' }, true), 'FAIL')
  assert.equal(status('nobody', { format: 'postcode' }, true), 'UNAVAILABLE')
})

test('a mismatch names the place and the cause', () => {
  const schema = { properties: { ports: { items: { maximum: 65535 } } } }
  assert.match(checkSchema({ ports: [80, 70000] }, schema, false).detail, /^#\/ports\/1: 70000 is greater than 65535/)
})

test('any value under any keyword gives a verdict, and a schema and its negation never agree', () => {
  const keyword = fc.constantFrom(...'type items required properties enum allOf minimum $ref $id if pattern'.split(' '))
  const property = fc.property(
    fc.dictionary(keyword, fc.jsonValue({ maxDepth: 2 })),
    fc.jsonValue(),
    (schema, value) => {
      fc.pre(schema.$ref !== '' && schema.$ref !== '#')
      const verdicts = [status(value, schema), status(value, { not: schema })]
      assert.ok(verdicts.includes('UNAVAILABLE') || verdicts[0] !== verdicts[1])
    },
  )
  fc.assert(property, { seed: 6, numRuns: 1000 })
})
