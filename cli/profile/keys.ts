import { isRecord } from '../../lib/values.ts'
import { isExpression } from '../../lib/yaml.ts'

/** The keys that lead from a row's config to one value. */
export type KeyPath = readonly string[]

/** What merging descends into. Lists and `!!js` values are replaced whole. */
export const isMapping = (value: unknown): value is Record<string, unknown> => isRecord(value) && !isExpression(value)

/** Every value that is not itself a mapping with keys. */
export function leaves(value: unknown, path: KeyPath = []): [KeyPath, unknown][] {
  const entries = isMapping(value) ? Object.entries(value) : []
  if (entries.length > 0) return entries.flatMap(([key, child]) => leaves(child, [...path, key]))
  return path.length > 0 ? [[path, value]] : []
}

export const valueAt = (value: unknown, path: KeyPath): unknown =>
  path.reduce((parent, key) => (isMapping(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined), value)

/** As `--set` takes it: a key that holds a dot is quoted. */
export const keyText = (path: KeyPath): string =>
  path.map((key) => (/[."=]|^$/.test(key) ? JSON.stringify(key) : key)).join('.')

export const startsWith = (path: KeyPath, prefix: KeyPath): boolean => prefix.every((key, depth) => path[depth] === key)

/** The mapping that holds just `value`, at `path`. */
export const nest = (path: KeyPath, value: unknown): unknown =>
  path.reduceRight((child, key) => ({ [key]: child }), value)

/** Merges key by key. Undefined takes a key out. */
export function merge(base: unknown, over: unknown): unknown {
  if (!isMapping(over)) return over
  const merged = new Map(Object.entries(isMapping(base) ? base : {}))
  for (const [key, value] of Object.entries(over)) {
    if (value === undefined) merged.delete(key)
    else merged.set(key, merge(merged.get(key), value))
  }
  return Object.fromEntries(merged)
}
