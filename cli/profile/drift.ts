import { isDeepStrictEqual } from 'node:util'
import { PAGE_ROWS } from '../../lib/dsh/settings.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { lineOf } from '../../lib/yaml.ts'
import type { Finding } from '../terminal/findings.ts'
import { ownRows } from './block.ts'
import { keyText, leaves, valueAt } from './keys.ts'
import { composeLayers, type Layer, type Row } from './layers.ts'
import type { Patch } from './patch-file.ts'
import { fileLineText } from './problem.ts'
import type { Profile } from './read.ts'

/** Rows of ours that were edited by hand, and that writing `rows` would overwrite. */
export function editsInBlock({ patch }: Profile, written: readonly Patch[], rows = written): Finding[] {
  return ownRows(patch, written)
    .filter((row) => ![...written, ...rows].some((known) => isDeepStrictEqual(known, row)))
    .map((row) => ({
      id: 'edited',
      status: 'warn',
      detail: `${fileLineText({ file: patch.file, line: lineOf(row) })}: our row ${row.id ?? 'insert'} was edited by hand. The next setup or compose writes it afresh, and keeps a backup.`,
      fix: 'Make the change with --set, or in a row of your own below our block.',
    }))
}

function replacedConfig(wanted: unknown, { id, entry, origins }: Row): Finding[] {
  const lost = leaves(wanted).filter(([path, value]) => !isDeepStrictEqual(value, valueAt(entry.config, path)))
  if (!origins.config || lost.length === 0) return []
  const paths = lost.map(([path]) => path)
  const dropped = paths.filter((path) => valueAt(entry.config, path) === undefined)
  const changed = paths.filter((path) => !dropped.includes(path))
  const effects = [
    ...(dropped.length > 0 ? [`drops ${dropped.map(keyText).join(', ')}`] : []),
    ...(changed.length > 0 ? [`changes ${changed.map(keyText).join(', ')}`] : []),
  ]
  const detail = `${fileLineText(origins.config)}: this config replaces the whole of ours for ${id}, and ${effects.join(', and ')}.`
  const fix = 'Delete this config and give its keys to --set or --with, which merge key by key.'
  return [{ id: dropped.length > 0 ? 'dropped-keys' : 'overridden', status: 'warn', detail, fix }]
}

function switchedOver(wanted: unknown, { id, entry, origins }: Row): Finding[] {
  if (!origins.disabled || isDeepStrictEqual(wanted || false, entry.disabled || false)) return []
  const detail = `${fileLineText(origins.disabled)}: this row turns ${id} ${entry.disabled ? 'off' : 'on'}, against what was chosen.`
  const fix = `Delete it there, or choose the same: --set ${id}.disabled=${Boolean(entry.disabled)}`
  return [{ id: 'overridden', status: 'warn', detail, fix }]
}

/** What was chosen but is not in force, because another layer says otherwise. */
export function overrides(profile: Profile, bundles: readonly Layer[], rows: readonly Patch[]): Finding[] {
  const chosen = composeLayers([...bundles, { layer: 'supreme', file: '', patches: rows }])
  return [...chosen.byId].flatMap(([id, { entry, origin, origins }]) => {
    const actual = profile.byId.get(id)
    const isOurs = (field: string) => origin.bundle === PACKAGE_NAME || origins[field]?.layer === 'supreme'
    if (!actual) return []
    const replaced = isOurs('config') ? replacedConfig(entry.config, actual) : []
    // That is where dsh's own pages save, so it is the person's choice and no drift.
    const isPicked = profile.line === '0.2' && PAGE_ROWS.has(id) && actual.origins.config?.layer === 'profile'
    return [
      ...replaced.map((check) => (isPicked ? { ...check, id: 'picked' } : check)),
      ...(isOurs('disabled') ? switchedOver(entry.disabled, actual) : []),
    ]
  })
}
