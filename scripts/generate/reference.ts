import type { JsonSchema } from '@valibot/to-json-schema'
import { stockComposition } from '../../cli/profile/compositions.ts'
import { keyText, leaves } from '../../cli/profile/keys.ts'
import { disabledBy } from '../../cli/profile/layers.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import { configSchemas, publishedSchemas } from './schemas.ts'

const code = (value: unknown) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``
const asSchema = (value: unknown) => (typeof value === 'object' && value !== null ? (value as JsonSchema) : undefined)
const shapesOf = (schema: JsonSchema) => (schema.oneOf ?? schema.anyOf)?.flatMap((each) => asSchema(each) ?? [])

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return [header, header.map(() => '---'), ...rows].map(line).join('\n')
}

function rangeText({ minimum, maximum }: JsonSchema): string {
  if (minimum === undefined) return ''
  return maximum === undefined || maximum === Number.MAX_SAFE_INTEGER
    ? `, ${minimum} or more`
    : `, ${minimum} to ${maximum}`
}

function typeText(schema: JsonSchema | undefined): string {
  if (!schema) return 'anything'
  if (schema.enum || 'const' in schema) return (schema.enum ?? [schema.const]).map(code).join(', ')
  if (schema.type === 'array') return `list of ${typeText(asSchema(schema.items))}`
  const values = asSchema(schema.additionalProperties)
  if (values) return `mapping to ${typeText(values)}`
  const shapes = shapesOf(schema)
  if (shapes) return [...new Set(shapes.map(typeText))].join(' or ')
  return schema.type === 'object' ? 'mapping' : `${schema.type ?? 'anything'}${rangeText(schema)}`
}

/** The keys of a list whose items come in several types. A key that only some have names them. */
function variantRows(shapes: JsonSchema[], path: string): string[][] {
  const typesByRow = new Map<string, unknown[]>()
  const types = shapes.map((shape) => asSchema(shape.properties?.type)?.const)
  for (const [index, shape] of shapes.entries()) {
    for (const row of keyRows(shape, path).filter(([key]) => key !== code(`${path}.type`))) {
      const id = JSON.stringify(row)
      typesByRow.set(id, [...(typesByRow.get(id) ?? []), types[index]])
    }
  }
  const rows = [...typesByRow].map(([id, having]): string[] => {
    const row: string[] = JSON.parse(id)
    return having.length === types.length ? row : row.with(3, `${having.map(code).join(', ')}: ${row[3]}`)
  })
  return [[code(`${path}.type`), types.map(code).join(', '), 'required', 'Decides which other keys apply.'], ...rows]
}

function keyRows(schema: JsonSchema | undefined, path: string): string[][] {
  if (!schema) return []
  const shapes = shapesOf(schema)
  if (shapes?.every((shape) => shape.properties?.type)) return variantRows(shapes, path)
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, value]) => {
    const child = asSchema(value) ?? {}
    const key = path ? `${path}.${name}` : name
    const fallback = child.default === undefined || child.properties ? '' : code(child.default)
    const row = [code(key), typeText(child), schema.required?.includes(name) ? 'required' : fallback]
    return [[...row, child.description ?? ''], ...keyRows(child, key)]
  })
  return [
    ...own,
    ...keyRows(asSchema(schema.items), `${path}[]`),
    ...keyRows(asSchema(schema.additionalProperties), `${path}.NAME`),
  ]
}

function compositionsTable(): string {
  const settings = COMPOSITIONS.map(
    (name) =>
      new Map(
        stockComposition(name).rows.flatMap((row): [string, string][] => [
          [String(row.id), disabledBy(row) ? 'off' : 'on'],
          ...leaves(row.entry.config).map(([path, value]): [string, string] => [
            keyText([String(row.id), ...path]),
            code(value),
          ]),
        ]),
      ),
  )
  const keys = [...new Set(settings.flatMap((each) => [...each.keys()]))].sort()
  return table(
    ['Setting', ...COMPOSITIONS],
    keys.map((key) => [code(key), ...settings.map((each) => each.get(key) ?? '')]),
  )
}

export function configReference(): string {
  const rows = configSchemas().map(
    ([row, schema]) => `## ${row}\n\n${table(['Key', 'Type', 'Default', 'Meaning'], keyRows(schema, ''))}`,
  )
  const schemas = Object.entries(publishedSchemas()).map(([name, schema]) => [
    `[${name}.schema.json](../schemas/${name}.schema.json)`,
    String((schema as JsonSchema).title),
  ])
  return `# Configuration

<!-- Generated from the plugins' schemas by \`npm run generate\`. Do not edit. -->

Every key of the seven plugins. Set one with \`supreme compose --set ROW.KEY=VALUE\`, or several with \`--with FILE\`: see [compose](compose.md). An unknown key is an error. In a key, \`[]\` stands for each item of a list and \`NAME\` for a name that you choose.

## Compositions

An empty cell means the key's default.

${compositionsTable()}

${rows.join('\n\n')}

## JSON Schemas

For completion and checking in an editor that runs the YAML language server, start a profile's patch file with this line:

\`\`\`yaml
# yaml-language-server: $schema=./node_modules/dsh-supreme/schemas/patch.schema.json
\`\`\`

The schemas know each key's type and range. Rules that span keys, such as those for LAB, are checked by \`compose\` and at boot.

${table(['File', 'Describes'], schemas)}
`
}
