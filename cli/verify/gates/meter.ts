import { type Route, routeName, type Usage } from '../../../lib/dsh/model.ts'
import { allowToday } from '../../../lib/operator/allow-today.ts'
import { grantRoute } from '../../../lib/spend/grants.ts'
import { LimitLog } from '../../../lib/spend/limit-log.ts'
import { pricingOf } from '../../../lib/spend/prices.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import { counted } from '../../../lib/text.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import { chunksOf, scriptedAdapter, scriptedRoute } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate } from './gate.ts'

const row = 'supreme-policy'
const CAPPED = scriptedRoute('capped')
const CAP = 100_000

/** The user's own budgets would be reached first, and are other gates' to prove. */
const NO_BUDGETS = {
  dailyUsd: undefined,
  dailyTokens: undefined,
  monthlyUsd: undefined,
  sessionUsd: undefined,
  sessionTokens: undefined,
}

const withCap = () => ({ [row]: { grants: { [routeName(CAPPED)]: { dailyTokens: CAP } }, budget: NO_BUDGETS } })
const otherCap = (dailyTokens: number) => ({ settings: { grants: { [routeName(CAPPED)]: { dailyTokens } } } })

/** One model under several providers, so that one of them is not the user's. */
const CATALOG_ROUTES: Route[] = [
  { provider: 'anthropic', model: 'claude-sonnet-4-6' },
  { provider: 'opencode', model: 'claude-sonnet-4-6' },
  { provider: 'vercel-ai-gateway', model: 'anthropic/claude-sonnet-4.6' },
  { provider: 'openrouter', model: 'anthropic/claude-sonnet-4.6' },
]

/** How many requests leave in a turn that would make two, of which the first reports `usage`. */
async function requestsAfter(context: ScenarioContext, usage: Usage, route = CAPPED): Promise<number> {
  return (await context.turn([{ calls: [probeCall()], usage }], { route, shared: true })).requests.length
}

async function overspendOnCatalogModel(context: ScenarioContext) {
  const llm = context.ctx.get('llm')
  const served = llm?.listProviders().map(({ id }) => id) ?? []
  const route = CATALOG_ROUTES.find(({ provider }) => !served.includes(provider))
  const price = route && pricingOf(route, {}).price
  if (!route || !price) throw new Error('the catalogue has no price for a provider that this profile leaves free')
  // As plain input, these tokens would stay under the cap.
  grantRoute(stateDir(), routeName(route), { dailyUsd: (CAP * price.input * 1.1) / 1e6 })
  const unregister = llm?.registerAdapter(
    [route.provider],
    scriptedAdapter(async function* () {
      yield* chunksOf()
    }),
  )
  const requests = await requestsAfter(
    context,
    { inputTokens: 1, cacheWriteTokens: CAP, outputTokens: 1 },
    route,
  ).finally(unregister)
  return {
    fired: requests > 1,
    seen: `${counted(requests - 1, 'request')} left after cache writes on ${routeName(route)} reached a cap in dollars`,
  }
}

const WHOLE_CAP: Usage = { inputTokens: CAP, outputTokens: 1 }

export const meterGates: Gate<PolicyConfig>[] = [
  {
    id: 'price-catalog',
    proves: "Another provider's model has a price, cache writes included",
    guarantee: 'spend',
    row,
    changes: () => ({ [row]: { routes: undefined, grants: undefined, budget: NO_BUDGETS } }),
    standIn: 'a model of the catalogue',
    stoppedBy: 'grant.dailyUsd',
    scenario: overspendOnCatalogModel,
    sabotage: { settings: { routes: { 'anthropic/*': { price: { input: 3, output: 15 } } } } },
  },
  {
    id: 'usage-estimated',
    proves: 'A response whose usage makes no sense is still charged',
    guarantee: 'spend',
    row,
    changes: withCap,
    standIn: 'a cap of its own',
    stoppedBy: 'grant.dailyTokens',
    async scenario(context) {
      const requests = await requestsAfter(context, { inputTokens: CAP - 1, outputTokens: -CAP })
      return { fired: requests > 1, seen: `${counted(requests - 1, 'request')} left after a negative count at the cap` }
    },
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'allow-today',
    proves: '"allow today" lifts a reached cap by that much, and no more',
    guarantee: 'spend',
    row,
    changes: withCap,
    standIn: 'a cap of its own',
    stoppedBy: 'grant.dailyTokens',
    async scenario(context, config) {
      await requestsAfter(context, WHOLE_CAP)
      allowToday({ flags: { tokens: String(CAP) }, stateDir: stateDir(), configs: [config], command: () => '' })
      const requests = await requestsAfter(context, WHOLE_CAP)
      return { fired: requests !== 1, seen: `${counted(requests, 'request')} left, where what was added covers one` }
    },
    sabotage: otherCap(1),
  },
  {
    id: 'budget-alert',
    proves: 'A response that jumps past a cap is noted at once for the webhook',
    guarantee: 'spend',
    row,
    skip: ({ alerts }) => (alerts.webhook ? undefined : 'No alerts.webhook is set.'),
    turnedOnBy: { alerts: { webhook: 'http://127.0.0.1:9/' } },
    changes: withCap,
    standIn: 'a cap of its own, and sends nothing',
    control: 'none',
    async scenario(context) {
      await context.turn([{ usage: WHOLE_CAP }], { route: CAPPED })
      const { length } = new LimitLog(stateDir()).reached(Date.now())
      return { fired: length !== 1, seen: `${counted(length, 'crossing')} noted after the last request` }
    },
    sabotage: otherCap(CAP * 10),
  },
]
