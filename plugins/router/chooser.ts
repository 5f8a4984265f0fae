import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep } from '../../lib/dsh/agent.ts'
import { type Route, routeName } from '../../lib/dsh/model.ts'
import { watchDemands } from '../../lib/dsh/model-choice.ts'
import { isSameRoute } from '../../lib/dsh/routes.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { isFree } from '../../lib/vocabulary.ts'
import { auditor } from '../shared/audit.ts'
import type { Breakers } from './breaker.ts'
import { catalog } from './catalog.ts'
import { Config, type RouterConfig } from './config.ts'
import { type Decision, decide } from './decide.ts'
import { decisionDetail, NO_ROUTE_RULE, noRouteMessage } from './explain.ts'
import { currentRoute } from './session-routing.ts'

/** Makes decisions for live sessions, and records them. */
export function routeChooser(ctx: Context, config: RouterConfig, breakers: Breakers) {
  const audit = auditor(ctx, Config.row)
  const policy = ctx.supremePolicy
  const candidates = catalog(ctx, config.candidates)
  const demandsOf = watchDemands(ctx)
  const requiredCapabilities = new Map(Object.entries(config.requiredCapabilities))

  async function decideFor(session: Session): Promise<Decision> {
    const benchmark = ctx.get('supremeBenchmark')
    const taskCategory = benchmark?.taskCategory(session)
    const capabilities = requiredCapabilities.get(taskCategory ?? '') ?? []
    const { hasImages, contextTokens } = demandsOf(session)
    return decide(
      {
        candidates: await candidates(),
        current: currentRoute(session),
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
    decision?: Decision,
  ): void {
    const costClass = decision?.chosen?.costClass
    const detail = decision && decisionDetail(decision)
    audit({ event: 'route_decision', sessionId: agent.id, turn, step, provider, model, costClass, rule, detail })
  }

  /** With no candidate left, dsh's own route would serve: one more way to fall back to a paid route. */
  function refuseUnlistedPaidRoute(session: Session, proposal: Route, decision: Decision): void {
    const name = routeName(proposal)
    const { admitted, costClass } = policy.evaluateRoute(proposal, session.id)
    const isListed = decision.rejected.some(({ route }) => isSameRoute(route, name))
    if (isListed || !admitted || isFree(costClass) || config.allowPaidFailover) return
    audit({ event: 'decision', decision: 'deny', rule: NO_ROUTE_RULE, sessionId: session.id })
    throw new Error(noRouteMessage(decision, name))
  }

  async function choose(request: AgentStep, proposal: Route): Promise<{ route: Route; isFailover: boolean }> {
    const { session } = request.agent
    const decision = await decideFor(session)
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
