import type z from '@deepseek-ai/schemastery'
import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema'
import type { GenericSchema } from 'valibot'
import { Choices } from '../../cli/profile/choices.ts'
import { PLUGINS } from '../../cli/profile/plugins.ts'
import { VerifyDocument } from '../../cli/verify/report.ts'
import { idKeyOf } from '../../lib/config.ts'
import { TrustRecord } from '../../lib/repository/trust.ts'
import { GrantRecord } from '../../lib/spend/grants.ts'
import { LimitRecord } from '../../lib/spend/limit-log.ts'
import { SpendRecord } from '../../lib/spend/record.ts'
import { ApprovalRecord } from '../../lib/store/approvals.ts'
import { AuditFailure, AuditRecord } from '../../lib/store/audit.ts'
import { PlaceholderKey } from '../../lib/store/placeholder-key.ts'
import { RunRecord } from '../../lib/store/runs.ts'
import { StopRecord } from '../../lib/store/stops.ts'
import { NoteRecord } from '../../plugins/memory-policy/notes/ledger.ts'
import { SourceRecord } from '../../plugins/verifier/sources/ledger.ts'

const RECORDS: Record<string, [title: string, schema: GenericSchema]> = {
  approval: ['A line of the one-time approvals', ApprovalRecord],
  audit: ['A line of the audit log', AuditRecord],
  'audit-failure': ['A note that audit records could not be written', AuditFailure],
  choices: ["A profile's remembered composition, --with and --set", Choices],
  grant: ['A line of the route grants', GrantRecord],
  limit: ['A line of the log of limits', LimitRecord],
  note: ['A line of the memory notes', NoteRecord],
  'placeholder-key': ['The key for the tags of placeholders', PlaceholderKey],
  project: ['A line of the record of trusted projects', TrustRecord],
  run: ['A line of the run records', RunRecord],
  source: ['A line of the source ledger', SourceRecord],
  stop: ['A line of the record of stops', StopRecord],
  verify: ['What `supreme verify --json` prints', VerifyDocument],
  spend: ['A line of the spend ledger', SpendRecord],
}

/** Checks written as code have no JSON Schema form. They are left to the plugins, so a schema is never the stricter. */
function valueSchema(schema: z): JsonSchema {
  const { type, meta, value, dict = {}, inner, sKey, list = [] } = schema
  const { min, max, step, pattern, role } = meta
  switch (type) {
    case 'object': {
      const keys = Object.entries(dict)
      const properties = Object.fromEntries(keys.map(([key, schema]) => [key, keySchema(schema)]))
      const required = keys.filter(([, schema]) => schema.meta.required).map(([key]) => key)
      return { type, properties, required, additionalProperties: false }
    }
    case 'dict':
      return {
        type: 'object',
        propertyNames: sKey && valueSchema(sKey),
        additionalProperties: inner && valueSchema(inner),
      }
    case 'array':
      return { type, items: inner && entrySchema(inner, idKeyOf(schema)), minItems: min, maxItems: max }
    case 'union':
      if (list[0]?.type === 'const') return { enum: list.map((word) => word.value), type: 'string' }
      return { [list[0]?.dict ? 'oneOf' : 'anyOf']: list.map(valueSchema) }
    case 'string':
      return { type, format: role, minLength: min, maxLength: max, pattern: pattern?.source }
    case 'number':
      return { type: step ? 'integer' : type, minimum: min, maximum: max }
    case 'boolean':
      return { type }
    default:
      return { const: value }
  }
}

/** In a list that merges by id, `{id, remove: true}` takes out an earlier layer's entry. */
function entrySchema(entry: z, idKey: string | undefined): JsonSchema {
  if (!idKey) return valueSchema(entry)
  const properties = { [idKey]: { type: 'string' }, remove: { const: true } } as const
  return { anyOf: [valueSchema(entry), { type: 'object', properties, required: [idKey, 'remove'] }] }
}

const keySchema = (schema: z): JsonSchema => ({
  ...valueSchema(schema),
  description: String(schema.meta.description),
  default: schema.meta.default,
})

/** For an editor: any patch file passes, except where it configures one of our rows wrongly. */
function patchSchema(): JsonSchema {
  const configs = PLUGINS.map(({ config }) => config)
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A dsh patch file, with the rows of dsh-supreme',
    type: 'array',
    items: {
      type: 'object',
      properties: {
        id: { type: 'string', description: 'The row to change.', examples: configs.map(({ row }) => row) },
        disabled: { type: ['boolean', 'string', 'null'], description: 'Turns the row off.' },
        config: { description: "Replaces the row's whole config; under --with, it is merged key by key." },
        insert: { type: 'array', items: { type: 'object' }, description: 'New rows.' },
      },
      allOf: configs.map((config) => ({
        if: { properties: { id: { const: config.row } }, required: ['id'] },
        // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
        then: { properties: { config: valueSchema(config) } },
      })),
    },
  }
}

/** By file name, less `.schema.json`. */
export const publishedSchemas = (): Record<string, JsonSchema> => ({
  patch: patchSchema(),
  ...Object.fromEntries(
    Object.entries(RECORDS).map(([name, [title, schema]]) => [
      name,
      { title, ...toJsonSchema(schema, { errorMode: 'ignore' }) },
    ]),
  ),
})
