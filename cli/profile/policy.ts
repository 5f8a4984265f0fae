import type { ProfileSettings } from '../../lib/repository/items.ts'
import { Config as MemoryConfig } from '../../plugins/memory-policy/public.ts'
import { Config, type PolicyConfig } from '../../plugins/policy/public.ts'
import { Config as VerifierConfig } from '../../plugins/verifier/public.ts'
import { stockComposition } from './compositions.ts'
import type { Composed } from './layers.ts'
import { isGoverned, listProfiles, selectProfiles } from './locations.ts'
import { configOf, pluginSettings } from './plugin-configs.ts'
import { type Profile, readProfile } from './read.ts'

/** The policy's validated config, with its defaults. Undefined where its row is missing, off or invalid. */
export const policyOf = (profile: Composed): PolicyConfig | undefined => configOf(pluginSettings(profile), Config)

/** The named profiles, else every governed one. There may be none. */
export function chosenProfiles(home: string, named: readonly string[] | undefined): Profile[] {
  const names = named ? selectProfiles(home, named) : listProfiles(home).filter((name) => isGoverned(home, name))
  return names.map((name) => readProfile(home, name))
}

/** The config of each plugin that a repository's file speaks to. Undefined where the policy cannot load. */
export function settingsOfProfile(profile: Composed): (ProfileSettings & { policy: PolicyConfig }) | undefined {
  const plugins = pluginSettings(profile)
  const policy = policyOf(profile)
  return policy && { policy, verifier: configOf(plugins, VerifierConfig), memory: configOf(plugins, MemoryConfig) }
}

/** The settings of each of those profiles. Where there is none, those of the standard composition. */
export function chosenSettings(home: string, named: readonly string[] | undefined) {
  const settings = chosenProfiles(home, named).flatMap((profile) => settingsOfProfile(profile) ?? [])
  return settings.length > 0 ? settings : [settingsOfProfile(stockComposition('standard')) ?? []].flat()
}

export const policyConfigs = (home: string, named: readonly string[] | undefined): PolicyConfig[] =>
  chosenSettings(home, named).map(({ policy }) => policy)
