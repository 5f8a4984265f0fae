import type { Choices } from './choices.ts'
import { readComposition } from './compositions.ts'
import { type KeyPath, merge, nest, valueAt } from './keys.ts'
import { composeLayers, type Layer } from './layers.ts'
import type { Patch } from './patch-file.ts'
import { defaultEntries, schemaOf } from './plugins.ts'
import { fileLineText } from './problem.ts'
import { lineOf } from './yaml.ts'

/** One of the things that our rows are merged from. */
export interface RowSource {
  kind: 'composition' | 'with' | 'set'
  /** The composition's name or the file's path. */
  name: string
  patches: readonly Patch[]
}

/** In `ROW.KEY`, the key `disabled` means the row's own switch and every other is in its config. */
export const fieldPath = (keys: KeyPath): KeyPath => (keys.join() === 'disabled' ? keys : ['config', ...keys])

/** Only here does null take a key out. In a file it is more likely a value left blank, and the schema refuses it. */
function setPatch({ path: [id, ...keys], value }: Choices['set'][number]): Patch {
  const path = fieldPath(keys)
  return { id, ...(nest(path, path[0] === 'config' ? (value ?? undefined) : value) as Patch) }
}

/** Weakest first. */
export const sourcesOf = (choices: Choices): RowSource[] => [
  { kind: 'composition', name: choices.composition, patches: readComposition(choices.composition).patches },
  ...choices.with.map(({ file, patches }): RowSource => ({ kind: 'with', name: file, patches })),
  { kind: 'set', name: '', patches: choices.set.map(setPatch) },
]

/** Which choice gave a field of a row its value, in words. */
export function chosenBy(sources: readonly RowSource[], id: string, path: KeyPath): string | undefined {
  for (const { kind, name, patches } of sources.toReversed()) {
    const patch = patches.findLast((each) => each.id === id && valueAt(each, path) !== undefined)
    if (!patch) continue
    if (kind === 'with') return `--with ${fileLineText({ file: name, line: lineOf(patch, path) })}`
    return kind === 'set' ? '--set' : `composition ${name}`
  }
  return undefined
}

/** dsh replaces a row's whole config, so each row that we write holds the bundle's keys too. */
export function mergeRows(sources: readonly RowSource[], bundles: readonly Layer[]): Patch[] {
  const patches = sources.flatMap((source) => source.patches)
  const inserts = patches.filter((patch) => patch.insert)
  const { byId } = composeLayers([...bundles, { layer: 'supreme', file: '', patches: inserts }])
  const overrides = patches.filter((patch) => !patch.insert)
  const rows = [...new Set(overrides.map(({ id }) => id))].map((id): Patch => {
    const own = overrides.filter((patch) => patch.id === id)
    const { config: _, ...fields } = Object.assign({ id }, ...own)
    const configs = own.map(({ config }) => config).filter((config) => config !== undefined && config !== null)
    if (configs.length === 0) return fields
    const config = configs.reduce(merge, byId.get(String(id))?.entry.config)
    const defaults = defaultEntries(schemaOf(id), config)
    return { ...fields, config: defaults ? [defaults, ...configs].reduce(merge, config) : config }
  })
  return [...inserts, ...rows]
}
