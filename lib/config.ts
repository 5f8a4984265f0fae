// A plugin's config is declared in schemastery, the only form that dsh's tooling reads. We walk the schema ourselves:
// schemastery's validator keeps unknown keys, takes a blank value for the default, and stops at the first problem.
import z from '@deepseek-ai/schemastery'
import { isExclusion } from './match/glob.ts'
import { commandPatternProblem, exclusionProblem, type GlobKind, globProblem, regexProblem } from './match/mistakes.ts'
import { suggest } from './text.ts'
import { isRecord } from './values.ts'

declare global {
  namespace Schemastery {
    interface Meta<T> {
      message?: string
      problem?(value: T): string | undefined
    }
  }
}

export type ConfigOf<Schema extends z> = ReturnType<Schema>

type Keys = Record<string, z>
type OptionalKey<Of extends Keys> = { [Key in keyof Of]: undefined extends ConfigOf<Of[Key]> ? Key : never }[keyof Of]
type Filled<Of extends Keys> = { [Key in keyof Of]: ConfigOf<Of[Key]> }

/** The type of a mapping with these keys. Schemastery's own admits any key, and marks none as optional. */
type MappingOf<Of extends Keys> = Omit<Filled<Of>, OptionalKey<Of>> & Partial<Pick<Filled<Of>, OptionalKey<Of>>>

/** Makes one copy of the schema, where a chain of calls would make one each. */
const withMeta = <Value>(schema: z, meta: Schemastery.Meta) =>
  z<Value>({ ...schema, meta: { ...schema.meta, ...meta } })

export const mapping = <Of extends Keys>(dict: Of) => z<MappingOf<Of>>({ type: 'object', dict })

/** A key that must be given. The description goes into the config reference and the editor schema. */
export const required = <Value>(description: string, schema: z<Value>) =>
  withMeta<Value>(schema, { description, required: true, default: undefined })

/** A key that may be left out. */
export const optional = <Value>(description: string, schema: z<Value>) =>
  withMeta<Value | undefined>(schema, { description, default: undefined })

/** A key with a default. */
export const setting = <Value>(description: string, schema: z<Value>, fallback: NoInfer<Value>) =>
  withMeta<Value>(schema, { description, default: fallback })

/** A group of keys that all have defaults or may be left out. */
export const section = <Of extends Keys>(description: string, dict: Of) =>
  withMeta<MappingOf<Of>>(mapping(dict), { description, default: {} })

/** Gives `message` for a value that is not the schema's constant, does not match its pattern, or fails `test`. */
export const checked = <Value>(schema: z<Value>, message: string, test?: (value: Value) => boolean) =>
  withMeta<Value>(schema, { message, problem: test && ((value) => (test(value) ? undefined : message)) })

/** Refuses a value for which `problem` gives a cause. */
const diagnosed = <Value>(schema: z<Value>, problem: (value: Value) => string | undefined) =>
  withMeta<Value>(schema, { problem })

