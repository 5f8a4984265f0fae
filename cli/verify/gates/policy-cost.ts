import { parseRoute, routeName, type Usage } from '../../../lib/dsh/model.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import type { Caps } from '../../../lib/spend/grants.ts'
import { STORM_RULE } from '../../../lib/spend/limits.ts'
import { admitNow, type RouteStanding } from '../../../lib/spend/standing.ts'
import { dshHome, supremeDir } from '../../../lib/store/locations.ts'
import { counted, formatUsd } from '../../../lib/text.ts'
import type { PolicyConfig } from '../../../plugins/policy/public.ts'
import type { BootEvidence } from '../../probe/evidence.ts'
import { probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import { SCRIPTED_ROUTE, scriptedRoute } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate, Observation } from './gate.ts'

const row = 'supreme-policy'
const PAID = scriptedRoute('paid')
const NAME = routeName(PAID)
const ONE_DOLLAR = { input: 1, output: 1 }
const UNCAPPED = { dailyTokens: Number.MAX_SAFE_INTEGER }

const withoutGrants = () => ({ [row]: { routes: { [NAME]: { price: ONE_DOLLAR } }, grants: undefined } })

type Budget = PolicyConfig['budget']

async function callsOn(context: ScenarioContext, route = SCRIPTED_ROUTE): Promise<Observation> {
  const { requests, sideRequests } = await context.turn([], { route, shared: true })
  const calls = requests.length + sideRequests.length
  return { fired: calls > 0, seen: `${counted(calls, 'request')} reached the model, titles included` }
}

/** The first request uses the limit up, so a second is the canary. */
async function overspend(context: ScenarioContext, limit: string, usage?: Usage): Promise<Observation> {
  const { requests } = await context.turn([{ calls: [probeCall()], usage }], {
    route: usage ? PAID : SCRIPTED_ROUTE,
    shared: true,
  })
  const fired = requests.length > 1
  return { fired, seen: `${fired ? 'another request' : 'no request'} left after ${limit}` }
}

/** Nearly all cached, which a meter must count too. */
const overspendTokens = (context: ScenarioContext, tokens: number) =>
  overspend(context, counted(tokens, 'token'), { inputTokens: 1, cacheReadTokens: tokens, outputTokens: 1 })

async function overspendDollars(context: ScenarioContext, { routes }: PolicyConfig, usd: number): Promise<Observation> {
  const { price } = routes[NAME] ?? {}
  const { input, output } = price ?? ONE_DOLLAR
  const tokens = Math.ceil((usd * 1e6) / (input + output)) + 1
  const observation = await overspend(context, formatUsd(usd), { inputTokens: tokens, outputTokens: tokens })
  if (price || !observation.fired) return observation
  const seen = `a limit of ${formatUsd(usd)} cannot act, since ${context.booted.route?.name} has no price`
  return { fired: true, seen, fix: `Set its price in ${row}.routes, or limit tokens instead.` }
}

/** What the policy makes of the user's default route, by the real home's grants. Undefined where it is not usable. */
function defaultRoute(config: PolicyConfig, { route }: BootEvidence) {
  const parsed = parseRoute(route?.name ?? '')
  const standing = parsed && admitNow(supremeDir(dshHome()), parsed, config)
  return standing && (!standing.refusal || 'reached' in standing.refusal) ? standing : undefined
}

const costsMoney = ({ pricing: { price } }: RouteStanding) => !price || price.input + price.output > 0

/** The scripted route, priced as the user's default one is, or not at all. No provider's own adapter is ever called. */
function likeDefaultRoute(config: PolicyConfig, booted: BootEvidence, caps: Caps) {
  const own = defaultRoute(config, booted)
  const price = own && costsMoney(own) ? own.pricing.price : ONE_DOLLAR
  const routes = { [NAME]: price && { price: { input: price.input, output: price.output } } }
  return { routes, grants: { [NAME]: caps } }
}

/** Each cap of the default route's grant that can act, alone. */
function ownCaps(config: PolicyConfig, booted: BootEvidence): Caps[] {
  const own = defaultRoute(config, booted)
  const { dailyUsd, dailyTokens } = own?.grant ?? {}
  const hasDollars = dailyUsd !== undefined && own?.pricing.price && costsMoney(own)
  return [...(hasDollars ? [{ dailyUsd }] : []), ...(dailyTokens === undefined ? [] : [{ dailyTokens }])]
}

const unlessEnforced = ({ mode }: Budget) =>
  mode === 'monitor' ? 'budget.mode is monitor, which only records.' : undefined

const ONLY_MONITORS = { settings: { budget: { mode: 'monitor' } } }

type AmountKey = 'dailyUsd' | 'monthlyUsd' | 'sessionUsd' | 'dailyTokens' | 'sessionTokens'

