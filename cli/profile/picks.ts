import { isDeepStrictEqual } from 'node:util'
import { PAGE_ROWS } from '../../lib/dsh/settings.ts'
import { findBlock, ownRows } from './block.ts'
import { type Choices, withValue } from './choices.ts'
import { isMapping, type KeyPath, leaves } from './keys.ts'
import { composeLayers, type Layer } from './layers.ts'
import type { Patch, PatchFile } from './patch-file.ts'

/**
 * dsh 0.2's model picker and settings pages save into the last row that has the right id, which may be one of ours.
 * What a person picks there is a choice like any `--set`.
 */

/** The keys that differ, with their new values. Null takes a key out. */
function differences(was: unknown, now: unknown, path: KeyPath): [KeyPath, unknown][] {
  if (isDeepStrictEqual(was, now)) return []
  if (!isMapping(was) || !isMapping(now)) return leaves(now ?? null, path)
  return Object.keys({ ...was, ...now }).flatMap((key) => differences(was[key], now[key], [...path, key]))
}

const hasPicks = ({ set }: Choices, id: unknown) => set.some(({ path, picked }) => picked && path[0] === id)

function inheritedConfigs(bundles: readonly Layer[]): (id: unknown) => unknown {
  const { byId } = composeLayers(bundles)
  return (id) => byId.get(String(id))?.entry.config ?? {}
}

/** The remembered choices, with what has been picked since our rows were written. */
export function withPicks(choices: Choices, patch: PatchFile, bundles: readonly Layer[]): Choices {
  if (!findBlock(patch)) return choices
  const saved = ownRows(patch, choices.written)
  const inherited = inheritedConfigs(bundles)
  const picks = choices.written
    .filter(({ id }) => PAGE_ROWS.has(id))
    .flatMap(({ id, config }) => {
      const now = saved.find((row) => row.id === id)?.config
      return differences(config ?? inherited(id), now ?? inherited(id), [String(id)])
    })
  const set = picks.reduce(
    (all, [path, value]) => withValue(all, { path: [...path], value, picked: true }),
    choices.set,
  )
  return { ...choices, set }
}

/** dsh deletes a config that a pick has made equal to the bundles' own, so we do not write it again. */
export function withoutUndonePicks(rows: readonly Patch[], choices: Choices, bundles: readonly Layer[]): Patch[] {
  const inherited = inheritedConfigs(bundles)
  return rows.flatMap((row): Patch[] => {
    const { config, ...fields } = row
    if (!hasPicks(choices, row.id) || !isDeepStrictEqual(config, inherited(row.id))) return [row]
    return Object.keys(fields).length > 1 ? [fields] : []
  })
}

/** The configs in our block that hold a pick, as rows that can stay when the block goes. */
export function pickedRows(choices: Choices, patch: PatchFile): Patch[] {
  const isAsWritten = ({ id, config }: Patch) =>
    choices.written.some((row) => row.id === id && isDeepStrictEqual(row.config, config))
  return ownRows(patch, choices.written)
    .filter((row) => PAGE_ROWS.has(row.id) && row.config && (hasPicks(choices, row.id) || !isAsWritten(row)))
    .map(({ id, config }) => ({ id, config }))
}
