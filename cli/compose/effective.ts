import { isDeepStrictEqual } from 'node:util'
import { PAGE_ROWS } from '../../lib/dsh/settings.ts'
import { redact } from '../../lib/secrets/redact.ts'
import type { Choices } from '../profile/choices.ts'
import { type KeyPath, keyText, leaves, merge, valueAt } from '../profile/keys.ts'
import { disabledBy, keyOrigin, type Origin, type Row } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { placeText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { chosenBy, sourcesOf } from '../profile/rows.ts'

/** Where a value came from: its layer and place, and the same in words. */
export type Provenance = (Origin | { layer: 'default' }) & { source: string }

export interface EffectiveRow {
  id: string
  enabled: boolean
  /** What last switched it on or off, else what inserted it. */
  origin: Provenance
  settings: { key: string; value: unknown; origin: Provenance }[]
}

/** A value as it may be shown. Its key goes along, since `password: …` is a secret whatever it holds. */
function withoutSecrets(key: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(key, item))
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, withoutSecrets(name, child)]))
  }
  if (typeof value !== 'string') return value
  const quoted = `${key}: "${value}"`
  return redact(quoted) === quoted && redact(value) === value ? value : '[hidden]'
}

/** Our seven rows and any other that our block sets, with every value that is in force and its origin. */
export function effectiveRows(profile: Profile, choices: Choices): EffectiveRow[] {
  const sources = sourcesOf(choices)

  function provenance(row: Row, field: KeyPath, origin: Origin | undefined): Provenance {
    if (!origin) return { layer: 'default', source: 'default' }
    if (origin.layer === 'bundle') return { ...origin, source: `bundle ${origin.bundle}` }
    if (origin.layer !== 'supreme') return { ...origin, source: `${origin.layer} patch ${placeText(origin)}` }
    const written = choices.written.findLast(({ id }) => id === row.id)
    const isEdited = written && !isDeepStrictEqual(valueAt(written, field), valueAt(row.entry, field))
    const path = [String(row.id), ...field.slice(1)]
    const wasPicked = choices.set.some((each) => each.picked && isDeepStrictEqual(each.path, path))
    if (isEdited ? PAGE_ROWS.has(row.id) : wasPicked) return { ...origin, source: "picked on dsh's page" }
    if (isEdited) return { ...origin, source: `edited at ${placeText(origin)}` }
    const inherited = row.origin.bundle ? `bundle ${row.origin.bundle}` : `--with, at ${placeText(origin)}`
    return { ...origin, source: chosenBy(sources, String(row.id), field) ?? inherited }
  }

  function describe(row: Row, defaults: unknown): EffectiveRow {
    const off = disabledBy(row)
    const settings = leaves(off ? undefined : merge(defaults, row.entry.config ?? {})).map(([path, value]) => ({
      key: keyText(path),
      value: withoutSecrets(path.at(-1) ?? '', value),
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
