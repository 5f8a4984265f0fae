// Runs inside dsh, in place of each of our plugins. It loads the real one, broken as the running gate's sabotage says.
import { merge } from '../../cli/profile/keys.ts'

let broken: { row: string; settings?: object; unhooks?: string[] } | undefined

const ignored = () => () => {}

function sabotaged(ctx, config, unhooks: string[]) {
  const own: Record<string, unknown> = {
    on: (event, ...rest) => (unhooks.includes(event) ? ignored() : ctx.on(event, ...rest)),
    provide: (name, service) => ctx.provide(name, { ...service, config }),
  }
  if (unhooks.includes('tools.guard')) own.tools = Object.create(ctx.tools, { guard: { value: ignored } })
  return ctx.extend(own)
}

export const standInFor = (real) => ({
  ...real,
  apply(ctx, config) {
    if (broken?.row !== real.name) return real.apply(ctx, config)
    const { settings = {}, unhooks = [] } = broken
    return real.apply(sabotaged(ctx, config, unhooks), real.Config.validate(merge(config, settings)).value)
  },
})

/** As a plugin of its own, it reloads the rows at each gate. `sabotages` are by gate. */
export function apply(ctx, { sabotages }) {
  ctx.on('supreme/probe-gate', async (gate) => {
    const rows = [broken?.row, sabotages[gate]?.row]
    broken = sabotages[gate]
    const loader = ctx.get('loader')
    const entries = [...loader.entries()].filter(({ options }) => rows.includes(options.id))
    for (const disabled of [true, null]) {
      for (const entry of entries) await entry.update({ disabled })
      await loader.await()
    }
  })
}
