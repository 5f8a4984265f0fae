import { inlinePlugin, linkedHome } from '../../../test/rig/home.ts'
import { type Measure, median, ratio } from '../harness.ts'
import { callMs, driveToolCalls } from '../tool-call-timing.ts'

const provider = 'deepseek-official'
const models = Array.from({ length: 50 }, (_, index) => ({ model: `model-${index}` }))

const routerFile = (name: string) => new URL(`../../../plugins/router/${name}`, import.meta.url).href

/** The session never sends a request, so it has no route to keep and every decision is made in full. */
const STOPWATCH = `
import { Breakers } from '${routerFile('breaker.ts')}'
import { routeChooser } from '${routerFile('chooser.ts')}'
export const inject = ['commands', 'agentDefaultModel', 'llm', 'supremePolicy', 'supremeRouter']
export function apply(ctx) {
  async function batchesMs(choose, times = []) {
    while (times.length < 9) {
      const start = performance.now()
      for (let made = 0; made < 500; made++) {
        if (!(await choose()).model.startsWith('model-')) throw new Error('The router chose nothing.')
      }
      times.push((performance.now() - start) / 500)
    }
    return times
  }
  async function handler({ agent }) {
    const { config } = ctx.supremeRouter
    const { decideFor } = routeChooser(ctx, config, new Breakers(config.circuit))
    const proposal = ctx.agentDefaultModel.currentSelection()
    let step = 0
    const decision = await batchesMs(async () => (await decideFor(agent.session)).chosen)
    const hook = await batchesMs(() => ctx.waterfall('agent/request', { agent, turn: 1, step: ++step }, async () => proposal))
    return { kind: 'success', text: JSON.stringify({ decision, hook }) }
  }
  ctx.commands.register({ name: 'time', description: 'Time a routing decision', handler })
}`

/** All 50 cost the same, so their scores decide. Asking the policy and dsh's token meter is part of a decision. */
export const measure: Measure = async function* () {
  const home = linkedHome({
    composition: 'supreme',
    config: {
      'supreme-policy': { routes: { [`${provider}/*`]: { costClass: 'FREE_CONFIRMED' } } },
      'supreme-router': { candidates: [{ provider, models }] },
    },
    rows: [inlinePlugin('stopwatch', STOPWATCH)],
  })
  const { answers } = await home.converse(['/time'], [], { profile: 'headless' })
  const { decision, hook } = JSON.parse(answers[0].text)
  const baseline = callMs([await driveToolCalls()])
  yield ratio('Routing decision over 50 candidates / bare no-op tool call', median(decision), baseline, { atMost: 1 })
  yield ratio("The same, with dsh's request hook and the audit record", median(hook), baseline)
}
