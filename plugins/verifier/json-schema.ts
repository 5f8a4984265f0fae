import { dereference, format, type OutputUnit, type Schema, Validator } from '@cfworker/json-schema'
import * as v from 'valibot'
import { isRecord, isRegex } from '../../lib/values.ts'
import { type CheckResult, fail, pass, unavailable } from './result.ts'

type Draft = '2020-12' | '7'

/** Says whether a keyword's value is well formed. */
type Shape = v.GenericSchema

const each = (keywords: string, shape: Shape) => keywords.split(' ').map((keyword) => [keyword, shape] as const)
const mapOf = (value: Shape, key: Shape = v.string()) =>
  v.custom((map) => isRecord(map) && Object.entries(map).every(([name, item]) => v.is(key, name) && v.is(value, item)))

const schema = v.union([v.boolean(), v.custom(isRecord)])
const schemas = v.pipe(v.array(schema), v.nonEmpty())
const names = v.array(v.string())
const pattern = v.custom((source) => typeof source === 'string' && isRegex(source, 'u'))
const typeName = v.picklist(['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'])
const count = v.pipe(v.number(), v.integer(), v.minValue(0))

const COMMON_KEYWORDS = [
  ...each('$schema $id $ref $comment title description format contentEncoding contentMediaType', v.string()),
  ...each('const default', v.unknown()),
  ...each('enum examples', v.array(v.unknown())),
  ...each('uniqueItems readOnly writeOnly deprecated', v.boolean()),
  ...each('minimum maximum exclusiveMinimum exclusiveMaximum', v.number()),
  ...each('minLength maxLength minItems maxItems minProperties maxProperties', count),
  ...each('not if then else contains propertyNames additionalProperties', schema),
  ...each('allOf anyOf oneOf', schemas),
  ...each('properties $defs definitions', mapOf(schema)),
  ...each('patternProperties', mapOf(schema, pattern)),
  ...each('dependencies', mapOf(v.union([schema, names]))),
  ...each('type', v.union([typeName, v.array(typeName)])),
  ...each('multipleOf', v.pipe(v.number(), v.gtValue(0))),
  ...each('required', names),
  ...each('pattern', pattern),
]

const KEYWORDS: Record<Draft, Map<string, Shape>> = {
  '2020-12': new Map([
    ...COMMON_KEYWORDS,
    ...each('$anchor $dynamicAnchor $dynamicRef', v.string()),
    ...each('items unevaluatedItems unevaluatedProperties contentSchema', schema),
    ...each('minContains maxContains', count),
    ...each('prefixItems', schemas),
    ...each('dependentSchemas', mapOf(schema)),
    ...each('dependentRequired', mapOf(names)),
  ]),
  '7': new Map([...COMMON_KEYWORDS, ...each('items', v.union([schema, schemas])), ...each('additionalItems', schema)]),
}

const HOLDS_DATA = new Set(['const', 'default', 'enum', 'examples', 'dependentRequired'])
const HOLDS_NAMED_SCHEMAS = new Set([
  'properties',
  'patternProperties',
  '$defs',
  'definitions',
  'dependencies',
  'dependentSchemas',
])

const isExtension = (keyword: string) => keyword.startsWith('x-')

/** The draft that a schema declares, if we have it. */
function draftOf(root: Schema | boolean): Draft | undefined {
  const declared = typeof root === 'boolean' ? undefined : root.$schema
  if (declared === undefined || /^https:\/\/json-schema\.org\/draft\/2020-12\/schema#?$/.test(declared))
    return '2020-12'
  return /^https?:\/\/json-schema\.org\/draft-07\/schema#?$/.test(declared) ? '7' : undefined
}

function subschemasOf(node: Schema): Schema[] {
  return Object.entries(node)
    .filter(([keyword]) => !HOLDS_DATA.has(keyword) && !isExtension(keyword))
    .flatMap(([keyword, value]) => (HOLDS_NAMED_SCHEMAS.has(keyword) ? Object.values(value) : value))
    .filter(isRecord)
}

function keywordProblem(node: Schema, draft: Draft, assertFormats: boolean): string | undefined {
  for (const [keyword, value] of Object.entries(node)) {
    const shape = KEYWORDS[draft].get(keyword)
    if (!shape && !isExtension(keyword)) return `"${keyword}" is not a keyword of draft ${draft}`
    if (shape && !v.is(shape, value)) return `the value of "${keyword}" is not valid in draft ${draft}`
  }
  if (node.$schema !== undefined && draftOf(node) !== draft) return `it mixes in the dialect ${node.$schema}`
  const isUnknownFormat = node.format !== undefined && !Object.hasOwn(format, node.format)
  return assertFormats && isUnknownFormat ? `the format "${node.format}" is unknown` : undefined
}

/**
 * Why a schema cannot be trusted to the library, which skips in silence what it does not know:
 * under it, `requierd` would let everything pass.
 */
function unsupportedIn(root: Schema | boolean, draft: Draft, assertFormats: boolean): string | undefined {
  const nodes = new Set(typeof root === 'boolean' ? [] : [root])
  for (const node of nodes) {
    const problem = keywordProblem(node, draft, assertFormats)
    if (problem) return problem
    for (const child of subschemasOf(node)) nodes.add(child)
  }
  const lookup = dereference(root)
  for (const node of nodes) {
    const references = [
      [node.$ref, node.__absolute_ref__],
      [node.$dynamicRef, node.__absolute_dynamic_ref__],
    ]
    for (const [written, absolute] of references) {
      const target = lookup[absolute ?? '']
      const isInside = typeof target === 'boolean' || (target !== undefined && nodes.has(target))
      if (written !== undefined && !isInside) return `the reference "${written}" leads outside the schema`
    }
  }
  return undefined
}

const SHOWN_ERRORS = 3

/** The library lists each error after those of the schemas around it, which say only "see below". */
const causesOf = (errors: OutputUnit[]) =>
  errors.filter((error, index) => !errors[index + 1]?.keywordLocation.startsWith(`${error.keywordLocation}/`))

export function checkSchema(value: unknown, written: object | boolean, assertFormats: boolean): CheckResult {
  // A copy, because the library modifies the schema, and a YAML anchor may share one object among several places.
  const schema: Schema | boolean = JSON.parse(JSON.stringify(written))
  const draft = draftOf(schema)
  const problem = draft ? unsupportedIn(schema, draft, assertFormats) : 'its $schema is neither 2020-12 nor draft-07'
  if (problem) return unavailable('SCHEMA_UNSUPPORTED', `the schema was not applied, as ${problem}.`)
  const { valid, errors } = new Validator(schema, { draft, formatAssertions: assertFormats }).validate(value)
  if (valid) return pass('it matches the schema.')
  const causes = causesOf(errors).slice(0, SHOWN_ERRORS)
  return fail('SCHEMA_MISMATCH', causes.map((cause) => `${cause.instanceLocation}: ${cause.error}`).join(' '))
}
