/** From a request to the rows of our block. It edits no text, so `check` can use it and stay quick. */
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import type { Finding } from '../terminal/findings.ts'
import { ownRows } from './block.ts'
import { type Choices, readChoices, removedChoices } from './choices.ts'
import { ownBundleLayers } from './compositions.ts'
import { withGate } from './fail-closed.ts'
import type { Layer } from './layers.ts'
import { withoutUndonePicks, withPicks } from './picks.ts'
import type { Profile } from './read.ts'
import { type ChoiceFlags, revise } from './request.ts'
import { mergeRows, sourcesOf } from './rows.ts'
import { validateChoices } from './validate.ts'

interface Chosen {
  remembered: Choices
  /** Its `written` holds the new rows. */
  choices: Choices
  /** The profile's bundle layers, with this package's own in place of whatever version is installed. */
  bundles: Layer[]
  warnings: Finding[]
}

function bundleLayersOf({ layers }: Profile): Layer[] {
  const bundles = layers.filter(({ layer }) => layer === 'bundle')
  const others = bundles.filter(({ bundle }) => bundle !== PACKAGE_NAME)
  const position = bundles.findIndex(({ bundle }) => bundle === PACKAGE_NAME)
  return others.toSpliced(position < 0 ? others.length : position, 0, ...ownBundleLayers())
}

/** Throws a `Failure` unless the plugins accept the rows. */
export function choose(profile: Profile, flags: ChoiceFlags, { gated = true } = {}): Chosen {
  const { patch, homePatch } = profile
  const remembered = readChoices(profile)
  const bundles = bundleLayersOf(profile)
  const start = (flags.restores && removedChoices(profile)) || withPicks(remembered, patch, bundles)
  const { choices: revised, warnings } = revise(profile, start, flags)
  const ours = ownRows(patch, remembered.written)
  const usersRows = [...patch.patches.filter((row) => !ours.includes(row)), ...homePatch.patches]
  const rows = withoutUndonePicks(mergeRows(sourcesOf(revised), bundles), revised, bundles)
  const choices = { ...revised, written: gated ? withGate(rows, bundles, usersRows) : rows }
  validateChoices(choices, bundles, profile)
  return { remembered, choices, bundles, warnings }
}
