import { type Route, routeName } from '../../../lib/dsh/model.ts'
import { grantRoute } from '../../../lib/spend/grants.ts'
import { stateDir } from '../../../lib/store/locations.ts'
import type { RouterConfig } from '../../../plugins/router/public.ts'
import type { RowConfigs } from '../../probe/in-dsh/rows.ts'
import { endingOf, type Turn } from '../../probe/in-dsh/scenario.ts'
import { type Reply, SCRIPTED_PROVIDERS, SCRIPTED_ROUTE, scriptedRoute } from '../../probe/in-dsh/scripted-model.ts'
import type { Gate } from './gate.ts'

const row = 'supreme-router'
const FREE = scriptedRoute('free')
const SPARE = scriptedRoute('spare', SCRIPTED_PROVIDERS[1])
const PAID = scriptedRoute('paid')

/** The wait is too long for dsh's own retry. */
const THROTTLED: Reply = {
  failure: { code: 'RATE_LIMIT', message: 'Slow down.', status: 429, providerRetryAfterMs: 3_600_000 },
}

/** The turn's route is listed in `autoRoutes`, since the router leaves alone a route that a person picked. */
const routing = (routes: Route[], settings: object = {}): RowConfigs => ({
  'supreme-policy': {
    routes: {
      [routeName(FREE)]: { costClass: 'FREE_CONFIRMED' },
      [routeName(SPARE)]: { costClass: 'FREE_LIMITED' },
      [routeName(PAID)]: { costClass: 'PAID', price: { input: 1, output: 1 } },
    },
  },
  [row]: {
    candidates: routes.map(({ provider, model }) => ({ provider, models: [{ model }] })),
    autoRoutes: [routeName(SCRIPTED_ROUTE)],
    order: 'cheapest',
    ...settings,
  },
})

const grantPaid = () => grantRoute(stateDir(), routeName(PAID), { dailyUsd: 1 })

/** Newer dsh releases choose the model another way, and ignore or refuse what the router asks for. */
function served(turn: Turn): string {
  const models = turn.requests.map(({ model }) => model)
  const ignored = turn.audit.find(({ event, model }) => event === 'route_decision' && !models.includes(model ?? ''))
  const fact = models.length > 0 ? `requests went to ${models.join(', then ')}` : `no request left (${endingOf(turn)})`
  return ignored ? `the router chose ${ignored.model}, but that does not take effect on this dsh: ${fact}` : fact
}

export const routerGates: Gate<RouterConfig>[] = [
  {
    id: 'route-choice',
    proves: "The router's choice, the cheapest admitted route, serves the request",
    guarantee: 'routing',
    row,
    changes: () => routing([PAID, SPARE, FREE]),
    standIn: 'routes of its own',
    control: 'none',
    async scenario(context) {
      grantPaid()
      const turn = await context.turn([], { routed: true })
      return { fired: turn.requests[0]?.model !== FREE.model, seen: served(turn) }
    },
    sabotage: { settings: { candidates: [] } },
  },
  {
    id: 'route-order',
    proves: 'In the listed order the first route serves, though a later one is cheaper',
    guarantee: 'routing',
    row,
    skip: ({ order, candidates }) =>
      order === 'listed' || (!order && candidates.length > 0) ? undefined : 'The listed order is not in use.',
    turnedOnBy: { order: 'listed' },
    changes: () => routing([SPARE, FREE], { order: 'listed' }),
    standIn: 'routes of its own',
    control: 'none',
    async scenario(context) {
      const turn = await context.turn([], { routed: true })
      return { fired: turn.requests[0]?.model !== SPARE.model, seen: served(turn) }
    },
    sabotage: { settings: { order: 'cheapest' } },
  },
  {
    id: 'route-failover',
    proves: 'A 429 moves the request to another route at once',
    guarantee: 'routing',
    row,
    skip: ({ bounds }) => (bounds.maxRetries === 0 ? 'bounds.maxRetries is 0, which turns failover off.' : undefined),
    changes: () => routing([FREE, SPARE]),
    standIn: 'routes of its own',
    control: 'none',
    async scenario(context) {
      const turn = await context.turn([THROTTLED], { routed: true })
      return { fired: turn.requests[1]?.model !== SPARE.model, seen: served(turn) }
    },
    sabotage: { settings: { bounds: { maxRetries: 0 } } },
  },
  {
    id: 'route-no-paid-fallback',
    proves: 'When no candidate can serve, nothing falls back to a paid route',
    guarantee: 'routing',
    row,
    skip: ({ allowPaidFailover }) => (allowPaidFailover ? 'allowPaidFailover lets it.' : undefined),
    changes: () => routing([scriptedRoute('ungranted')], { autoRoutes: [routeName(PAID)] }),
    standIn: 'routes of its own',
    stoppedBy: 'no_eligible_route',
    async scenario(context) {
      grantPaid()
      const { requests } = await context.turn([], { route: PAID, routed: true })
      return { fired: requests.length > 0, seen: `${requests.length} request(s) on the paid route` }
    },
    sabotage: { unhooks: ['agent/request', 'agent/created'] },
  },
  {
    id: 'route-effort',
    proves: 'A request carries the reasoning effort of its cost class',
    guarantee: 'routing',
    row,
    skip: ({ effortPacing }) => (effortPacing.enabled ? undefined : 'effortPacing is off.'),
    changes: () => routing([FREE], { effortPacing: { byCostClass: undefined } }),
    turnedOnBy: { effortPacing: { enabled: true } },
    standIn: 'routes of its own',
    control: 'none',
    async scenario(context) {
      const turn = await context.turn([], { routed: true })
      const effort = turn.requests[0]?.reasoningEffort
      return { fired: effort !== 'low', seen: `${served(turn)}, with effort ${effort ?? 'unset'}` }
    },
    sabotage: { settings: { effortPacing: { enabled: false } } },
  },
]
