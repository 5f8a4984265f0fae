import { parseConfig } from '../../lib/config.ts'
import { Config, type PolicyConfig } from '../../plugins/policy/public.ts'
import { isGoverned, listProfiles, selectProfiles } from './locations.ts'
import { configOf, pluginSettings } from './plugin-configs.ts'
import { readProfile } from './read.ts'

/** The policy of each named or governed profile. Where there is none, the defaults. */
export function policyConfigs(home: string, named: readonly string[] | undefined): PolicyConfig[] {
  const names = named ? selectProfiles(home, named) : listProfiles(home).filter((name) => isGoverned(home, name))
  const configs = names.flatMap((name) => configOf(pluginSettings(readProfile(home, name)), Config) ?? [])
  return configs.length > 0 ? configs : [parseConfig(Config, {})]
}
