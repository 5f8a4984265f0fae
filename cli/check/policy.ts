import type { Place } from '../../lib/command-guard/index.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { brokenText } from '../../lib/operator/repository.ts'
import { policyIn } from '../../lib/repository/effective.ts'
import { readRepository } from '../../lib/repository/repository.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { type CompositionName, POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import type { Invocation } from '../command.ts'
import { repositoryAnswers } from '../health/repository.ts'
import { Failure } from '../os/failure.ts'
import { ownRows } from '../profile/block.ts'
import type { Choices } from '../profile/choices.ts'
import { choose } from '../profile/choose.ts'
import { ownBundleLayers, stockComposition } from '../profile/compositions.ts'
import { type Composed, composeLayers, type Layer } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { chosenProfiles, settingsOfProfile } from '../profile/policy.ts'
import { type Problem, problemText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { revise } from '../profile/request.ts'
import { mergeRows, sourcesOf } from '../profile/rows.ts'
import { teamOverrides } from '../profile/team-overrides.ts'
import { validateChoices } from '../profile/validate.ts'

type Settings = NonNullable<ReturnType<typeof settingsOfProfile>>

/** Throws where dsh would refuse the profile, since a decision under such a policy would mean nothing. */
function usableSettings(composed: Composed, problems: Problem[], { home, terminal }: Invocation<'check'>): Settings {
  const row = pluginSettings(composed).find(({ id }) => id === POLICY_ROW)
  const problem = [...problems, ...(row?.problems ?? [])].find(({ fatal }) => fatal)
  if (problem) throw new Failure('config', problemText(problem), problem.fix)
  const config = settingsOfProfile(composed)
  const fix = `Run: ${supremeCommand(home, 'doctor')}`
  if (!config) throw new Failure('config', `The row ${POLICY_ROW} is missing or disabled.`, fix)
  for (const path of row?.expressions ?? [])
    terminal.progress(
      `${POLICY_ROW}.${path.join('.')} is a !!js expression, which only dsh evaluates; judging without it.`,
    )
  return config
}

/** A stock composition, with the rows of some files merged in. */
function stockWith(composition: CompositionName, { home, flags }: Invocation<'check'>): Composed {
  if (!flags.with) return stockComposition(composition)
  const stock: Choices = { v: 1, composition, with: [], set: [], written: [] }
  const { choices } = revise({ home, name: composition }, stock, { with: flags.with })
  const written = mergeRows(sourcesOf(choices), ownBundleLayers())
  validateChoices({ ...choices, written }, ownBundleLayers())
  return composeLayers([...ownBundleLayers(), { layer: 'supreme', file: '', patches: written }])
}

/** A profile as `compose --with` would leave it. The user's own rows still win, and that is said. */
function profileWith(profile: Profile, { flags, terminal }: Invocation<'check'>): Composed {
  if (!flags.with) return profile
  const { remembered, choices, bundles } = choose(profile, { with: flags.with })
  const ours = ownRows(profile.patch, remembered.written)
  const usersLayers = profile.layers
    .filter(({ layer }) => layer !== 'bundle')
    .map((each): Layer => ({ ...each, layer: 'profile', patches: each.patches.filter((row) => !ours.includes(row)) }))
  const tree = composeLayers([...bundles, { layer: 'supreme', file: '', patches: choices.written }, ...usersLayers])
  for (const { detail } of teamOverrides(tree, choices)) terminal.progress(`${profile.name}: ${detail}`)
  return tree
}

/** A stock composition's settings, or those of each chosen profile. */
function settingsFor(invocation: Invocation<'check'>): Settings[] {
  const { flags, home, terminal } = invocation
  if (flags.composition && flags.profile)
    throw new Failure('usage', '--composition and --profile name two different policies.', 'Pass only one of them.')
  if (flags.composition) return [usableSettings(stockWith(flags.composition, invocation), [], invocation)]
  const profiles = chosenProfiles(home, flags.profile)
  if (profiles.length === 0) {
    terminal.progress(`No profile in ${home} is governed, so nothing is enforced. Judging by the standard composition.`)
    return [usableSettings(stockWith('standard', invocation), [], invocation)]
  }
  return profiles.map((profile) => usableSettings(profileWith(profile, invocation), profile.problems, invocation))
}

/** Each different policy to judge by, with the file of the workspace's project. What of that does not apply is said. */
export function policiesFor(invocation: Invocation<'check'>, { workspace, windows }: Place): PolicyConfig[] {
  const { home, flags, terminal } = invocation
  const settings = settingsFor(invocation)
  const isOnHost = windows === (process.platform === 'win32')
  const repository = isOnHost ? readRepository(workspace, supremeDir(home)) : undefined
  // Every call would be denied, so a test that expects a denial would pass for the wrong reason.
  if (repository?.problem && flags.jsonl) throw new Failure('config', brokenText(repository, 'en'), 'Correct the file.')
  const answers = isOnHost ? settings.flatMap((each) => repositoryAnswers(home, workspace, repository, each)) : []
  const notes = answers.flatMap(({ status, detail, fix }) => (status === 'warn' ? [detail, fix ?? []].flat() : []))
  for (const note of new Set(notes)) terminal.progress(note)
  const distinct = new Map(settings.map(({ policy }) => [JSON.stringify(policy), policy]))
  return [...distinct.values()].map((policy) => policyIn(policy, repository))
}
