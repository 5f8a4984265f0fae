import { isDeepStrictEqual } from 'node:util'
import { PAGE_ROWS } from '../../lib/dsh/settings.ts'
import { printable } from '../../lib/text.ts'
import type { Choices } from '../profile/choices.ts'
import { type KeyPath, keyText, leaves, merge, valueAt } from '../profile/keys.ts'
import { disabledBy, keyOrigin, type Origin, type Row } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { chosenBy, sourcesOf } from '../profile/rows.ts'
import { isExpression } from '../profile/yaml.ts'
import { renderTable } from '../terminal/table.ts'
import type { Terminal } from '../terminal/terminal.ts'

/** Where a value came from: its layer and place, and the same in words. */
type Provenance = (Origin | { layer: 'default' }) & { source: string }

interface EffectiveRow {
  id: string
  enabled: boolean
  /** What last switched it on or off, else what inserted it. */
  origin: Provenance
  settings: { key: string; value: unknown; origin: Provenance }[]
}

/** A value as it may be shown. Its key goes along, since `password: …` is a secret whatever it holds. */
function withoutSecrets(key: string, value: unknown, hide: (text: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(key, item, hide))
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, withoutSecrets(name, child, hide)]))
  }
  if (typeof value !== 'string') return value
  const quoted = `${key}: "${value}"`
  return hide(quoted) === quoted && hide(value) === value ? value : '[hidden]'
}

/** Our seven rows and any other that our block sets, with every value that is in force and its origin. */
export function effectiveRows(profile: Profile, choices: Choices, hide: (text: string) => string): EffectiveRow[] {
  const sources = sourcesOf(choices)

  function provenance(row: Row, field: KeyPath, origin: Origin | undefined): Provenance {
    if (!origin) return { layer: 'default', source: 'default' }
    if (origin.layer === 'bundle') return { ...origin, source: `bundle ${origin.bundle}` }
    if (origin.layer !== 'supreme') return { ...origin, source: `${origin.layer} patch ${fileLineText(origin)}` }
    const written = choices.written.findLast(({ id }) => id === row.id)
    const isEdited = written && !isDeepStrictEqual(valueAt(written, field), valueAt(row.entry, field))
    const path = [String(row.id), ...field.slice(1)]
    const wasPicked = choices.set.some((each) => each.picked && isDeepStrictEqual(each.path, path))
    if (isEdited ? PAGE_ROWS.has(row.id) : wasPicked) return { ...origin, source: "picked on dsh's page" }
    if (isEdited) return { ...origin, source: `edited at ${fileLineText(origin)}` }
    const inherited = row.origin.bundle ? `bundle ${row.origin.bundle}` : `--with, at ${fileLineText(origin)}`
    return { ...origin, source: chosenBy(sources, String(row.id), field) ?? inherited }
  }

  function describe(row: Row, defaults: unknown): EffectiveRow {
    const off = disabledBy(row)
    const settings = leaves(off ? undefined : merge(defaults, row.entry.config ?? {})).map(([path, value]) => ({
      key: keyText(path),
      value: withoutSecrets(path.at(-1) ?? '', value, hide),
      origin: provenance(row, ['config', ...path], keyOrigin(row, path)),
    }))
    const origin = provenance(row, ['disabled'], off ?? row.origins.disabled ?? row.origin)
    return { id: String(row.id), enabled: !off, origin, settings }
  }

  const ours = pluginSettings(profile).flatMap(({ row, config }) => (row ? { row, config } : []))
  const others = profile.rows.filter(
    (row) =>
      row.id &&
      !ours.some((plugin) => plugin.row === row) &&
      [row.origin, row.origins.config, row.origins.disabled].some((origin) => origin?.layer === 'supreme'),
  )
  return [...ours.map(({ row, config }) => describe(row, config)), ...others.map((row) => describe(row, {}))]
}

const VALUE_WIDTH = 44

function valueText(value: unknown): string {
  const shown = isExpression(value) ? `!!js ${value.__jsExpr}` : value
  const text = typeof shown === 'string' ? shown : JSON.stringify(shown)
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

/** The defaults are printed first, once for all profiles, so that what was chosen is last and stays on the screen. */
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
    const heading = composition ? `composition ${composition}` : 'no composition'
    const body = `${heading}\n\n${renderTable(HEADER, chosen, terminal)}`
    namesByBody.set(body, [...(namesByBody.get(body) ?? []), name])
  }
  const section = (title: string, body: string) => `${terminal.paint('bold', printable(title))}: ${body}`
  const unchosen = `in force unless set below\n\n${renderTable(HEADER, [...defaults.values()], terminal)}`
  return [
    ...(defaults.size > 0 ? [section('Defaults', unchosen)] : []),
    ...[...namesByBody].map(([body, names]) => section(names.join(', '), body)),
  ].join('\n\n')
}
