// A plugin's config is declared in schemastery, the only form that dsh's tooling reads. We walk the schema ourselves,
// because schemastery keeps unknown keys, takes a blank value for the default, and stops at the first problem.
import z from '@deepseek-ai/schemastery'
import { suggest } from './text.ts'
import { isRecord, messageOf } from './values.ts'

declare global {
  namespace Schemastery {
    interface Meta<T> {
      message?: string
      test?(value: T): boolean
    }
  }
}

export type ConfigOf<Schema extends z> = ReturnType<Schema>

type Keys = Record<string, z>
type OptionalKey<Of extends Keys> = { [Key in keyof Of]: undefined extends ConfigOf<Of[Key]> ? Key : never }[keyof Of]
type Filled<Of extends Keys> = { [Key in keyof Of]: ConfigOf<Of[Key]> }

/** The type of a mapping with these keys. Schemastery's own admits any key, and marks none as optional. */
export type MappingOf<Of extends Keys> = Omit<Filled<Of>, OptionalKey<Of>> & Partial<Pick<Filled<Of>, OptionalKey<Of>>>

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

/** Gives `message` for a value that is outside the schema's pattern or bounds, or for which `test` fails or throws. */
export const checked = <Value>(schema: z<Value>, message: string, test?: (value: Value) => boolean) =>
  withMeta<Value>(schema, { message, test })

export const wholeNumber = (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  z<number>({ type: 'number', meta: { min, max, step: 1 } })

export const amount = z.number().min(0)
export const fraction = amount.max(1)
export const text = z.string().min(1)
export const regexSource = checked(text, 'not a valid regular expression.', (source) => Boolean(new RegExp(source)))

/** One thing that is wrong in a row's config. */
export interface ConfigIssue {
  path: readonly (string | number)[]
  message: string
}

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

const kindFor = ({ type, value }: z) => (type === 'const' ? kindOf(value) : KINDS[type])

/** For a value of the right kind. What a list or a mapping holds is checked apart. */
function valueProblem(schema: z, value: unknown): string | undefined {
  const { step, message, test } = schema.meta
  if (schema.type === 'number' && !Number.isFinite(value)) return 'must be a finite number.'
  if (step && !Number.isInteger(value)) return 'must be a whole number.'
  try {
    if (!isRecord(value)) schema(value, { ignore: (_, each) => each !== schema })
    return test?.(value) === false ? message : undefined
  } catch (error) {
    return value === '' ? 'must not be empty.' : (message ?? `${messageOf(error)}.`)
  }
}

export type ConfigResult<Value> = { value: Value; issues?: undefined } | { issues: ConfigIssue[] }

/** The input with its defaults filled in, or all that is wrong with it. */
function validate<Value>(root: z<Value>, input: unknown): ConfigResult<Value> {
  type Path = ConfigIssue['path']
  const issues: ConfigIssue[] = []
  const refuse = (path: Path, message: string) => void issues.push({ path, message })

  function readKeys(dict: Keys, given: Record<string, unknown>, path: Path) {
    const result: Record<string, unknown> = {}
    for (const [key, schema] of Object.entries(dict)) {
      if (given[key] !== undefined) result[key] = read(schema, given[key], [...path, key])
      else if (schema.meta.required) refuse([...path, key], 'this key is required.')
      else if (schema.meta.default !== undefined) result[key] = defaultOf(schema)
    }
    for (const key of Object.keys(given)) {
      if (!Object.hasOwn(dict, key)) refuse([...path, key], `unknown key. ${suggest(key, Object.keys(dict))}`)
    }
    return result
  }

  function defaultOf({ dict, meta }: z): unknown {
    if (dict) return readKeys(dict, {}, [])
    return typeof meta.default === 'object' ? structuredClone(meta.default) : meta.default
  }

  function readChildren({ dict, inner, sKey }: z, value: unknown, path: Path): unknown {
    if (inner && Array.isArray(value)) return value.map((item, index) => read(inner, item, [...path, index]))
    if (!isRecord(value)) return value
    if (dict) return readKeys(dict, value, path)
    if (!inner || !sKey) return value
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [read(sKey, key, [...path, key]), read(inner, item, [...path, key])]),
    )
  }

  /** A union is of words, of mappings that their `type` tells apart, or of different kinds of value. */
  function readUnion(options: z[], value: unknown, path: Path): unknown {
    const words = options.flatMap((option) => option.value ?? [])
    if (words.length > 0) return words.includes(value) ? value : refuse(path, notOneOf(words, value))
    const types = options.flatMap((option) => option.dict?.type?.value ?? [])
    if (types.length > 0 && isRecord(value)) {
      const variant = options[types.indexOf(value.type)]
      return variant ? read(variant, value, path) : refuse([...path, 'type'], notOneOf(types, value.type))
    }
    const option = options.find((each) => kindFor(each) === kindOf(value))
    const expected = [...new Set(options.map(kindFor))].join(' or ')
    return option ? read(option, value, path) : refuse(path, `expected ${expected}, got ${kindOf(value)}.`)
  }

  function read(schema: z, value: unknown, path: Path): unknown {
    if (schema.list) return readUnion(schema.list, value, path)
    const expected = kindFor(schema)
    if (expected && expected !== kindOf(value)) return refuse(path, `expected ${expected}, got ${kindOf(value)}.`)
    const earlierIssues = issues.length
    const result = readChildren(schema, value, path)
    const problem = issues.length === earlierIssues && valueProblem(schema, result)
    return problem ? refuse(path, problem) : result
  }

  const value = read(root, input, []) as Value
  return issues.length > 0 ? { issues } : { value }
}

/** A plugin's `Config` export. */
export interface RowConfig<Value = unknown> {
  row: string
  validate(input: unknown): ConfigResult<Value>
}

/** `conflicts` reports what no single key shows. No key may be `volatile`: dsh's settings API could then change it. */
export function rowConfig<Of extends Keys>(
  row: string,
  keys: Of,
  conflicts: (config: MappingOf<Of>) => ConfigIssue[] = () => [],
): z<MappingOf<Of>> & RowConfig<MappingOf<Of>> {
  const schema = mapping(keys)
  function validateRow(input: unknown): ConfigResult<MappingOf<Of>> {
    const result = validate(schema, input ?? {})
    const issues = result.issues ?? conflicts(result.value)
    return issues.length > 0 ? { issues } : result
  }
  function validateAtBoot(input: unknown) {
    const result = validateRow(input)
    return result.issues ? { issues: result.issues.map((issue) => ({ message: issueText(row, issue) })) } : result
  }
  // dsh validates through the Standard Schema interface, where schemastery has its own lenient validator.
  Object.defineProperty(schema, '~standard', { value: { version: 1, vendor: 'dsh-supreme', validate: validateAtBoot } })
  return Object.assign(schema, { row, validate: validateRow })
}

export function parseConfig<Value>(config: RowConfig<Value>, input: unknown): Value {
  const result = config.validate(input)
  if (result.issues) throw new Error(result.issues.map((issue) => issueText(config.row, issue)).join('\n'))
  return result.value
}
