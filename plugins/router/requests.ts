import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep, RequestErrorAction } from '../../lib/dsh/agent.ts'
import { type ModelFailure, type RequestConfig, type Route, routeName } from '../../lib/dsh/model.ts'
import { loggedRoute, modelSelectorOf, switchRoute, wasPicked } from '../../lib/dsh/model-choice.ts'
import { isSameRoute } from '../../lib/dsh/routes.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { notify, notifyUnlessRepeated } from '../../lib/text.ts'
import { getOrSet } from '../../lib/values.ts'
import { auditor } from '../shared/audit.ts'
import { Breakers } from './breaker.ts'
import { currentRoute, defaultRoute, routeChooser } from './chooser.ts'
import { Config, candidateNames, type RouterConfig } from './config.ts'
import { effortPacer } from './effort.ts'

/** What the router remembers of one session. */
interface SessionRouting {
  /** A person or a workflow script named the model. */
  picked: boolean
  /** The route that dsh last proposed. */
  proposed?: string
  /** The route that the router last asked for. */
  asked?: string
  /** The model request under way, as `turn:step`, and how often it has changed route. */
  request?: string
  failovers: number
}

const routings = new WeakMap<Session, SessionRouting>()

const routingOf = (session: Session) => getOrSet(routings, session, () => ({ picked: false, failovers: 0 }))

/**
 * dsh does not say who chose a route. Left alone, it proposes its default, what it proposed before, or the route of
 * the last request; anything else is someone's choice, and so is what the model picker chose.
 */
function notePick(ctx: Context, { agent, step }: AgentStep, proposal: Route, config: RouterConfig): void {
  const routing = routingOf(agent.session)
  const proposed = routeName(proposal)
  if (proposed === routing.proposed && step > 1) return
  const isNew = !isSameRoute(proposed, routing.proposed ?? defaultRoute(ctx))
  const isLogged = proposed === currentRoute(agent.session)
  const mayBeOurChoice = routing.asked !== undefined || candidateNames(config.candidates).includes(proposed)
  const wasRouted = proposed === routing.asked || (isLogged && mayBeOurChoice)
  routing.proposed = proposed
  if (config.autoRoutes.some((route) => isSameRoute(route, proposed))) routing.picked = false
  else routing.picked ||= (isNew && !wasRouted) || wasPicked(ctx, agent, proposal)
}

const lateFailoverNotice = (route: string | undefined): string =>
  `This dsh cannot move a request that has begun. The session goes on with ${route} from its next step or message.`

const ignoredRouteNotice = (asked: string, served: string): string =>
  `The router chose ${asked}, but dsh sent the request to ${served}. Run "supreme verify" to see what holds on this dsh.`

export function routeRequests(ctx: Context, config: RouterConfig): void {
  const audit = auditor(ctx, Config.row)
  const breakers = new Breakers(config.circuit)
  const chooser = routeChooser(ctx, config, breakers)
  const effortOn = effortPacer(ctx, config.effortPacing)
  const hasCandidates = config.candidates.length > 0
  const tellOperator = notifyUnlessRepeated()

  async function routeFor(request: AgentStep, proposal: Route, isRetry: boolean): Promise<Route> {
    const { session } = request.agent
    const routing = routingOf(session)
    if (routing.picked || !hasCandidates) return proposal
    if (isRetry && routing.failovers >= config.bounds.maxRetries) return loggedRoute(session) ?? proposal
    const { route, isFailover } = await chooser.choose(request, proposal, isRetry)
    if (isRetry && isFailover) routing.failovers++
    return route
  }

  async function rewrite(request: AgentStep, proposal: RequestConfig): Promise<RequestConfig> {
    const { agent, turn, step } = request
    const routing = routingOf(agent.session)
    const isRetry = routing.request === `${turn}:${step}`
    if (!isRetry) {
      routing.request = `${turn}:${step}`
      routing.failovers = 0
      notePick(ctx, request, proposal, config)
      if (routing.picked && step === 1) chooser.recordPick(request, proposal)
    }
    const route = await routeFor(request, proposal, isRetry)
    routing.asked = routeName(route)
    if (routing.picked) return proposal
    const { reasoningEffort: proposedEffort, ...rest } = proposal
    const reasoningEffort = await effortOn(route, agent.session, proposedEffort)
    const wanted = {
      ...rest,
      provider: route.provider,
      model: route.model,
      ...(reasoningEffort && { reasoningEffort }),
    }
    return switchRoute(agent, proposal, wanted)
  }

  /** Where dsh fixes a step's model ahead of time, chooses for the next step. False where each request can be rerouted. */
  async function chooseAhead(request: AgentStep): Promise<boolean> {
    const current = modelSelectorOf(request.agent)?.current()
    // What is refused here is refused again, where it can be shown, at the request itself.
    if (current) await rewrite(request, current).catch(() => undefined)
    return current !== undefined
  }

  async function failOver(request: AgentStep, next: () => Promise<RequestErrorAction>): Promise<RequestErrorAction> {
    if (!(await chooseAhead(request))) return { kind: 'retry' }
    notify(lateFailoverNotice(routingOf(request.agent.session).asked))
    return next()
  }

  /** Cools the route down if the failure is its own, and says whether another should be tried at once. */
  async function shouldFailOver(session: Session, failure: ModelFailure): Promise<boolean> {
    const failed = hasCandidates && loggedRoute(session)
    if (!failed) return false
    const restMs = breakers.failed(routeName(failed), failure, Date.now())
    if (restMs !== undefined) {
      audit({
        event: 'route_cooled',
        sessionId: session.id,
        ...failed,
        errorClass: failure.code,
        detail: `restMs=${restMs}`,
      })
    }
    const { picked, asked, failovers } = routingOf(session)
    if (picked || asked !== routeName(failed) || failovers >= config.bounds.maxRetries) return false
    return (await chooser.decideFor(session)).reason === 'FAILOVER'
  }

  // Both go first: dsh's own model selection overwrites inner answers, and its retry hides the errors it handles.
  ctx.on('agent/request', async (request, next) => rewrite(request, await next()), { prepend: true })
  ctx.on(
    'agent/request-error',
    async (request, next) =>
      (await shouldFailOver(request.agent.session, request.failure)) ? failOver(request, next) : next(),
    { prepend: true },
  )

  ctx.on('agent/created', async ({ agent }) => {
    await chooseAhead({ agent, turn: 0, step: 0, signal: new AbortController().signal })
  })

  ctx.on('session/event', (session, { type }) => {
    const served = type === 'assistant/message' && loggedRoute(session)
    if (!served) return
    breakers.answered(routeName(served), Date.now())
    const { asked = routeName(served) } = routingOf(session)
    if (asked === routeName(served)) return
    audit({ event: 'route_ignored', sessionId: session.id, ...served, detail: `asked=${asked}` })
    tellOperator(ignoredRouteNotice(asked, routeName(served)))
  })
}
