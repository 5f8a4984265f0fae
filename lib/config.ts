import * as v from 'valibot'
import { suggest } from './text.ts'

/** A mapping that refuses unknown keys. */
export function mapping<const Entries extends v.ObjectEntries>(entries: Entries) {
  return v.strictObject(entries, ({ expected, input, path, received }) => {
    if (expected === 'never') return `unknown key. ${suggest(String(input), Object.keys(entries))}`
    return path ? 'this key is required.' : `expected a mapping, got ${received}.`
  })
}

export const oneOf = <const Options extends readonly string[]>(options: Options) =>
  v.picklist(options, ({ input, received }) => `${received} is not allowed. ${suggest(String(input), options)}`)

export const wholeNumber = (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))

export const amount = () => v.pipe(v.number(), v.finite(), v.minValue(0))

export const fraction = () => v.pipe(v.number(), v.minValue(0), v.maxValue(1))

export const text = () => v.pipe(v.string(), v.nonEmpty('must not be empty.'))

function compiles(source: string): boolean {
  try {
    return Boolean(new RegExp(source))
  } catch {
    return false
  }
}

export const regexSource = () => v.pipe(text(), v.check(compiles, 'not a valid regular expression.'))

/** A key that must be given. The description goes into the config reference and the editor schema. */
export const required = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description))

/** A key that may be left out. */
export const optional = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(required(description, schema))

/** A key with a default. */
export const setting = <Schema extends v.GenericSchema>(
  description: string,
  schema: Schema,
  fallback: NoInfer<v.InferInput<Schema>> & {},
) =>
  v.optional(required(description, schema), fallback) as v.GenericSchema<
    v.InferInput<Schema> | undefined,
    v.InferOutput<Schema>
  >

/** A group of keys that all have defaults or may be left out. */
export const section = <const Entries extends v.ObjectEntries>(description: string, entries: Entries) =>
  setting(description, mapping(entries), {} as v.InferInput<ReturnType<typeof mapping<Entries>>> & {})

export type ConfigResult<Value> = { value: Value; issues?: undefined } | { issues: { message: string }[] }

/** A plugin's `Config` export. dsh validates through the Standard Schema interface, and so does the CLI. */
export interface RowConfig<Value = unknown> {
  row: string
  schema: v.GenericSchema
  validate(input: unknown): ConfigResult<Value>
  '~standard': { version: 1; vendor: string; validate(input: unknown): ConfigResult<Value> }
}

export type ConfigOf<Row> = Row extends RowConfig<infer Value> ? Value : never

/** `conflicts` reports what no single key shows, each as `key: problem`. */
export function rowConfig<const Entries extends v.ObjectEntries>(
  row: string,
  entries: Entries,
  conflicts: (config: v.InferOutput<v.StrictObjectSchema<Entries, undefined>>) => string[] = () => [],
): RowConfig<v.InferOutput<v.StrictObjectSchema<Entries, undefined>>> {
  const schema = mapping(entries)
  const refuse = (problems: string[]) => ({ issues: problems.map((problem) => ({ message: `${row}.${problem}` })) })
  const validate = (input: unknown) => {
    const { success, output, issues } = v.safeParse(schema, input ?? {})
    if (!success) return refuse(issues.map((issue) => `${v.getDotPath(issue) ?? 'config'}: ${issue.message}`))
    const problems = conflicts(output)
    return problems.length > 0 ? refuse(problems) : { value: output }
  }
  return { row, schema, validate, '~standard': { version: 1, vendor: 'dsh-supreme', validate } }
}

export function parseConfig<Value>(config: RowConfig<Value>, input: unknown): Value {
  const result = config.validate(input)
  if (result.issues) throw new Error(result.issues.map(({ message }) => message).join('\n'))
  return result.value
}
