import { supremeCommand } from '../../lib/operator/command-line.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import type { Invocation } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { stockComposition } from '../profile/compositions.ts'
import type { Composed } from '../profile/layers.ts'
import { pluginSettings } from '../profile/plugin-configs.ts'
import { chosenProfiles, policyOf } from '../profile/policy.ts'
import { type Problem, problemText } from '../profile/problem.ts'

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

/** The policies to judge by: a stock composition's, or each different one among the chosen profiles. */
export function policiesFor(invocation: Invocation<'check'>): PolicyConfig[] {
  const { flags, home, terminal } = invocation
  if (flags.composition && flags.profile)
    throw new Failure('usage', '--composition and --profile name two different policies.', 'Pass only one of them.')
  if (flags.composition) return [usablePolicy(stockComposition(flags.composition), [], invocation)]
  const profiles = chosenProfiles(home, flags.profile)
  if (profiles.length === 0) {
    terminal.progress(`No profile in ${home} is governed, so nothing is enforced. Judging by the standard composition.`)
    return [usablePolicy(stockComposition('standard'), [], invocation)]
  }
  const policies = profiles.map((profile) => usablePolicy(profile, profile.problems, invocation))
  return [...new Map(policies.map((policy) => [JSON.stringify(policy), policy])).values()]
}
