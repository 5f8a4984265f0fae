import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep } from '../../lib/dsh/agent.ts'
import { startingRoute } from '../../lib/dsh/launch.ts'
import { type Route, routeName } from '../../lib/dsh/model.ts'
import { loggedRoute, watchDemands } from '../../lib/dsh/model-choice.ts'
import { isSameRoute } from '../../lib/dsh/routes.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { isFree } from '../../lib/vocabulary.ts'
import { auditor, type Refusal, refuse } from '../shared/audit.ts'
import type { Breakers } from './breaker.ts'
import { catalog } from './catalog.ts'
import { Config, type RouterConfig } from './config.ts'
import { decide, type RouteDecision } from './decide.ts'

const rejections = ({ rejected }: RouteDecision): string[] => rejected.map(({ route, gate }) => `${route}:${gate}`)

/** For the audit log, which cuts long values: the labels come first. */
function decisionDetail(decision: RouteDecision): string {
  const { chosen, score, from } = decision
  const facts = {
    from,
    capabilityClass: chosen?.capabilityClass,
    cotVisibility: chosen?.cotVisibility,
    capabilities: chosen?.capabilities.join(),
    score: score?.toFixed(3),
    rejected: rejections(decision).join(),
  }
  return Object.entries(facts)
    .flatMap(([key, value]) => (value ? `${key}=${value}` : []))
    .join(' ')
}

const noRoute = (decision: RouteDecision, paidRoute: string): Refusal => ({
  rule: 'no_eligible_route',
  reason:
    `every candidate failed a gate (${rejections(decision).join(', ')}), and dsh's own route, ${paidRoute}, is not free. ` +
    'Repair a candidate, list that route as one, or set supreme-router.allowPaidFailover=true.',
})

export function currentRoute(session: Session): string | undefined {
  const logged = loggedRoute(session)
  return logged && routeName(logged)
}

export function defaultRoute(ctx: Context): string | undefined {
  const route = startingRoute(ctx)
  return route && routeName(route)
}

/** Makes decisions for live sessions, and records them. */
export function routeChooser(ctx: Context, config: RouterConfig, breakers: Breakers) {
  const audit = auditor(ctx, Config.row)
  const policy = ctx.supremePolicy
  const candidates = catalog(ctx, config.candidates)
  const demandsOf = watchDemands(ctx)
  const requiredCapabilities = new Map(Object.entries(config.requiredCapabilities))

  async function decideFor(session: Session, startsTurn = false): Promise<RouteDecision> {
    const benchmark = ctx.get('supremeBenchmark')
    const taskCategory = benchmark?.taskCategory(session)
    const capabilities = requiredCapabilities.get(taskCategory ?? '') ?? []
    const { hasImages, contextTokens } = demandsOf(session)
    return decide(
      {
        candidates: await candidates(),
        current: currentRoute(session),
        defaultRoute: () => defaultRoute(ctx),
        startsTurn,
        capabilities: hasImages ? [...capabilities, 'image'] : capabilities,
        contextTokens,
        taskCategory,
        now: Date.now(),
        breakers,
        admits: (route) => policy.evaluateRoute(route, session.id).admitted,
        performance: (route, category) => benchmark?.performance(route, category),
      },
      config,
    )
  }

  function record(
    { agent, turn, step }: AgentStep,
    { provider, model }: Route,
    rule: string,
    decision?: RouteDecision,
  ): void {
    const costClass = decision?.chosen?.costClass
    const detail = decision && decisionDetail(decision)
    audit({ event: 'route_decision', sessionId: agent.id, turn, step, provider, model, costClass, rule, detail })
  }

  /** With no candidate left, dsh's own route would serve. If that is paid, it is a paid failover like any other. */
  function refuseUnlistedPaidRoute(session: Session, proposal: Route, decision: RouteDecision): void {
    const name = routeName(proposal)
    const { admitted, costClass } = policy.evaluateRoute(proposal, session.id)
    const isListed = decision.rejected.some(({ route }) => isSameRoute(route, name))
    if (isListed || !admitted || isFree(costClass) || config.allowPaidFailover) return
    throw new Error(refuse(audit, noRoute(decision, name), { sessionId: session.id }))
  }

  async function choose(
    request: AgentStep,
    proposal: Route,
    isRetry: boolean,
  ): Promise<{ route: Route; isFailover: boolean }> {
    const { session } = request.agent
    const decision = await decideFor(session, request.step <= 1 && !isRetry)
    const { chosen, reason } = decision
    const route = chosen ?? proposal
    if (reason !== 'KEPT' || request.step === 1) record(request, route, reason, decision)
    if (!chosen) refuseUnlistedPaidRoute(session, proposal, decision)
    breakers.attempted(routeName(route), Date.now())
    return { route, isFailover: reason === 'FAILOVER' }
  }

  return {
    choose,
    recordPick: (request: AgentStep, route: Route) => record(request, route, 'PICKED'),
    decideFor,
  }
}
