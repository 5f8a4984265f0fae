// Fields of stored records and tool inputs, in valibot. Config is declared with config.ts.
import * as v from 'valibot'

export const wholeNumber = (min = 0, max = Number.MAX_SAFE_INTEGER) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))

export const amount = () => v.pipe(v.number(), v.finite(), v.minValue(0))

export const fraction = () => v.pipe(v.number(), v.minValue(0), v.maxValue(1))

/** A field that must be given. The description goes into the JSON Schema. */
export const required = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description<v.InferOutput<Schema>, string>(description))

/** A field that may be left out. */
export const optional = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.optional(required(description, schema))

/** A field with a default. */
export const setting = <Schema extends v.GenericSchema>(
  description: string,
  schema: Schema,
  fallback: NoInfer<v.InferInput<Schema>> & {},
) =>
  v.optional(required(description, schema), fallback) as v.GenericSchema<
    v.InferInput<Schema> | undefined,
    v.InferOutput<Schema>
  >
