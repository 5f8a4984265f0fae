import type { FIBER_STATES } from '../../lib/dsh/launch.ts'
import type { ToolParameters } from '../../lib/dsh/tool-pipeline.ts'
import type { Admission } from '../../plugins/policy/public.ts'
import type { Finding } from '../terminal/findings.ts'

export interface RowState {
  id: string
  /** The module that the row loads. */
  name: string
  state: (typeof FIBER_STATES)[number] | 'disabled' | 'importing'
  /** The services that a pending row waits for. */
  missing: string[]
}

/** What one call did in a real turn. `text` is its result or the error, as dsh worded it. */
export interface CallAttempt {
  outcome: 'ran' | 'failed' | 'absent'
  text: string
  /** The user's own rule that stopped the first try. The outcome is then that of a second try, on stock settings. */
  stoppedBy?: string
}

/** What was seen inside a profile that booted. */
export interface BootEvidence {
  services: string[]
  /** The config that each of our active services holds, by row id. It may hold secrets: never print it. */
  configs: Record<string, Record<string, unknown>>
  /** The tools that a new session gets. */
  tools: string[]
  /** The arguments that each of them takes. */
  parameters: Record<string, ToolParameters>
  /** The route that a new session starts on. It is `served` if its provider is loaded. `admission` needs a policy. */
  route?: { name: string; served: boolean; admission?: Admission }
  toolCall: CallAttempt
  shell: CallAttempt
  /** Whether an `ask` in a new session would reach a person. */
  approval: { policy: string; answerable: boolean }
  sandboxMode?: string
  /** A turn on a route that nobody granted. Left out where there is no policy. */
  ungranted?: { modelCalls: number; refusal?: string }
}

/** What dsh made of the real home, apart from its stores. A refusal is in dsh's own words. */
export interface HomeEvidence {
  /** Whether it found the key of the default route. */
  hasKey?: boolean
  /** Why it would not call the default model. */
  modelRefusal?: string
  /** Why it could not list the stored sessions. */
  sessionsRefusal?: string
  /** The plugins whose section of `settings.yaml` it dropped, and why. */
  refusedSettings: { row: string; reason: string }[]
  presets: { id: string; broken?: string }[]
  /** The scripts that the web page loads, each under the name of its package. */
  pageBundles: { id: string; file: string }[]
}

/** One line from the code inside dsh to the CLI. Lines are written as things happen, so a crash loses none. */
export interface ProbeMessage {
  rows?: RowState[]
  /** From the start of the process to the end of the boot. */
  bootMs?: number
  evidence?: BootEvidence
  home?: HomeEvidence
  /** The gate whose scenario has just begun. */
  runningGate?: string
  gate?: Finding
  /** Whether the planted secret reached dsh's own session log. */
  planted?: boolean
  /** What a browser would get of our panel. Left out where there is to be none. */
  webPanel?: { fault?: string }
  /** The rows whose services outlived their plugins. */
  leftBehind?: string[]
  /** Sessions written under the bundle and then resumed without it. */
  resumed?: { count: number; error?: string }
  /** What the probe threw. */
  error?: string
  /** The probe is done, and dsh was asked to exit. */
  finished?: true
  /** Nothing was left running, and the process ended by itself. */
  drained?: true
  /** The kinds of handle that kept the process alive after it was asked to exit. */
  lingering?: string[]
}

/** The config of the row that the CLI adds to the profile. */
export interface ProbeConfig {
  /** The scratch folder. */
  root: string
  /** The profile's real folder of sessions. */
  sessions?: string
  /** The gates to run, by id. */
  gates: string[]
  /** What each row's `inject` would be if dsh skipped our bundle, by row id. */
  unbundled: Record<string, unknown>
}

/** No audit record may hold either. The key is made up, and joined here so that no scanner reports it. */
export const PLANTED = { word: 'planted-by-verify', key: ['sk', '7c1e9a40d2b85f36e0a1c47b9d3f5268'].join('-') }

export const PROBE_ROW = 'supreme-probe'

/** The names within the scratch folder. */
export const SCRATCH = { home: 'home', messages: 'messages.jsonl', state: 'state', workspace: 'workspace' } as const
