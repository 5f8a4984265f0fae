import type { Context } from '@deepseek-ai/cordis'
import { AGENT_LOOP_ROW, FIBER_STATES, type LoaderEntry } from '../../../lib/dsh/loader.ts'
import { isRecord } from '../../../lib/values.ts'
import { PACKAGE_NAME } from '../../../plugins/shared/version.ts'
import { type Evidence, PROBE_ROW, type RowState } from '../evidence.ts'

/** Config by row id. `false` turns a row off. */
export type RowConfigs = Record<string, object | false>

const entriesOf = (ctx: Context): LoaderEntry[] => [...(ctx.get('loader')?.entries() ?? [])]

/** `supreme-memory-policy` provides `supremeMemoryPolicy`. */
const serviceOf = (row: string) => row.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())

function stateOf({ disabled, fiber }: LoaderEntry): RowState['state'] {
  if (disabled) return 'disabled'
  return fiber ? (FIBER_STATES[fiber.state] ?? 'failed') : 'importing'
}

export const rowStates = (ctx: Context): RowState[] =>
  entriesOf(ctx)
    .filter(({ options }) => options.id !== PROBE_ROW)
    .map((entry) => ({
      id: entry.options.id,
      name: entry.options.name,
      state: stateOf(entry),
      missing: Object.keys(entry.fiber?.inject ?? {}).filter((name) => entry.fiber?.ctx.get(name) === undefined),
    }))

/** Our rows in the running profile. They are reloaded as dsh reloads an edited row, and no file changes. */
export class Bundle {
  readonly #ctx: Context
  readonly #entries: LoaderEntry[]

  constructor(ctx: Context) {
    this.#ctx = ctx
    this.#entries = entriesOf(ctx).filter(
      ({ options, disabled }) => !disabled && options.name.startsWith(`${PACKAGE_NAME}/`),
    )
  }

  configs(): Evidence['configs'] {
    return Object.fromEntries(
      this.#entries.flatMap(({ options: { id } }) => {
        const service: unknown = this.#ctx.get(serviceOf(id))
        return isRecord(service) && isRecord(service.config) ? [[id, service.config]] : []
      }),
    )
  }

  async unmount(): Promise<void> {
    for (const entry of this.#entries.toReversed()) await entry.update({ disabled: true })
    await this.#ctx.get('loader')?.await()
  }

  /** A row that `configs` leaves out gets its defaults. */
  async mount(configs: RowConfigs): Promise<void> {
    for (const entry of this.#entries) {
      const config = configs[entry.options.id] ?? {}
      if (config) await entry.update({ disabled: null, config })
    }
    await this.#ctx.get('loader')?.await()
  }

  /** Lets the agent loop start without our services, as it does once the bundle is removed. */
  async releaseAgentLoop(): Promise<void> {
    const loop = entriesOf(this.#ctx).find(({ options }) => options.id === AGENT_LOOP_ROW)
    // A row reads its `inject` only as it starts.
    await loop?.update({ disabled: true })
    await this.#ctx.get('loader')?.await()
    await loop?.update({ disabled: null, inject: null })
    await this.#ctx.get('loader')?.await()
  }
}
