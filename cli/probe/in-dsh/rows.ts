import type { Context } from '@deepseek-ai/cordis'
import { FIBER_STATES, type LoaderEntry, servicesIn } from '../../../lib/dsh/launch.ts'
import { isRecord } from '../../../lib/values.ts'
import { PACKAGE_NAME, POLICY_ROW } from '../../../lib/vocabulary.ts'
import { type BootEvidence, PROBE_ROW, type ProbeConfig, type RowState } from '../evidence.ts'

/** Config by row id. `false` turns a row off. */
export type RowConfigs = Record<string, object | false>

const entriesOf = (ctx: Context): LoaderEntry[] => [...(ctx.get('loader')?.entries() ?? [])]

/** `supreme-memory-policy` provides `supremeMemoryPolicy`. */
const serviceOf = (row: string) => row.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())

export const POLICY_SERVICE = serviceOf(POLICY_ROW)
const isOurService = (name: string) => /^supreme[A-Z]/.test(name)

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

export async function turnOff(ctx: Context, modules: readonly string[]): Promise<void> {
  for (const entry of entriesOf(ctx)) if (modules.includes(entry.options.name)) await entry.update({ disabled: true })
  await ctx.get('loader')?.await()
}

/** Our rows in the running profile. They are reloaded as dsh reloads an edited row, and no file changes. */
export class OwnRows {
  readonly #ctx: Context
  readonly #entries: LoaderEntry[]

  constructor(ctx: Context) {
    this.#ctx = ctx
    this.#entries = entriesOf(ctx).filter(
      ({ options, disabled }) => !disabled && options.name.startsWith(`${PACKAGE_NAME}/`),
    )
  }

  configs(): BootEvidence['configs'] {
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

  /** Starts the rows that wait for the policy again, each waiting for the services that `injectFor` gives it. */
  async #restartWaitingRows(injectFor: (options: LoaderEntry['options']) => string[]): Promise<void> {
    const waiting = entriesOf(this.#ctx).filter(
      (entry) =>
        !entry.disabled && !this.#entries.includes(entry) && servicesIn(entry.options.inject).includes(POLICY_SERVICE),
    )
    // A row reads its `inject` only as it starts.
    for (const entry of waiting) await entry.update({ disabled: true })
    await this.#ctx.get('loader')?.await()
    for (const entry of waiting) await entry.update({ disabled: null, inject: injectFor(entry.options) })
    await this.#ctx.get('loader')?.await()
  }

  /** Leaves the profile as it would be if dsh skipped our bundle. */
  async lose(unbundled: ProbeConfig['unbundled']): Promise<void> {
    await this.unmount()
    await this.#restartWaitingRows(({ id }) => servicesIn(unbundled[id]))
  }

  /** Leaves the profile as `supreme remove` would. */
  async remove(): Promise<void> {
    await this.unmount()
    await this.#restartWaitingRows(({ inject }) => servicesIn(inject).filter((name) => !isOurService(name)))
  }
}
