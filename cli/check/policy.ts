import { supremeCommand } from '../../lib/operator/command-line.ts'
import { type CompositionName, POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import type { Invocation } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { ownRows } from '../profile/block.ts'
import type { Choices } from '../profile/choices.ts'
import { choose } from '../profile/choose.ts'
import { ownBundleLayers, stockComposition } from '../profile/compositions.ts'
import { type Composed, composeLayers, type Layer } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { chosenProfiles, policyOf } from '../profile/policy.ts'
import { type Problem, problemText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { revise } from '../profile/request.ts'
import { mergeRows, sourcesOf } from '../profile/rows.ts'
import { teamOverrides } from '../profile/team-overrides.ts'
import { validateChoices } from '../profile/validate.ts'

/** Throws where dsh would refuse the profile, since a decision under such a policy would mean nothing. */
function usablePolicy(composed: Composed, problems: Problem[], { home, terminal }: Invocation<'check'>): PolicyConfig {
  const row = pluginSettings(composed).find(({ id }) => id === POLICY_ROW)
  const problem = [...problems, ...(row?.problems ?? [])].find(({ fatal }) => fatal)
  if (problem) throw new Failure('config', problemText(problem), problem.fix)
  const config = policyOf(composed)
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

/** The policies to judge by: a stock composition's, or each different one among the chosen profiles. */
export function policiesFor(invocation: Invocation<'check'>): PolicyConfig[] {
  const { flags, home, terminal } = invocation
  if (flags.composition && flags.profile)
    throw new Failure('usage', '--composition and --profile name two different policies.', 'Pass only one of them.')
  if (flags.composition) return [usablePolicy(stockWith(flags.composition, invocation), [], invocation)]
  const profiles = chosenProfiles(home, flags.profile)
  if (profiles.length === 0) {
    terminal.progress(`No profile in ${home} is governed, so nothing is enforced. Judging by the standard composition.`)
    return [usablePolicy(stockWith('standard', invocation), [], invocation)]
  }
  const policies = profiles.map((profile) =>
    usablePolicy(profileWith(profile, invocation), profile.problems, invocation),
  )
  return [...new Map(policies.map((policy) => [JSON.stringify(policy), policy])).values()]
}
