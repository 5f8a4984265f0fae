import { existsSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { messageOf } from '../../lib/values.ts'
import { COMPOSITIONS } from '../../lib/vocabulary.ts'
import { Failure } from '../os/failure.ts'
import { readText } from '../os/files.ts'
import { compositionOf, ownBundleLayers, stockComposition } from './compositions.ts'
import { waitsForPolicy } from './fail-closed.ts'
import { leaves, startsWith, valueAt } from './keys.ts'
import { composeLayers } from './layers.ts'
import { choicesPath, removedChoicesPath, wasSetUp } from './locations.ts'
import type { Profile } from './read.ts'

/** What a person chose for a profile. Our rows are always derived from this. */
export const Choices = v.object({
  v: v.literal(1),
  composition: v.picklist(COMPOSITIONS),
  with: v.pipe(
    v.array(v.object({ file: v.string(), patches: v.array(v.record(v.string(), v.unknown())) })),
    v.description('Each --with file, and its rows as last read.'),
  ),
  set: v.pipe(
    v.array(v.object({ path: v.array(v.string()), value: v.unknown(), picked: v.optional(v.literal(true)) })),
    v.description("Each --set value, or value picked on one of dsh's pages. A path starts with the row's id."),
  ),
  written: v.pipe(
    v.array(v.record(v.string(), v.unknown())),
    v.description('The rows that were last written, to tell them from edits.'),
  ),
})
export type Choices = v.InferOutput<typeof Choices>

export const choicesText = (choices: Choices): string => `${JSON.stringify(choices, null, 2)}\n`

/** Adds a value. It takes the position of any that it overlaps, so that giving the same flags again changes nothing. */
export function withValue(set: Choices['set'], entry: Choices['set'][number]): Choices['set'] {
  const overlaps = ({ path }: { path: string[] }) => startsWith(path, entry.path) || startsWith(entry.path, path)
  const index = set.findIndex(overlaps)
  return set.filter((other) => !overlaps(other)).toSpliced(index < 0 ? set.length : index, 0, entry)
}

/** A profile from another machine has no choices file. Its choices are how our block differs from its composition. */
export function inferChoices(profile: Profile): Choices {
  const block = profile.layers.filter(({ layer }) => layer === 'supreme')
  const ours = composeLayers([...ownBundleLayers(), ...block])
  const composition = compositionOf(ours) ?? compositionOf(profile) ?? 'standard'
  const stock = stockComposition(composition).byId
  const comparable = compositionOf(ours) ? [...stock] : []
  const set = comparable.flatMap(([id, { entry: usual }]) => {
    const { config, disabled = false } = ours.byId.get(id)?.entry ?? {}
    const keys = leaves(config).filter(([path, value]) => !isDeepStrictEqual(value, valueAt(usual.config, path)))
    if (disabled !== (usual.disabled ?? false)) keys.push([['disabled'], disabled])
    return keys.map(([path, value]) => ({ path: [id, ...path], value }))
  })
  const written = block
    .flatMap(({ patches }) => patches)
    .filter((row) => stock.has(String(row.id)) || waitsForPolicy(row))
  return { v: 1, composition, with: [], set, written }
}

function parseChoices(file: string): Choices {
  try {
    return v.parse(Choices, JSON.parse(readText(file)))
  } catch (error) {
    const fix = 'Delete that file. The choices are then worked out from the rows in the profile.'
    throw new Failure('choices', `Cannot read the remembered choices in ${file}: ${messageOf(error)}`, fix)
  }
}

export function readChoices(profile: Profile): Choices {
  const file = choicesPath(profile.home, profile.name)
  // Choices outlive a profile that was deleted by hand, and must not come back with its name.
  return existsSync(file) && existsSync(profile.dir) ? parseChoices(file) : inferChoices(profile)
}

/** What a profile had until `remove`, as long as it has not been set up again. */
export function removedChoices({ home, name }: Profile): Choices | undefined {
  const file = removedChoicesPath(home, name)
  return existsSync(file) && !wasSetUp(home, name) ? parseChoices(file) : undefined
}
