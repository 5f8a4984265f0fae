import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep } from '../../lib/dsh/agent.ts'
import { startingRoute } from '../../lib/dsh/launch.ts'
import { type Route, routeName } from '../../lib/dsh/model.ts'
import { loggedRoute, wasPicked } from '../../lib/dsh/model-choice.ts'
import { isSameRoute } from '../../lib/dsh/routes.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { candidateNames, type RouterConfig } from './config.ts'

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

export function routingOf(session: Session): SessionRouting {
  const routing = routings.get(session) ?? { picked: false, failovers: 0 }
  routings.set(session, routing)
  return routing
}

export function currentRoute(session: Session): string | undefined {
  const logged = loggedRoute(session)
  return logged && routeName(logged)
}

/**
 * dsh does not say who chose a route. Left alone, it proposes its default, what it proposed before, or the route of
 * the last request; anything else is someone's choice, and so is what the model picker chose.
 */
export function notePick(ctx: Context, { agent, step }: AgentStep, proposal: Route, config: RouterConfig): void {
  const routing = routingOf(agent.session)
  const proposed = routeName(proposal)
  if (proposed === routing.proposed && step > 1) return
  const byDefault = startingRoute(ctx)
  const isNew = !isSameRoute(proposed, routing.proposed ?? (byDefault && routeName(byDefault)))
  const isLogged = proposed === currentRoute(agent.session)
  const wasRouted =
    proposed === routing.asked ||
    (isLogged && (routing.asked !== undefined || candidateNames(config.candidates).includes(proposed)))
  routing.proposed = proposed
  if (config.autoRoutes.some((route) => isSameRoute(route, proposed))) routing.picked = false
  else routing.picked ||= (isNew && !wasRouted) || wasPicked(ctx, agent, proposal)
}
