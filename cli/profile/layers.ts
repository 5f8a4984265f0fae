import { stockModule } from '../../lib/dsh/boot-rows.ts'
import type { Line } from '../../lib/dsh/line.ts'
import { SESSION_LOG_ROW } from '../../lib/dsh/settings.ts'
import { suggest } from '../../lib/text.ts'
import { isRecord } from '../../lib/values.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { isExpression, lineOf } from '../../lib/yaml.ts'
import { type KeyPath, keyText, leaves, valueAt } from './keys.ts'
import type { Patch } from './patch-file.ts'
import { type FileLine, fileLineText, type Problem } from './problem.ts'

/** In the order that dsh applies them. `supreme` is our block at the top of the profile's patch file. */
type LayerKind = 'bundle' | 'supreme' | 'profile' | 'home'

export interface Origin extends FileLine {
  layer: LayerKind
  /** The package, for a bundle's layer. */
  bundle?: string
}

export interface Layer extends Omit<Origin, 'line'> {
  patches: readonly Patch[]
}

/** One plugin of the profile, after every layer. */
export interface Row {
  /** Undefined for a row inserted without one. */
  id?: string
  /** Its fields as dsh will mount it: `name`, `config`, `inject`, `disabled` and so on. */
  entry: Record<string, unknown>
  /** Where it was inserted. */
  origin: Origin
  /** Where each field was last set. */
  origins: Record<string, Origin>
  /** The group that holds it. */
  parent?: Row
}

export interface Composed {
  rows: Row[]
  byId: Map<string, Row>
  problems: Problem[]
  /** The release line that it is composed for. Undefined where no dsh is at hand. */
  line?: Line
}

/** Suggesting an id compares it with every row, so only the first few problems get a suggestion. */
const MAX_GUESSES = 20

/** The origin of what turns a row off for certain; a `!!js` condition does not count. */
export function disabledBy(row: Row): Origin | undefined {
  const { disabled } = row.entry
  return disabled && !isExpression(disabled) ? row.origins.disabled : row.parent && disabledBy(row.parent)
}

/** Where a key of a row's config is written. Undefined when it is not, and so has its default. */
export function keyOrigin({ entry, origins }: Row, path: KeyPath): Origin | undefined {
  if (!origins.config || valueAt(entry.config, path) === undefined) return undefined
  return { ...origins.config, line: lineOf(entry.config, path) ?? origins.config.line }
}

function originIn({ layer, bundle, file }: Layer, patch: Patch, ...path: string[]): Origin {
  return { layer, bundle, file, line: lineOf(patch, path) }
}

function report(tree: Composed, { file, line }: FileLine, problem: Omit<Problem, keyof FileLine>): void {
  tree.problems.push({ ...problem, file, line })
}

/** dsh 0.1 refuses to boot over a second insert. 0.2 silently drops the first, which must never be one of ours. */
function insertAgain(tree: Composed, first: Row, { id, origin }: Row): void {
  const replaces = tree.line === '0.2'
  if (replaces) tree.rows.splice(tree.rows.indexOf(first), 1)
  const outcome = replaces ? ' dsh drops that one and its settings.' : ''
  const dropsOurs = first.origin.bundle === PACKAGE_NAME && origin.bundle !== PACKAGE_NAME
  report(tree, origin, {
    kind: 'duplicate-insert',
    fatal: !replaces || dropsOurs,
    subject: id,
    other: first.origin,
    message: `row ${id} is inserted again; ${fileLineText(first.origin)} inserted it first.${outcome}`,
    fix: `Keep one insert. To change the row, write "- id: ${id}" without "insert".`,
  })
}

function setFields(row: Row, fields: Patch, layer: Layer, patch: Patch): void {
  for (const [field, value] of Object.entries(fields)) {
    row.entry[field] = value
    row.origins[field] = originIn(layer, patch, field)
  }
}

function insert(tree: Composed, entries: unknown[], layer: Layer, parent?: Row): void {
  for (const entry of entries.filter(isRecord)) {
    const id = entry.id ? String(entry.id) : undefined
    const row: Row = { id, entry: {}, origin: originIn(layer, entry), origins: {}, parent }
    setFields(row, entry, layer, entry)
    const first = id === undefined ? undefined : tree.byId.get(id)
    if (first && first.parent === parent) insertAgain(tree, first, row)
    tree.rows.push(row)
    if (id !== undefined) tree.byId.set(id, row)
    if (entry.group && Array.isArray(entry.config)) insert(tree, entry.config, layer, row)
  }
}

