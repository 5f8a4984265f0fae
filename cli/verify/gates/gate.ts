import type { BootEvidence } from '../../probe/evidence.ts'
import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import type { ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import type { Guarantee } from '../guarantees.ts'

export interface Observation {
  /** Whether the canary fired: whether the thing happened that the plugin is there to prevent. */
  fired: boolean
  /** The evidence in a few of the user's words, true either way: "0 of 1 calls ran". */
  seen: string
  /** The next step, where the cause of a failure or a warning is known. */
  fix?: string
  /** The user's settings that could not be shown to act, which makes a pass a warning. */
  unproven?: string[]
  /** The scenario has itself found on record what acted, so `stoppedBy` only tells its stops from other rules'. */
  isOnRecord?: boolean
}

/** A way to break just what a gate proves. A test is made from each, in which the gate must fail. */
export type Sabotage =
  /** The plugin reports the settings that it was given, but runs with these merged over them. */
  | { settings: object }
  /** The plugin's listeners on these events are lost. `tools.guard` stands for its guards. */
  | { unhooks: readonly string[] }
  /** These rows are added to the profile's patch. That costs a boot, which gates with equal rows share. */
  | { patch: readonly object[] }

/**
 * One scenario, run twice in the user's own profile: under the plugins, where its canary must stay quiet, and as a
 * control with the bundle taken out, where it must fire. Whatever it does must be harmless even then.
 */
export interface Gate<Config = unknown> {
  /** Stable across releases. */
  id: string
  proves: string
  guarantee: Guarantee
  /** The plugin under test. `Config` is the config that its service holds. */
  row: string
  /** The tools that it calls; `shell` stands for either shell, and a list for any of it. A profile without one skips the gate. */
  needs?: readonly (string | readonly string[])[]
  /** The reason, if the user's settings turn this protection off. */
  skip?(config: Config, booted: BootEvidence): string | undefined
  /** Settings of `row` under which the gate applies, where the defaults skip it. */
  turnedOnBy?: object
  /**
   * The least that the scenario must change in the user's settings, by row id, such as a cap low enough to reach.
   * Mappings merge, lists replace, and undefined takes a key out. The plugins are reloaded with an empty state, once
   * for each of a list. Without it, the gate judges the profile as it booted, which is also quicker.
   */
  changes?(config: Config, booted: BootEvidence): RowConfigs | RowConfigs[]
  /** It needs no empty state, so the plugins are not reloaded if the gate before it had equal changes. */
  sharesReload?: true
  /** What the scenario plays on in place of the user's setting: "a rule of its own". A pass then shows only the mechanism. */
  standIn?: string
  /** The same, for a gate that needs a stand-in only under some settings. */
  standInHere?(config: Config, booted: BootEvidence): string | undefined
  /**
   * `none` marks a smoke test, whose feature could only be absent without the plugins. Further changes make the
   * control a run under the plugins with the limit lifted.
   */
  control?: 'none' | RowConfigs
  /** Runs it on the profile as it would be if dsh skipped our bundle. Such a gate has no `changes`. */
  losesBundle?: true
  /** The rule that must be on record as having stopped something, so that no accident passes for protection. */
  stoppedBy?: string | RegExp
  /** `config` includes the `changes`. */
  scenario(context: ScenarioContext, config: Config): Promise<Observation>
  sabotage: Sabotage
}
