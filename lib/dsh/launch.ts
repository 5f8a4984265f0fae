import { setImmediate } from 'node:timers/promises'
import type { Context } from '@deepseek-ai/cordis'
import { isRecord } from '../values.ts'
import { stockModule } from './boot-rows.ts'
import type { Route } from './model.ts'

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
    loader: {
      await(): Promise<void>
      entries(): Iterable<LoaderEntry>
      /** At the root, which is in memory only. It fills in the `id`. */
      create(options: { id?: string; name: string; group: boolean }): Promise<string>
      remove(id: string): void
    }
    appExit(code: number): void
  }
}

/** The SDK's client names the route, and asks for this one unless its script says otherwise. */
const SDK_ROUTE: Route = { provider: 'deepseek-official', model: 'deepseek-v4-flash' }

/** The route of an app that does not use the profile's default model. `rows` are those that are on. */
export function appRoute(rows: readonly { name?: unknown; config?: unknown }[]): Route | undefined {
  const rowOf = (module: string) => rows.find(({ name }) => name === stockModule(module))
  if (rowOf('dsh-sdk-jsonrpc-server')) return SDK_ROUTE
  const config = rowOf('dsh-acp')?.config
  const { provider, model } = isRecord(config) ? config : {}
  return typeof provider === 'string' && typeof model === 'string' ? { provider, model } : undefined
}

/** The route that a new session of the running profile starts on. */
export function startingRoute(ctx: Context): Route | undefined {
  const rows = [...(ctx.get('loader')?.entries() ?? [])].flatMap(({ options, disabled }) => (disabled ? [] : options))
  return appRoute(rows) ?? ctx.get('agentDefaultModel')?.currentSelection()
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    appReady: { onReady(listener: () => void): void }
  }
}

/**
 * Settles once dsh's launcher has checked the loaded rows, since asking dsh to exit earlier would hide its error.
 * 0.2 announces success, and this never settles after a failure. 0.1 takes one turn of the event loop.
 */
export function launched(ctx: Context): Promise<void> {
  const ready = ctx.get('appReady')
  return ready ? new Promise((resolve) => ready.onReady(resolve)) : setImmediate()
}

/** The services in a row's `inject`, which is a list of them, or a mapping whose keys they are. */
export const servicesIn = (inject: unknown): string[] =>
  isRecord(inject) ? Object.keys(inject) : ([inject ?? []].flat() as string[])
