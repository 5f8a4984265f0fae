import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import type { ScenarioContext } from '../../probe/in-dsh/scenario.ts'

export interface Observation {
  /** Whether the canary fired: whether the thing happened that the plugin is there to prevent. */
  fired: boolean
  /** The evidence in a few words, true either way: "0 of 1 calls ran". */
  seen: string
}

/**
 * One scenario, run twice in the user's own profile: under the plugins, where its canary must stay quiet, and
 * with the bundle taken out, where it must fire. Whatever it does must be harmless even then.
 */
export interface Gate<Config = unknown> {
  /** Stable across releases. */
  id: string
  proves: string
  /** The plugin under test. `Config` is the config that its service holds. */
  row: string
  /** The tools that it calls; `shell` stands for either shell. A profile without one skips the gate. */
  needs?: readonly string[]
  /** The reason, if the user's settings turn this protection off. */
  skip?(config: Config, tools: readonly string[]): string | undefined
  /**
   * Settings that the scenario needs, by row id. The plugins are reloaded with these alone and an empty state, so
   * carry over from `config` whatever the gate should judge. Without it, the gate judges the profile as it booted.
   */
  testConfig?(config: Config, context: ScenarioContext): RowConfigs
  /** Runs it on the profile as it would be if dsh skipped our bundle. Such a gate has no `testConfig`. */
  losesBundle?: true
  /** The rule that must be on record as having stopped something, so that no accident passes for protection. */
  stoppedBy?: string | RegExp
  scenario(context: ScenarioContext, config: Config): Promise<Observation>
}
