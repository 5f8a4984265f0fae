/** How a composition, `--with` files and `--set` combine: mappings key by key, and lists by their entries' ids. */
import { isDeepStrictEqual } from 'node:util'
import type z from '@deepseek-ai/schemastery'
import { idKeyOf } from '../../lib/config.ts'
import { isMapping, type KeyPath, keyText } from './keys.ts'

type Entry = Record<string, unknown>

/** Rows that are not ours have no schema. */
type Schema = z | undefined

const schemaAt = (schema: Schema, key: string): Schema => (schema?.type === 'dict' ? schema.inner : schema?.dict?.[key])

/** The key by which these entries merge, if they do. */
function idKeyFor(schema: Schema, entries: readonly unknown[]): string | undefined {
  if (schema) return idKeyOf(schema)
  return entries.length > 0 && entries.every((entry) => isMapping(entry) && 'id' in entry) ? 'id' : undefined
}

/** A rule that gives none of these would match every call, so it can only be meant as a change to an earlier one. */
const SELECTORS = ['tools', 'commands', 'paths', 'arguments']

/** Whether an entry stands by itself. Keeping an earlier one's `commands` beside its `tools` would narrow it unsaid. */
function isComplete(entry: Entry, schema: Schema): boolean {
  const variant = schema?.list?.find(({ dict }) => dict?.type?.value === entry.type) ?? schema
  if (!variant?.dict) return false
  const hasRequiredKeys = Object.entries(variant.dict).every(([key, { meta }]) => !meta.required || key in entry)
  return hasRequiredKeys && (!variant.dict.commands || SELECTORS.some((key) => key in entry))
}

export const isRemoval = (entry: unknown): entry is Entry => isMapping(entry) && entry.remove === true

/** An entry keeps its place, and new ones go last. An id that `over` gives twice stays twice, for the schema to refuse. */
function mergeLists(base: readonly unknown[], over: readonly unknown[], idKey: string, schema: Schema): unknown[] {
  const idOf = (entry: unknown) => (isMapping(entry) ? entry[idKey] : undefined)
  const unchanged = new Map(base.map((entry, index) => [idOf(entry), index]))
  const merged = [...base]
  for (const entry of over) {
    const id = idOf(entry)
    const index = id === undefined ? undefined : unchanged.get(id)
    if (index !== undefined && isMapping(entry)) {
      merged[index] = isComplete(entry, schema) ? entry : { ...(base[index] as Entry), ...entry }
      unchanged.delete(id)
    } else if (!base.some((earlier) => id === undefined && isDeepStrictEqual(earlier, entry))) merged.push(entry)
  }
  return merged.filter((entry) => !isRemoval(entry) || idOf(entry) === undefined)
}

/** An undefined value is kept, so that it takes the key out of the bundle's config too. */
export function mergeChoice(base: unknown, over: unknown, schema: Schema): unknown {
  if (Array.isArray(over)) {
    const earlier = Array.isArray(base) ? base : []
    const idKey = idKeyFor(schema, [...earlier, ...over])
    return idKey ? mergeLists(earlier, over, idKey, schema?.inner) : over
  }
  if (!isMapping(over)) return over
  const merged = new Map(Object.entries(isMapping(base) ? base : {}))
  for (const [key, value] of Object.entries(over)) {
    merged.set(key, mergeChoice(merged.get(key), value, schemaAt(schema, key)))
  }
  return Object.fromEntries(merged)
}

/** One value of a row's config, or one entry of a list that merges by id. */
export interface Setting {
  /** Such as `supreme-policy.budget.dailyUsd` or `supreme-policy.rules[no-web]`. */
  name: string
  /** From the row's id to the value. For an entry it ends in the index. */
  path: KeyPath
  value: unknown
  isEntry?: true
}

export function settingsIn(value: unknown, schema: Schema, path: KeyPath): Setting[] {
  if (isMapping(value)) {
    return Object.entries(value).flatMap(([key, child]) => settingsIn(child, schemaAt(schema, key), [...path, key]))
  }
  const idKey = Array.isArray(value) && idKeyFor(schema, value)
  if (!idKey) return value === undefined ? [] : [{ name: keyText(path), path, value }]
  return value.map((entry, index) => ({
    name: `${keyText(path)}[${entry?.[idKey] ?? index}]`,
    path: [...path, String(index)],
    value: entry,
    isEntry: true,
  }))
}