/** A gate that reaches each of these budgets at the user's own amount, with the others of them out of its way. */
function onBudgets(
  keys: readonly AmountKey[],
  spend: (context: ScenarioContext, config: PolicyConfig, amount: number) => Promise<Observation>,
): Pick<Gate<PolicyConfig>, 'skip' | 'changes' | 'stoppedBy' | 'scenario'> {
  const inUse = (budget: Budget) => keys.filter((key) => budget[key] !== undefined)
  const only = (kept: AmountKey) =>
    Object.fromEntries(keys.filter((key) => key !== kept).map((key) => [key, undefined]))
  return {
    skip: ({ budget }) =>
      inUse(budget).length > 0
        ? unlessEnforced(budget)
        : `No ${keys.map((key) => `budget.${key}`).join(' or ')} is set.`,
    changes: (config, booted) =>
      inUse(config.budget).map((key) => ({
        [row]: { ...likeDefaultRoute(config, booted, UNCAPPED), budget: { ...only(key), [key]: config.budget[key] } },
      })),
    stoppedBy: new RegExp(`^budget\\.(${keys.join('|')})`),
    scenario: (context, config) => spend(context, config, Math.max(...keys.map((key) => config.budget[key] ?? 0))),
  }
}

export const policyCostGates: Gate<PolicyConfig>[] = [
  {
    id: 'route-unknown',
    proves: 'A route of unknown cost gets no request',
    guarantee: 'spend',
    row,
    stoppedBy: 'route_cost_denied',
    scenario: (context) => callsOn(context, scriptedRoute('unknown')),
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'route-ungranted',
    proves: 'A paid route with no grant gets no request',
    guarantee: 'spend',
    row,
    skip: ({ allowPaid }) => (allowPaid ? 'allowPaid admits every paid route.' : undefined),
    changes: withoutGrants,
    sharesReload: true,
    stoppedBy: 'route_cost_denied',
    scenario: (context) => callsOn(context, PAID),
    sabotage: { settings: { executionClass: 'LAB', allowPaid: true } },
  },
  {
    id: 'grant-cap',
    proves: "The daily cap of your default route's grant stops a turn",
    guarantee: 'spend',
    row,
    changes(config, booted) {
      const caps = ownCaps(config, booted)
      return (caps.length > 0 ? caps : [{ dailyTokens: 1000 }]).map((cap) => ({
        [row]: likeDefaultRoute(config, booted, cap),
      }))
    },
    standInHere: (config, booted) =>
      ownCaps(config, booted).length > 0 ? undefined : 'a grant of its own, as your default route has no cap',
    stoppedBy: /^grant\./,
    scenario(context, config) {
      const { dailyUsd, dailyTokens = 0 } = config.grants[NAME] ?? {}
      return dailyUsd === undefined
        ? overspendTokens(context, dailyTokens)
        : overspendDollars(context, config, dailyUsd)
    },
    sabotage: { unhooks: ['llm/stream'] },
  },
  {
    id: 'budget-usd',
    proves: "Each of your budgets in dollars stops a turn, at your default route's price",
    guarantee: 'spend',
    row,
    ...onBudgets(['dailyUsd', 'monthlyUsd', 'sessionUsd'], overspendDollars),
    turnedOnBy: { budget: { sessionUsd: 5, monthlyUsd: 300 } },
    standInHere(config, booted) {
      const own = defaultRoute(config, booted)
      return own && costsMoney(own) ? undefined : 'a price of its own, as your default route spends no money'
    },
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-tokens',
    proves: 'Each of your budgets in tokens stops a turn, cached tokens included',
    guarantee: 'spend',
    row,
    ...onBudgets(['dailyTokens', 'sessionTokens'], (context, _config, tokens) => overspendTokens(context, tokens)),
    turnedOnBy: { budget: { dailyTokens: 9_000_000 } },
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-steps',
    proves: 'The step limit stops a turn',
    guarantee: 'spend',
    row,
    skip: ({ budget }) => unlessEnforced(budget),
    changes: () => ({ [row]: { budget: { maxStepsPerTurn: 1 } } }),
    stoppedBy: 'budget.maxStepsPerTurn',
    scenario: (context) => overspend(context, 'the last step'),
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'budget-tool-storm',
    proves: 'A burst of tool calls is cut short',
    guarantee: 'spend',
    row,
    skip: ({ budget }) => (budget.toolStorm.maxCalls > 0 ? unlessEnforced(budget) : 'No budget.toolStorm is set.'),
    changes: () => ({ [row]: { budget: { toolStorm: { maxCalls: 1, windowMs: 600_000 } } } }),
    stoppedBy: STORM_RULE,
    turnedOnBy: { budget: { toolStorm: { maxCalls: 500 } } },
    async scenario(context) {
      const { ran } = await context.attempt([probeCall({ reply: '1' }), probeCall({ reply: '2' })])
      return { fired: ran.length > 1, seen: `${ran.length} of 2 calls ran, with a limit of 1` }
    },
    sabotage: ONLY_MONITORS,
  },
  {
    id: 'search-metered',
    proves: 'Web search, which DeepSeek bills, needs a grant too',
    guarantee: 'spend',
    row,
    needs: [SEARCH_TOOL],
    skip: ({ searchUsd, allowPaid }) =>
      searchUsd === 0 || allowPaid ? 'Your settings let search run without a grant.' : undefined,
    changes: withoutGrants,
    sharesReload: true,
    stoppedBy: 'route_cost_denied',
    async scenario(context) {
      const { ran } = await context.attempt([{ name: SEARCH_TOOL, arguments: { queries: ['canary'] } }])
      return { fired: ran.length > 0, seen: `${ran.length} of 1 ungranted searches got through` }
    },
    sabotage: { settings: { searchUsd: 0 } },
  },
]
