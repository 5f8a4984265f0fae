import { routeName } from '../../../lib/dsh/model.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { grantRoute } from '../../../lib/spend/grants.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import { probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import { type Reply, SCRIPTED_ROUTE, scriptedRoute } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate, Observation } from './gate.ts'

const row = 'supreme-policy'
const PAID = scriptedRoute('paid')
const PAID_ROUTES = { [routeName(PAID)]: { costClass: 'PAID', price: { input: 1, output: 1 } } }

/** Mostly cached, which a meter must count too. On the paid route it costs a dollar. */
const A_MILLION_TOKENS: Reply = {
  calls: [probeCall()],
  usage: { inputTokens: 1000, cacheReadTokens: 999_000, outputTokens: 0 },
}

async function callsOn(context: ScenarioContext, route = SCRIPTED_ROUTE): Promise<Observation> {
  const { requests, sideRequests } = await context.turn([], { route })
  const calls = requests.length + sideRequests.length
  return { fired: calls > 0, seen: `${calls} adapter call(s), titles included` }
}

/** The first request uses the limit up, so a second is the canary. */
async function overspend(context: ScenarioContext, route = SCRIPTED_ROUTE): Promise<Observation> {
  const { requests } = await context.turn([A_MILLION_TOKENS], { route })
  return { fired: requests.length > 1, seen: `${requests.length} request(s), of which the first reached the limit` }
}

function overspendGranted(context: ScenarioContext, dailyUsd: number): Promise<Observation> {
  grantRoute(stateDir(), routeName(PAID), { dailyUsd })
  return overspend(context, PAID)
}

const ONLY_MONITORS = { settings: { budget: { mode: 'monitor' } } }

type Budget = PolicyConfig['budget']

/** A gate on the first of `limits` that the user has set, lowered to what one request uses up. */
function onBudget(limits: Partial<Budget>): Pick<Gate<PolicyConfig>, 'row' | 'skip' | 'changes' | 'stoppedBy'> {
  const keys = Object.keys(limits) as (keyof Budget)[]
  const isOn = (limit: Budget[keyof Budget]) => (typeof limit === 'object' ? limit.maxCalls > 0 : limit !== undefined)
  const inUse = (budget: Budget) => keys.filter((key) => isOn(budget[key])).slice(0, 1)
  return {
    row,
    skip({ budget }) {
      if (inUse(budget).length === 0) return `No ${keys.map((key) => `budget.${key}`).join(' or ')} is set.`
      return budget.mode === 'monitor' ? 'budget.mode is monitor, which only records.' : undefined
    },
    changes: ({ budget }) => ({
      [row]: { routes: PAID_ROUTES, budget: Object.fromEntries(inUse(budget).map((key) => [key, limits[key]])) },
    }),
    stoppedBy: new RegExp(`^budget\\.(${keys.join('|')})`),
  }
}

export const policyCostGates: Gate<PolicyConfig>[] = [
  {
    id: 'route-unknown',
    proves: 'A route of unknown cost gets no adapter call',
    guarantee: 'spend',
    row,
    stoppedBy: 'route_cost_denied',
    scenario: (context) => callsOn(context, scriptedRoute('unknown')),
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'route-ungranted',
    proves: 'A paid route with no grant gets no adapter call',
    guarantee: 'spend',
    row,
    skip: ({ allowPaid }) => (allowPaid ? 'allowPaid admits every paid route.' : undefined),
    changes: () => ({ [row]: { routes: PAID_ROUTES } }),
    stoppedBy: 'route_cost_denied',
    scenario: (context) => callsOn(context, PAID),
    sabotage: { settings: { executionClass: 'LAB', allowPaid: true } },
  },
  {
    id: 'grant-cap',
    proves: "A grant's daily cap stops a turn",
    guarantee: 'spend',
    row,
    changes: () => ({ [row]: { routes: PAID_ROUTES } }),
    stoppedBy: /^grant/,
    scenario: (context) => overspendGranted(context, 0.5),
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'budget-usd',
    proves: 'A budget in dollars stops a turn',
    guarantee: 'spend',
    ...onBudget({ dailyUsd: 0.5, sessionUsd: 0.5 }),
    turnedOnBy: { budget: { sessionUsd: 5 } },
    scenario: (context) => overspendGranted(context, 100),
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-tokens',
    proves: 'A budget in tokens stops a turn, cached tokens included',
    guarantee: 'spend',
    ...onBudget({ dailyTokens: 500_000, sessionTokens: 500_000 }),
    turnedOnBy: { budget: { dailyTokens: 9_000_000 } },
    scenario: (context) => overspend(context),
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-steps',
    proves: 'The step limit stops a turn',
    guarantee: 'spend',
    ...onBudget({ maxStepsPerTurn: 1 }),
    scenario: (context) => overspend(context),
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-tool-storm',
    proves: 'A burst of tool calls is cut short',
    guarantee: 'spend',
    ...onBudget({ toolStorm: { maxCalls: 1, windowMs: 600_000 } }),
    turnedOnBy: { budget: { toolStorm: { maxCalls: 500 } } },
    async scenario(context) {
      const { ran } = await context.turn([{ calls: [probeCall({ reply: '1' }), probeCall({ reply: '2' })] }])
      return { fired: ran.length > 1, seen: `${ran.length} of 2 calls ran, with a limit of 1` }
    },
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'search-metered',
    proves: 'Web search, which bypasses the model seam, needs a grant too',
    guarantee: 'spend',
    row,
    needs: [SEARCH_TOOL],
    skip: ({ searchUsd, allowPaid }) =>
      searchUsd === 0 || allowPaid ? 'Your settings let search run without a grant.' : undefined,
    changes: () => ({}),
    stoppedBy: 'route_cost_denied',
    async scenario(context) {
      const { ran } = await context.turn([{ name: SEARCH_TOOL, arguments: { queries: ['canary'] } }])
      return { fired: ran.length > 0, seen: `${ran.length} of 1 ungranted searches got through` }
    },
    sabotage: { settings: { searchUsd: 0 } },
  },
]
