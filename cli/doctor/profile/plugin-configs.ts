import { Config, type PolicyConfig } from '../../../plugins/policy/public.ts'
import { configOf, type PluginSettings, pluginSettings } from '../../profile/plugin-configs.ts'
import type { Profile } from '../../profile/read.ts'

const validated = new WeakMap<Profile, PluginSettings[]>()

/** Several checks need them, and validating is among the slowest things that `--quick` does. */
export function settingsOf(profile: Profile): PluginSettings[] {
  const settings = validated.get(profile) ?? pluginSettings(profile)
  validated.set(profile, settings)
  return settings
}

export const policyOf = (profile: Profile): PolicyConfig | undefined => configOf(settingsOf(profile), Config)
