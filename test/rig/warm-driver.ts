// A dsh plugin that plays one conversation after another, each with our plugins loaded anew from another home.
import { play } from './driver.ts'

const ourRows = (ctx) => [...ctx.get('loader').entries()].filter(({ options }) => options.id.startsWith('supreme-'))

async function load(ctx, rows) {
  const loading = ourRows(ctx).map((entry) => {
    const { config = null, disabled = null } = Object.assign({}, ...rows.filter(({ id }) => id === entry.options.id))
    return entry.update({ config, disabled })
  })
  await Promise.all(loading)
}

/** The agent loop goes with the policy, and takes every session along. */
async function unload(ctx) {
  const fibers = ourRows(ctx).map(({ fiber }) => fiber)
  await Promise.all(ourRows(ctx).map((entry) => entry.update({ disabled: true })))
  await Promise.all(fibers.map((fiber) => fiber?.await()))
}

async function work(ctx, url) {
  await ctx.get('loader').await()
  while (true) {
    const { home, workspace, rows, ...conversation } = await (await fetch(url)).json()
    // Those of the boot. Any earlier, dsh would still be checking that they had started.
    await unload(ctx)
    process.env.DSH_HOME = home
    process.chdir(workspace)
    await load(ctx, rows)
    await play(ctx, conversation)
    await unload(ctx)
  }
}

export function apply(ctx, { url }) {
  work(ctx, url).catch((error) => {
    console.error(error)
    process.exit(1)
  })
}
