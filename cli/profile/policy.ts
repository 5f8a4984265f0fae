import { parseConfig } from '../../lib/config.ts'
import { Config, type PolicyConfig } from '../../plugins/policy/public.ts'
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

/** The policy of each of those profiles. Where there is none, the defaults. */
export function policyConfigs(home: string, named: readonly string[] | undefined): PolicyConfig[] {
  const configs = chosenProfiles(home, named).flatMap((profile) => policyOf(profile) ?? [])
  return configs.length > 0 ? configs : [parseConfig(Config, {})]
}
