import type z from '@deepseek-ai/schemastery'
import { stockComposition } from '../../cli/profile/compositions.ts'
import { keyText, leaves } from '../../cli/profile/keys.ts'
import { disabledBy } from '../../cli/profile/layers.ts'
import { PLUGINS } from '../../cli/profile/plugins.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import { publishedSchemas } from './schemas.ts'

const code = (value: unknown) => `\`${typeof value === 'string' && value ? value : JSON.stringify(value)}\``

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
  return [header, header.map(() => '---'), ...rows].map(line).join('\n')
}

function rangeText({ min, max = Number.MAX_SAFE_INTEGER }: Schemastery.Meta): string {
  if (min === undefined) return ''
  return max === Number.MAX_SAFE_INTEGER ? `, ${min} or more` : `, ${min} to ${max}`
}

function typeText({ type, meta, value, inner, list }: z): string {
  if (list) return [...new Set(list.map(typeText))].join(list[0]?.type === 'const' ? ', ' : ' or ')
  if (inner) return `${type === 'array' ? 'list of' : 'mapping to'} ${typeText(inner)}`
  if (type === 'const') return code(value)
  if (type === 'number') return `${meta.step ? 'integer' : type}${rangeText(meta)}`
  return { object: 'mapping', any: 'anything' }[type] ?? type
}

/** The keys of a list whose items come in several types. A key that only some have names them. */
function variantRows(variants: z[], path: string): string[][] {
  const typeKey = code(`${path}.type`)
  const groups = new Map<string, { row: string[]; types: string[] }>()
  for (const variant of variants) {
    for (const row of keyRows(variant, path)) {
      const id = row[0] === typeKey ? typeKey : row.join()
      groups.set(id, { row, types: [...(groups.get(id)?.types ?? []), code(variant.dict?.type?.value)] })
    }
  }
  return [...groups.values()].map(({ row, types }) => {
    if (row[0] === typeKey) return row.with(1, types.join(', '))
    return types.length === variants.length ? row : row.with(3, `${types.join(', ')}: ${row[3]}`)
  })
}

function keyRows({ type, dict = {}, inner, list }: z, path: string): string[][] {
  if (list) return variantRows(list, path)
  if (inner) return keyRows(inner, type === 'array' ? `${path}[]` : `${path}.NAME`)
  return Object.entries(dict).flatMap(([name, schema]) => {
    const key = path ? `${path}.${name}` : name
    const { required, default: value, description } = schema.meta
    const fallback = value === undefined || schema.dict ? '' : code(value)
    const row = [code(key), typeText(schema), required ? 'required' : fallback, String(description)]
    return [row, ...keyRows(schema, key)]
  })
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

function configReference(): string {
  const header = ['Key', 'Type', 'Default', 'Meaning']
  const rows = PLUGINS.map(({ config }) => `## ${config.row}\n\n${table(header, keyRows(config, ''))}`)
  const schemas = Object.entries(publishedSchemas()).map(([name, { title = '' }]) => [
    `[${name}.schema.json](../schemas/${name}.schema.json)`,
    title,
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

/** The text of every generated file, by its path in the package. */
export const generatedFiles = (): [path: string, text: string][] => [
  ['docs/configuration.md', configReference()],
  ...Object.entries(publishedSchemas()).map(([name, schema]): [string, string] => [
    `schemas/${name}.schema.json`,
    `${JSON.stringify(schema, null, 2)}\n`,
  ]),
]
