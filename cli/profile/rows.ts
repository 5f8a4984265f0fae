import { lineOf } from '../../lib/yaml.ts'
import type { Choices } from './choices.ts'
import { readComposition } from './compositions.ts'
import { type KeyPath, keyText, merge, nest, valueAt } from './keys.ts'
import { composeLayers, type Layer } from './layers.ts'
import { mergeChoice, type Setting, settingsIn } from './merge.ts'
import type { Patch } from './patch-file.ts'
import { defaultEntries, schemaOf } from './plugins.ts'
import { fileLineText } from './problem.ts'

/** One of the things that our rows are merged from. */
export interface RowSource {
  kind: 'composition' | 'with' | 'set'
  /** The composition's name or the file's path. */
  name: string
  patches: readonly Patch[]
}

/** In `ROW.KEY`, the key `disabled` means the row's own switch and every other is in its config. */
export const fieldPath = (keys: KeyPath): KeyPath => (keys.join() === 'disabled' ? keys : ['config', ...keys])

/**
 * Only here does null take a key out, and `[]` empty a list that merges by id. In a file either is more likely a
 * value left blank.
 */
function setPatches({ path: [id, ...keys], value }: Choices['set'][number]): Patch[] {
  const path = fieldPath(keys)
  const patchOf = (each: unknown) => ({ id, ...(nest(path, each) as Patch) })
  if (path[0] !== 'config') return [patchOf(value)]
  const isEmptyList = Array.isArray(value) && value.length === 0
  return isEmptyList ? [patchOf(undefined), patchOf(value)] : [patchOf(value ?? undefined)]
}

/** Weakest first. */
export const sourcesOf = (choices: Choices): RowSource[] => [
  { kind: 'composition', name: choices.composition, patches: readComposition(choices.composition).patches },
  ...choices.with.map(({ file, patches }): RowSource => ({ kind: 'with', name: file, patches })),
  { kind: 'set', name: '', patches: choices.set.flatMap(setPatches) },
]

function sourceText({ kind, name }: RowSource, line: number | undefined): string {
  if (kind === 'with') return `--with ${fileLineText({ file: name, line })}`
  return kind === 'set' ? '--set' : `composition ${name}`
}

/** Which choice gave a field of a row its value, in words. A list that merges by id may have several. */
export function chosenBy(sources: readonly RowSource[], id: string, path: KeyPath): string | undefined {
  const givers = sources.flatMap((source) => {
    const patch = source.patches.findLast((each) => each.id === id && valueAt(each, path) !== undefined)
    return patch ? [{ patch, text: sourceText(source, lineOf(patch, path)) }] : []
  })
  const list = `${keyText([id, ...path.slice(1)])}[`
  const isMerged = settingsOf(givers.slice(-1).map(({ patch }) => patch)).some(({ name }) => name.startsWith(list))
  return (isMerged ? givers : givers.slice(-1)).map(({ text }) => text).join(', then ') || undefined
}

const insertedBy = (patches: readonly Patch[]) => patches.flatMap(({ insert }) => (insert ?? []) as Patch[])

/** Every setting of some rows, the inserted ones included. */
export function settingsOf(patches: readonly Patch[]): (Setting & { patch: Patch })[] {
  return [...insertedBy(patches), ...patches.filter(({ insert }) => !insert)].flatMap((patch) => {
    const { id = patch.name, config, ...fields } = patch
    const settings = [...settingsIn(config, schemaOf(id), [String(id)]), ...settingsIn(fields, undefined, [String(id)])]
    return settings.map((setting) => ({ ...setting, patch }))
  })
}

/** The values that merged rows hold, by the setting's name. */
export const valuesOf = (rows: readonly Patch[]): Map<string, unknown> =>
  new Map(settingsOf(rows).map(({ name, value }) => [name, value]))

/** Which choice last gave each setting, in words, by the setting's name. */
export function originsOf(sources: readonly RowSource[]): Map<string, string> {
  const origins = sources.flatMap((source) =>
    settingsOf(source.patches).map(({ name, path, patch }) => {
      return [name, sourceText(source, lineOf(patch, fieldPath(path.slice(1))))] as const
    }),
  )
  return new Map(origins)
}

/** dsh replaces a row's whole config, so each row that we write holds the bundle's keys too. */
export function mergeRows(sources: readonly Pick<RowSource, 'patches'>[], bundles: readonly Layer[] = []): Patch[] {
  const patches = sources.flatMap((source) => source.patches)
  const inserts = patches.filter((patch) => patch.insert)
  const { byId } = composeLayers([...bundles, { layer: 'supreme', file: '', patches: inserts }])
  const overrides = patches.filter((patch) => !patch.insert)
  const rows = [...new Set(overrides.map(({ id }) => id))].map((id): Patch => {
    const own = overrides.filter((patch) => patch.id === id)
    const { config: _, ...fields } = Object.assign({ id }, ...own)
    const configs = own.map(({ config }) => config).filter((config) => config !== undefined && config !== null)
    if (configs.length === 0) return fields
    const { entry, origin } = byId.get(String(id)) ?? {}
    // A bundle's list is a default, which a choice replaces.
    const first = origin?.layer === 'supreme' ? entry?.config : undefined
    const chosen = configs.reduce((base, over) => mergeChoice(base, over, schemaOf(id)), first)
    const config = merge(entry?.config, chosen)
    const defaults = defaultEntries(schemaOf(id), config)
    return { ...fields, config: defaults ? [defaults, chosen].reduce(merge, config) : config }
  })
  return [...inserts, ...rows]
}