export const wholeNumber = (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  z<number>({ type: 'number', meta: { min, max, step: 1 } })

export const amount = z.number().min(0)
export const fraction = amount.max(1)
export const text = z.string().min(1)
export const regexSource = diagnosed(text, regexProblem)
export const commandPattern = diagnosed(text, commandPatternProblem)

const globsOn = (kind: GlobKind) =>
  diagnosed(z.array(diagnosed(text, (glob) => globProblem(kind, glob))), exclusionProblem)

export const pathGlobs = globsOn('path')
export const toolGlobs = globsOn('tool')
export const hostGlobs = globsOn('host')

/** For a key that takes one glob, and no list. */
export const toolGlob = diagnosed(text, (glob) =>
  isExclusion(glob) ? '"!" subtracts only in a list of globs.' : globProblem('tool', glob),
)

/** The key that names each entry of a list, where its entries have one. Such lists merge by it across layers. */
export function idKeyOf({ inner }: z): string | undefined {
  const { dict = {} } = inner?.list?.[0] ?? inner ?? {}
  return ['id', 'name'].find((key) => key in dict)
}

type Path = readonly (string | number)[]

/** One thing that is wrong in a row's config. */
export interface ConfigIssue {
  path: Path
  message: string
}

export type Refuse = (path: Path, message: string) => void

export const issueText = (row: string, { path, message }: ConfigIssue): string =>
  `${row}.${path.join('.') || 'config'}: ${message}`

/** By schemastery's `type`, which for a single value is also its `typeof`. */
const KINDS: Record<string, string> = {
  object: 'a mapping',
  dict: 'a mapping',
  array: 'a list',
  string: 'a string',
  number: 'a number',
  boolean: 'a boolean',
}

/** Stands in a message for the value itself, which may be a secret. */
function kindOf(value: unknown): string {
  if (value instanceof Date) return 'a date'
  if (Array.isArray(value)) return 'a list'
  return (value !== null && KINDS[typeof value]) || 'no value'
}

function notOneOf(options: string[], value: unknown): string {
  if (typeof value === 'string') return `"${value}" is not allowed. ${suggest(value, options)}`
  return `got ${kindOf(value)}. Use one of: ${options.join(', ')}.`
}

function numberProblem({ min = -Infinity, max = Infinity, step }: Schemastery.Meta, value: number): string | undefined {
  if (!Number.isFinite(value)) return 'must be a finite number.'
  if (step && !Number.isInteger(value)) return 'must be a whole number.'
  if (value < min) return `must be at least ${min}.`
  return value > max ? `must be at most ${max}.` : undefined
}

function lengthProblem({ min = 0, max = Infinity }: Schemastery.Meta, length: number): string | undefined {
  if (length === 0 && min > 0) return 'must not be empty.'
  return length < min || length > max ? `must have a length from ${min} to ${max}.` : undefined
}

function valueProblem(meta: Schemastery.Meta, value: unknown): string | undefined {
  const { pattern, problem, message = 'does not have the form that this key needs.' } = meta
  if (pattern && !new RegExp(pattern.source, pattern.flags).test(String(value))) return message
  const cause = problem?.(value)
  if (cause) return cause
  if (typeof value === 'number') return numberProblem(meta, value)
  return typeof value === 'string' || Array.isArray(value) ? lengthProblem(meta, value.length) : undefined
}

/** The value with its defaults filled in. It is of no use once `refuse` was called. */
function read(schema: z, value: unknown, path: Path, refuse: Refuse): unknown {
  if (schema.list) return readUnion(schema.list, value, path, refuse)
  if (schema.type === 'const')
    return value === schema.value ? value : refuse(path, schema.meta.message ?? `must be ${schema.value}.`)
  const expected = KINDS[schema.type]
  if (!expected) return value
  if (expected !== kindOf(value)) return refuse(path, `expected ${expected}, got ${kindOf(value)}.`)
  let isWhole = true
  const result = readChildren(schema, value, path, (...issue) => {
    isWhole = false
    refuse(...issue)
  })
  const problem = isWhole && valueProblem(schema.meta, result)
  if (problem) refuse(path, problem)
  return result
}

/** A union is of words, of mappings that their `type` tells apart, or of different kinds of value. */
function readUnion(options: z[], value: unknown, path: Path, refuse: Refuse): unknown {
  if (options.some((option) => option.type === 'const' && option.value === value)) return value
  const words = options.flatMap((option) => option.value ?? [])
  if (words.length > 0) return refuse(path, notOneOf(words, value))
  const types = options.flatMap((option) => option.dict?.type?.value ?? [])
  if (types.length > 0 && isRecord(value)) {
    const variant = options[types.indexOf(value.type)]
    return variant ? read(variant, value, path, refuse) : refuse([...path, 'type'], notOneOf(types, value.type))
  }
  const option = options.find((each) => KINDS[each.type] === kindOf(value))
  const expected = [...new Set(options.map((each) => KINDS[each.type]))].join(' or ')
  return option ? read(option, value, path, refuse) : refuse(path, `expected ${expected}, got ${kindOf(value)}.`)
}

function readChildren({ dict, inner, sKey }: z, value: unknown, path: Path, refuse: Refuse): unknown {
  const readAt = (key: string | number, schema: z, child: unknown) => read(schema, child, [...path, key], refuse)
  if (inner && Array.isArray(value)) return value.map((item, index) => readAt(index, inner, item))
  if (dict && isRecord(value)) return readKeys(dict, value, path, refuse)
  if (!inner || !sKey || !isRecord(value)) return value
  const entries = Object.entries(value).map(([key, item]) => [readAt(key, sKey, key), readAt(key, inner, item)])
  return Object.fromEntries(entries)
}

function readKeys(dict: Keys, value: Record<string, unknown>, path: Path, refuse: Refuse): unknown {
  const result: Record<string, unknown> = {}
  for (const [key, schema] of Object.entries(dict)) {
    const { required, default: fallback } = schema.meta
    if (value[key] !== undefined) result[key] = read(schema, value[key], [...path, key], refuse)
    else if (required) refuse([...path, key], 'this key is required.')
    else if (typeof fallback === 'object') result[key] = readChildren(schema, fallback, [...path, key], refuse)
    else if (fallback !== undefined) result[key] = fallback
  }
  for (const key of Object.keys(value)) {
    if (!Object.hasOwn(dict, key)) refuse([...path, key], `unknown key. ${suggest(key, Object.keys(dict))}`)
  }
  return result
}

/** A plugin's `Config` export is its schema, with these added. */
export interface RowConfig<Value = unknown> {
  row: string
  validate(input: unknown): { value: Value; issues?: undefined } | { issues: ConfigIssue[] }
}

/** `conflicts` refuses what no single key shows. No key may be `volatile`: dsh's settings API could then change it. */
export function rowConfig<Of extends Keys>(
  row: string,
  keys: Of,
  conflicts?: (config: MappingOf<Of>, refuse: Refuse) => void,
): z<MappingOf<Of>> & RowConfig<MappingOf<Of>> {
  const schema = mapping(keys)
  function validate(input: unknown) {
    const issues: ConfigIssue[] = []
    const refuse: Refuse = (path, message) => void issues.push({ path, message })
    const value = read(schema, input ?? {}, [], refuse) as MappingOf<Of>
    if (issues.length === 0) conflicts?.(value, refuse)
    return issues.length > 0 ? { issues } : { value }
  }
  function validateAtBoot(input: unknown) {
    const { value, issues } = validate(input)
    return issues ? { issues: issues.map((issue) => ({ message: issueText(row, issue) })) } : { value }
  }
  // dsh validates through the Standard Schema interface, where schemastery has its own lenient validator.
  Object.defineProperty(schema, '~standard', { value: { version: 1, vendor: 'dsh-supreme', validate: validateAtBoot } })
  return Object.assign(schema, { row, validate })
}

export function parseConfig<Value>(config: RowConfig<Value>, input: unknown): Value {
  const result = config.validate(input)
  if (result.issues) throw new Error(result.issues.map((issue) => issueText(config.row, issue)).join('\n'))
  return result.value
}
