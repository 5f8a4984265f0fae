import type { Context } from '@deepseek-ai/cordis'

/** In the order of the framework's own numbering. */
export const FIBER_STATES = ['pending', 'loading', 'active', 'failed', 'disposed', 'unloading'] as const

export const AGENT_LOOP_ROW = 'agent-loop'

interface EntryOptions {
  id: string
  name: string
  config?: unknown
  disabled?: unknown
  inject?: string[] | Record<string, unknown> | null
}

/** One row of a running profile. */
export interface LoaderEntry {
  options: EntryOptions
  disabled: boolean
  fiber?: { state: number; config?: unknown; inject: Record<string, unknown>; ctx: Context }
  /** What a live edit of a patch file does, but in memory only. `null` removes a key. */
  update(options: Partial<EntryOptions>): Promise<void>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    loader: { await(): Promise<void>; entries(): Iterable<LoaderEntry> }
    appExit(code: number): void
  }
}
