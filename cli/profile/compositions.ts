import { join } from 'node:path'
import { packageRoot } from '../../lib/store/locations.ts'
import { COMPOSITIONS, type CompositionName, PACKAGE_NAME, POLICY_ROW } from '../../lib/vocabulary.ts'
import { valueAt } from './keys.ts'
import { type Composed, composeLayers, disabledBy, type Layer } from './layers.ts'
import { type PatchFile, readPatchFile } from './patch-file.ts'
import { bundleLayers } from './read.ts'

export const readComposition = (name: CompositionName | 'bundle'): PatchFile =>
  readPatchFile(join(packageRoot, 'compositions', `${name}.patch.yml`))

/** The layer that this package's bundle adds. */
export const ownBundleLayers = (): Layer[] =>
  bundleLayers({ name: PACKAGE_NAME, patchFiles: [readComposition('bundle')] })

/** Our rows under a stock composition, with no dsh or profile. */
export function stockComposition(name: CompositionName): Composed {
  const { file, patches } = readComposition(name)
  return composeLayers([...ownBundleLayers(), { layer: 'supreme', file, patches }])
}

/** The composition that a profile's execution class names; undefined for the bare bundle. */
export function compositionOf({ byId }: Pick<Composed, 'byId'>): CompositionName | undefined {
  const executionClass = valueAt(byId.get(POLICY_ROW)?.entry.config, ['executionClass'])
  return COMPOSITIONS.find((name) => name.toUpperCase() === executionClass)
}

/** Each file says what it is for in its first line. */
export const listCompositions = () =>
  COMPOSITIONS.map((name) => {
    const { file, text = '' } = readComposition(name)
    const plugins = stockComposition(name).rows.flatMap((row) => (disabledBy(row) ? [] : String(row.id)))
    return { name, summary: text.match(/^# (.*)/)?.[1] ?? '', plugins, file }
  })
