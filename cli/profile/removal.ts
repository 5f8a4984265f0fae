/** What goes when `remove` takes our rows out of a profile, and how a later `setup` offers it back. */
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { namesText } from '../../lib/text.ts'
import { type Finding, pass, warn } from '../terminal/findings.ts'
import { type Choices, choicesText, readChoices, removedChoices } from './choices.ts'
import { keyText } from './keys.ts'
import { choicesPath, removedChoicesPath } from './locations.ts'
import { withBlock } from './patch-editor.ts'
import type { PatchFile } from './patch-file.ts'
import { pickedRows } from './picks.ts'
import { schemaOf } from './plugins.ts'
import type { Profile } from './read.ts'
import { mergeRows, settingsOf, sourcesOf } from './rows.ts'
import type { Transaction } from './transaction.ts'

/** Names no value, since one may be a secret. */
export const choicesInWords = ({ composition, with: files, set }: Choices): string =>
  [
    `the composition ${composition}`,
    ...files.map(({ file }) => `--with ${file}`),
    ...set.map(({ path }) => `--set ${keyText(path)}`),
  ].join(', ')

/** Takes our block out of a profile, sets its choices aside, and says what went with them. */
export function removeRows(profile: Profile, patch: PatchFile, transaction: Transaction): Finding[] {
  const { home, name } = profile
  const remembered = readChoices(profile)
  const picked = pickedRows(remembered, patch)
  // Rewrite the block with only what was picked on dsh's pages, then drop its markers: those rows stay as the user's.
  const onlyPicked = withBlock(patch, picked, remembered.written)
  const { file, text } = withBlock(onlyPicked, [], [])
  if (text !== undefined && text !== patch.text) transaction.write(file, text)
  transaction.delete(choicesPath(home, name))

  const goes = (id: unknown) => !picked.some((row) => row.id === id)
  const choices = { ...remembered, set: remembered.set.filter(({ path }) => goes(path[0])) }
  const isStock = choices.composition === 'standard' && choices.with.length + choices.set.length === 0
  // Choices that an earlier removal set aside are worth more than none.
  if (isStock) return []
  transaction.write(removedChoicesPath(home, name), choicesText(choices))
  const ofDsh = settingsOf(mergeRows(sourcesOf(choices))).filter(({ path: [id] }) => !schemaOf(id) && goes(id))
  const lost = `These settings went too, so dsh is back to its own defaults for them: ${namesText(ofDsh.map(({ name }) => name))}.`
  const fix = `If one is your gateway or your model, copy its row from the backup into ${file} before you start dsh.`
  return [
    pass(`Took out ${choicesInWords(choices)}. A later setup offers them again.`),
    ...(ofDsh.length > 0 ? [warn(lost, fix)] : []),
  ].map((answer) => ({ ...answer, id: 'choices', profile: name }))
}

/** For a profile that is being set up again after `remove`: that its choices are back, or how to get them back. */
export function earlierChoices(profile: Profile, next: Choices, isRestored = false): Finding[] {
  const earlier = removedChoices(profile)
  if (!earlier) return []
  if (isRestored) return [{ id: 'choices', ...pass(`Started again from ${choicesInWords(earlier)}.`) }]
  const flagsOf = ({ composition, with: files, set }: Choices) => [
    composition,
    ...files.flatMap(({ file }) => ['--with', file]),
    ...set.flatMap(({ path, value }) => ['--set', `${keyText(path)}=${JSON.stringify(value)}`]),
  ]
  if (flagsOf(earlier).every((word) => flagsOf(next).includes(word))) return []
  const command = supremeCommand(profile.home, 'compose', '--profile', profile.name, ...flagsOf(earlier))
  const detail = `Before it was removed, it had ${choicesInWords(earlier)}. Those were not brought back.`
  return [{ id: 'choices', ...warn(detail, `To have them again, run: ${command}`) }]
}
