import { supremeCommand } from '../../lib/operator/command-line.ts'
import { POLICY_ROW } from '../../lib/vocabulary.ts'
import { Config, type PolicyConfig } from '../../plugins/policy/public.ts'
import type { Invocation } from '../command.ts'
import { Failure } from '../os/failure.ts'
import { stockComposition } from '../profile/compositions.ts'
import type { Composed } from '../profile/layers.ts'
import { isGoverned, listProfiles, selectProfiles } from '../profile/locations.ts'
import { configOf, pluginSettings } from '../profile/plugin-configs.ts'
import { type Problem, problemText } from '../profile/problem.ts'
import { readProfile } from '../profile/read.ts'

function policyOf(composed: Composed, problems: Problem[], { home, terminal }: Invocation<'check'>): PolicyConfig {
  const settings = pluginSettings(composed)
  const row = settings.find(({ id }) => id === POLICY_ROW)
  const problem = [...problems, ...(row?.problems ?? [])].find(({ fatal }) => fatal)
  if (problem) throw new Failure('config', problemText(problem), problem.fix)
  const config = configOf(settings, Config)
  if (!config)
    throw new Failure(
      'config',
      `The row ${POLICY_ROW} is missing or disabled.`,
      `Run: ${supremeCommand(home, 'doctor')}`,
    )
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
  if (flags.composition) return [policyOf(stockComposition(flags.composition), [], invocation)]
  if (!flags.profile && !listProfiles(home).some((name) => isGoverned(home, name))) {
    terminal.progress(`No profile in ${home} is governed, so nothing is enforced. Judging by the standard composition.`)
    return [policyOf(stockComposition('standard'), [], invocation)]
  }
  const policies = selectProfiles(home, flags.profile)
    .map((name) => readProfile(home, name))
    .map((profile) => policyOf(profile, profile.problems, invocation))
  return [...new Map(policies.map((policy) => [JSON.stringify(policy), policy])).values()]
}