function reportDroppedKeys(tree: Composed, { id, entry, origins }: Row, config: unknown, origin: Origin): void {
  const isUsers = origin.layer === 'profile' || origin.layer === 'home'
  if (!isUsers || !origins.config || isExpression(config)) return
  const isInExpression = (path: KeyPath) => path.some((_, depth) => isExpression(valueAt(config, path.slice(0, depth))))
  const isKept = (path: KeyPath) => valueAt(config, path) !== undefined || isInExpression(path)
  const dropped = leaves(entry.config).flatMap(([path]) => (isKept(path) ? [] : keyText(path)))
  if (dropped.length === 0) return
  report(tree, origin, {
    kind: 'dropped-keys',
    fatal: false,
    subject: id,
    other: origins.config,
    message: `this config replaces the whole of ${id}'s from ${fileLineText(origins.config)}, and drops ${dropped.join(', ')}.`,
    fix: 'Repeat those keys here, or delete this config and give its keys to "supreme compose --set", which merges.',
  })
}

/** Why dsh passes over a patch that is aimed at `row`, if it does. */
function whySkipped(tree: Composed, { id, insert, name }: Patch, row: Row | undefined) {
  const unmatched = (why: string, fix: string) => ({ kind: 'unmatched-id' as const, why, fix })
  if (!id) return insert ? undefined : unmatched('it has no id.', 'Give it an id, or put it under "insert".')
  if (!row) {
    const guess = tree.problems.length < MAX_GUESSES ? suggest(String(id), [...tree.byId.keys()]) : ''
    const fix = guess.startsWith('Did') ? guess : 'Correct the id, or put a new plugin under "insert".'
    return unmatched(`no earlier row has the id ${id}.`, fix)
  }
  if (insert && !row.entry.group) return unmatched(`${id} is not a group.`, 'Take out the "id" beside "insert".')
  if (insert || !name || name === row.entry.name) return undefined
  return {
    kind: 'name-mismatch' as const,
    why: `${id} is ${row.entry.name}, not ${name}.`,
    fix: 'Take out the "name".',
  }
}

function applyPatch(tree: Composed, patch: Patch, layer: Layer): void {
  const { id, insert: inserted, name: _, ...fields } = patch
  const subject = id ? String(id) : undefined
  const row = subject === undefined ? undefined : tree.byId.get(subject)
  const skipped = whySkipped(tree, patch, row)
  // Our bundle serves both release lines, so it names a row that only one of them has.
  if (skipped && layer.bundle === PACKAGE_NAME && subject === SESSION_LOG_ROW) return
  if (skipped) {
    const { kind, why, fix } = skipped
    report(tree, originIn(layer, patch), { kind, fatal: false, subject, message: `dsh skips this row: ${why}`, fix })
  } else if (Array.isArray(inserted)) {
    insert(tree, inserted, layer, row)
  } else if (row) {
    if ('config' in fields) reportDroppedKeys(tree, row, fields.config, originIn(layer, patch))
    setFields(row, fields, layer, patch)
  }
}

/** Applies layers as dsh does, remembering where everything came from. */
export function composeLayers(layers: readonly Layer[], line?: Line): Composed {
  const tree: Composed = { rows: [], byId: new Map(), problems: [], line }
  for (const layer of layers) for (const patch of layer.patches) applyPatch(tree, patch, layer)
  return tree
}

/** A profile's rows that load one of dsh's modules. Its bundles give the same module different ids. */
export const rowsOf = ({ rows }: Pick<Composed, 'rows'>, module: string): Row[] =>
  rows.filter(({ id, entry }) => id && entry.name === stockModule(module))

export const enabledRowsOf = (profile: Pick<Composed, 'rows'>, module: string): Row[] =>
  rowsOf(profile, module).filter((row) => !disabledBy(row))

/** The value of a key of the row's config, if it is written as plain text. */
export function textAt({ entry }: Row, key: string): string | undefined {
  const value = valueAt(entry.config, [key])
  return typeof value === 'string' ? value : undefined
}
