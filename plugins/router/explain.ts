import { stopMessage } from '../../lib/stop-message.ts'
import type { Decision } from './decide.ts'

const rejections = ({ rejected }: Decision): string[] => rejected.map(({ route, gate }) => `${route}:${gate}`)

/** For the audit log, which cuts long values: the labels come first. */
export function decisionDetail(decision: Decision): string {
  const { chosen, score } = decision
  const facts = {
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

export const NO_ROUTE_RULE = 'no_eligible_route'

export const noRouteMessage = (decision: Decision, paidRoute: string): string =>
  stopMessage(
    NO_ROUTE_RULE,
    `every candidate failed a gate (${rejections(decision).join(', ')}), and dsh's own route, ${paidRoute}, is not free. ` +
      'Repair a candidate, list that route as one, or set supreme-router.allowPaidFailover=true.',
  )

export const lateFailoverNotice = (route: string | undefined): string =>
  `This dsh cannot move a request that has begun. The session goes on with ${route} from its next step or message.`

export const ignoredRouteNotice = (asked: string, served: string): string =>
  `The router chose ${asked}, but dsh sent the request to ${served}. Run "supreme verify" to see what holds on this dsh.`
