import { type JsonSchema, toJsonSchema } from '@valibot/to-json-schema'
import type { GenericSchema } from 'valibot'
import { Choices } from '../../cli/profile/choices.ts'
import { PLUGINS } from '../../cli/profile/plugins.ts'
import { VerifyDocument } from '../../cli/verify/report.ts'
import { GrantRecord } from '../../lib/spend/grants.ts'
import { SpendRecord } from '../../lib/spend/ledger.ts'
import { ApprovalRecord } from '../../lib/store/approvals.ts'
import { AuditFailure, AuditRecord } from '../../lib/store/audit.ts'
import { RunRecord } from '../../lib/store/runs.ts'
import { NoteRecord } from '../../plugins/memory-policy/notes/record.ts'
import { SourceRecord } from '../../plugins/verifier/sources/record.ts'

const RECORDS: Record<string, [title: string, schema: GenericSchema]> = {
  approval: ['A line of the one-time approvals', ApprovalRecord],
  audit: ['A line of the audit log', AuditRecord],
  'audit-failure': ['A note that audit records could not be written', AuditFailure],
  choices: ["A profile's remembered composition, --with and --set", Choices],
  grant: ['A line of the route grants', GrantRecord],
  note: ['A line of the memory notes', NoteRecord],
  run: ['A line of the run records', RunRecord],
  source: ['A line of the source ledger', SourceRecord],
  verify: ['What `supreme verify --json` prints', VerifyDocument],
  spend: ['A line of the spend ledger', SpendRecord],
}

/** Checks written as code have no JSON Schema form. They are left to the plugins, so a schema is never the stricter. */
const convert = (schema: GenericSchema) => toJsonSchema(schema, { errorMode: 'ignore' })

export const configSchemas = (): [row: string, schema: JsonSchema][] =>
  PLUGINS.map(({ config }) => {
    const { $schema: _, ...schema } = convert(config.schema)
    return [config.row, schema]
  })

/** For an editor: any patch file passes, except where it configures one of our rows wrongly. */
function patchSchema(): object {
  const rows = configSchemas()
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A dsh patch file, with the rows of dsh-supreme',
    type: 'array',
    items: {
      type: 'object',
      properties: {
        id: { type: 'string', description: 'The row to change.', examples: rows.map(([row]) => row) },
        disabled: { type: ['boolean', 'string', 'null'], description: 'Turns the row off.' },
        config: { description: "Replaces the row's whole config; under --with, it is merged key by key." },
        insert: { type: 'array', items: { type: 'object' }, description: 'New rows.' },
      },
      allOf: rows.map(([row, config]) => ({
        if: { properties: { id: { const: row } }, required: ['id'] },
        // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
        then: { properties: { config } },
      })),
    },
  }
}

/** By file name, less `.schema.json`. */
export const publishedSchemas = (): Record<string, object> => ({
  patch: patchSchema(),
  ...Object.fromEntries(
    Object.entries(RECORDS).map(([name, [title, schema]]) => [name, { title, ...convert(schema) }]),
  ),
})
