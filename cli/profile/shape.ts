import { isMapping } from './keys.ts'
import { PLUGINS } from './plugins.ts'

/** The parts of a valibot schema that lead to its children. */
export interface Shape {
  type: string
  default?: unknown
  wrapped?: Shape
  entries?: Record<string, Shape>
  value?: Shape
}

export const unwrapped = (shape: Shape | undefined): Shape | undefined =>
  shape?.wrapped ? unwrapped(shape.wrapped) : shape

/** Undefined for a row that is not ours. */
export const shapeOf = (row: unknown): Shape | undefined =>
  PLUGINS.find(({ config }) => config.row === row)?.config.schema

/** The default entries of each free mapping that `config` adds to. Writing the addition alone would drop them. */
export function defaultEntries(shape: Shape | undefined, config: unknown): unknown {
  const { type, entries } = unwrapped(shape) ?? {}
  if (!isMapping(config)) return undefined
  if (type === 'record') return shape?.default
  const found = Object.entries(config).map(([key, value]) => [key, defaultEntries(entries?.[key], value)])
  return entries && Object.fromEntries(found.filter(([, value]) => value))
}
