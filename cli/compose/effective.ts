import { isDeepStrictEqual } from 'node:util'
import { dump } from 'js-yaml'
import { PAGE_ROWS } from '../../lib/dsh/settings.ts'
import { counted, printable } from '../../lib/text.ts'
import { getOrSet, isRecord } from '../../lib/values.ts'
import { isExpression, PATCH_SCHEMA } from '../../lib/yaml.ts'
import type { Choices } from '../profile/choices.ts'
import { type KeyPath, keyText, leaves, merge, valueAt } from '../profile/keys.ts'
import { disabledBy, keyOrigin, type Origin, type Row } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { chosenBy, sourcesOf } from '../profile/rows.ts'
import type { Terminal } from '../terminal/terminal.ts'
import { wrap } from '../terminal/wrap.ts'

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

const flowText = (value: unknown) =>
  dump(value, { schema: PATCH_SCHEMA, flowLevel: 0, lineWidth: -1, noRefs: true }).trim()

function valueText(value: unknown): string {
  if (isExpression(value)) return `!!js ${value.__jsExpr}`
  return typeof value === 'string' ? value : flowText(value)
}

interface ShownProfile {
  name: string
  composition: string | null
  rows: EffectiveRow[]
}

type Setting = EffectiveRow['settings'][number]

const settingsIn = ({ rows }: ShownProfile): Setting[] =>
  rows.flatMap(({ id, enabled, origin, settings }) => [
    { key: id, value: enabled ? 'on' : 'off', origin },
    ...settings.map((setting) => ({ ...setting, key: `${id}.${setting.key}` })),
  ])

/** Nothing is cut. Each entry of a list such as `rules` has a line of its own. */
function renderList(settings: readonly Setting[], { width }: Terminal, withSources = false): string {
  const keyWidth = Math.max(...settings.map(({ key }) => key.length))
  const fitted = (text: string, indent: number) => wrap(printable(text), width, { used: indent - 2, indent })
  const lines = settings.flatMap(({ key, value, origin }) => {
    const entries = Array.isArray(value) && value.some(isRecord) ? value : []
    const shown = entries.length > 0 ? counted(entries.length, 'item') : valueText(value)
    const cells = [key.padEnd(keyWidth), shown, ...(withSources ? [origin.source] : [])]
    return [`  ${fitted(cells.join('  '), 4)}`, ...entries.map((entry) => `    ${fitted(`- ${flowText(entry)}`, 6)}`)]
  })
  return lines.join('\n')
}

function renderProfile(profile: ShownProfile, terminal: Terminal): string {
  const all = settingsIn(profile)
  const defaults = all.filter(({ origin }) => origin.layer === 'default')
  const stock = all.filter(({ origin }) => /^(?:composition|bundle) \S+$/.test(origin.source))
  const chosen = all.filter((setting) => !defaults.includes(setting) && !stock.includes(setting))
  const hint = `To see the ${defaults.length} keys that have their defaults, add --verbose.`
  return [
    profile.composition ? `composition ${profile.composition}` : 'no composition',
    chosen.length > 0 ? `Your choices:\n${renderList(chosen, terminal, true)}` : 'You have set no key yourself.',
    ...(stock.length > 0 ? [`From the composition:\n${renderList(stock, terminal)}`] : []),
    terminal.verbose ? `Defaults:\n${renderList(defaults, terminal)}` : hint,
  ].join('\n\n')
}

/** What the user chose comes first. Profiles that are alike are shown once. */
export function renderSettings(profiles: readonly ShownProfile[], terminal: Terminal): string {
  const namesByBody = new Map<string, string[]>()
  for (const profile of profiles) getOrSet(namesByBody, renderProfile(profile, terminal), () => []).push(profile.name)
  return [...namesByBody]
    .map(([body, names]) => `${terminal.paint('bold', printable(names.join(', ')))}: ${body}`)
    .join('\n\n')
}
