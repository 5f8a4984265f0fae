import { printable } from '../../lib/printable.ts'
import { isExpression } from '../profile/yaml.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'
import type { EffectiveRow } from './effective.ts'

const VALUE_WIDTH = 44

function valueText(value: unknown): string {
  const text = isExpression(value)
    ? `!!js ${value.__jsExpr}`
    : typeof value === 'string'
      ? value
      : JSON.stringify(value)
  return text.length > VALUE_WIDTH ? `${text.slice(0, VALUE_WIDTH - 3)}...` : text
}

interface ShownProfile {
  name: string
  composition: string | null
  rows: EffectiveRow[]
}

const HEADER = ['Setting', 'Value', 'From']

const linesOf = ({ rows }: ShownProfile) =>
  rows.flatMap(({ id, enabled, origin, settings }) => [
    { origin, cells: [id, enabled ? 'on' : 'off', origin.source] },
    ...settings.map(({ key, value, origin }) => ({ origin, cells: [`${id}.${key}`, valueText(value), origin.source] })),
  ])

/** Most values are defaults, so those come first and once, and what was chosen is what stays on the screen. */
export function renderSettings(profiles: readonly ShownProfile[], terminal: Terminal): string {
  const defaults = new Map<string, string[]>()
  const namesByBody = new Map<string, string[]>()
  for (const profile of profiles) {
    const chosen: string[][] = []
    for (const { origin, cells } of linesOf(profile)) {
      if (origin.layer === 'default') defaults.set(cells.join(), cells)
      else chosen.push(cells)
    }
    const { name, composition } = profile
    const body = `${composition ? `composition ${composition}` : 'no composition'}\n\n${renderTable(HEADER, chosen, terminal)}`
    namesByBody.set(body, [...(namesByBody.get(body) ?? []), name])
  }
  const section = (title: string, body: string) => `${terminal.paint('bold', printable(title))}: ${body}`
  const unchosen = `in force unless set below\n\n${renderTable(HEADER, [...defaults.values()], terminal)}`
  return [
    ...(defaults.size > 0 ? [section('Defaults', unchosen)] : []),
    ...[...namesByBody].map(([body, names]) => section(names.join(', '), body)),
  ].join('\n\n')
}
