import { isSameRoute } from '../../lib/dsh/routes.ts'
import { COST_CLASSES, isFree } from '../../lib/vocabulary.ts'
import type { Performance } from '../benchmark/service.ts'
import type { Breakers } from './breaker.ts'
import type { RouteCandidate } from './catalog.ts'
import type { RouterConfig } from './config.ts'

/** What a request needs of its route, and the state of the routes. */
interface Conditions {
  capabilities: readonly string[]
  contextTokens: number
  now: number
  breakers: Breakers
  admits(candidate: RouteCandidate): boolean
}

/** In order. Health is last, so a route that fails it would serve after its cooldown. */
const HARD_GATES = [
  { id: 'policy_cost', passes: (candidate, { admits }) => admits(candidate) },
  { id: 'provider_available', passes: ({ providerAvailable }) => providerAvailable },
  { id: 'credential_available', passes: ({ credentialAvailable }) => credentialAvailable },
  { id: 'model_valid', passes: ({ modelValid }) => modelValid },
  { id: 'capability_fit', passes: (has, needs) => needs.capabilities.every((it) => has.capabilities.includes(it)) },
  { id: 'context_sufficient', passes: ({ contextWindow }, { contextTokens }) => contextWindow >= contextTokens },
  { id: 'quota_ok', passes: ({ quotaHeadroom }, _conditions, config) => quotaHeadroom >= config.minQuotaHeadroom },
  { id: 'health_ok', passes: ({ name }, { breakers, now }) => !breakers.isOpen(name, now) },
] as const satisfies {
  id: string
  passes(candidate: RouteCandidate, conditions: Conditions, config: RouterConfig): boolean
}[]

type HardGate = (typeof HARD_GATES)[number]['id']

const firstFailedGate = (
  candidate: RouteCandidate,
  conditions: Conditions,
  config: RouterConfig,
): HardGate | undefined => HARD_GATES.find(({ passes }) => !passes(candidate, conditions, config))?.id

interface Measures {
  inTaskClass: Performance | undefined
  overall: Performance | undefined
  health: number
  /** It shares a failure domain with the route that is being current. */
  nearFailure: boolean
}

/** What a route scores on anything that has not been measured. */
const NEUTRAL = 0.5

/** From 0 to the sum of the weights. */
function score(candidate: RouteCandidate, measures: Measures, config: RouterConfig): number {
  const { weights, minBenchmarkSamples, unscoredEvidenceWeight, latencyCeilingMs } = config
  const { inTaskClass, overall, health, nearFailure } = measures
  const measured = [inTaskClass, overall].find((it) => it && it.samples >= minBenchmarkSamples)
  const quality = measured ? measured.evidencedQuality + unscoredEvidenceWeight * measured.unevidencedQuality : NEUTRAL
  const latency =
    overall?.callLatencyMs === undefined ? NEUTRAL : Math.max(0, 1 - overall.callLatencyMs / latencyCeilingMs)
  return (
    weights.quality * quality +
    weights.health * health +
    weights.quota * candidate.quotaHeadroom +
    weights.reliability * (overall?.reliability ?? NEUTRAL) +
    weights.latency * latency +
    weights.diversity * (nearFailure ? 0 : 1)
  )
}

interface Situation extends Conditions {
  candidates: readonly RouteCandidate[]
  /** The name of the route that the session is on. */
  current: string | undefined
  /** The name of dsh's default route. */
  defaultRoute(): string | undefined
  /** Within a turn a session stays where it is, which keeps the prompt cache. */
  startsTurn: boolean
  taskCategory: string | undefined
  performance(route: string, taskCategory?: string): Performance | undefined
}

export interface RouteDecision {
  reason: 'KEPT' | 'BEST_OF_CHEAPEST' | 'FIRST_LISTED' | 'FAILOVER' | 'NO_HEALTHY_ROUTE' | 'NO_ELIGIBLE_ROUTE'
  chosen?: RouteCandidate | undefined
  score?: number | undefined
  /** For a failover: the route that could not serve. */
  from?: string | undefined
  /** Each route that ranked higher, and what ruled it out. */
  rejected: { route: string; gate: HardGate | 'allowPaidFailover' }[]
}

/** Agents read far more than they write. */
const INPUT_TOKENS_PER_OUTPUT = 10

function blendedPrice({ costClass, price }: RouteCandidate): number {
  if (isFree(costClass)) return 0
  return price ? price.input * INPUT_TOKENS_PER_OUTPUT + price.output : Number.MAX_VALUE
}

const compareCost = (a: RouteCandidate, b: RouteCandidate): number =>
  a.costClass === b.costClass
    ? blendedPrice(a) - blendedPrice(b)
    : COST_CLASSES.indexOf(a.costClass) - COST_CLASSES.indexOf(b.costClass)

/** Cheapest first, then by score. A tie goes to the route that is listed first. */
function ranking(situation: Situation, current: RouteCandidate | undefined, config: RouterConfig) {
  const { candidates, taskCategory, breakers, now, performance } = situation
  return candidates
    .map((candidate) => {
      const measures = {
        inTaskClass: performance(candidate.name, taskCategory),
        overall: performance(candidate.name),
        health: breakers.health(candidate.name, now),
        nearFailure: candidate.failureDomain === current?.failureDomain,
      }
      return { candidate, score: score(candidate, measures, config) }
    })
    .sort((a, b) => compareCost(a.candidate, b.candidate) || b.score - a.score)
}

/** Someone who lists their usual paid model first, among paid ones, wants that model and not the cheapest. */
function keepsListedOrder({ candidates, defaultRoute }: Situation, { order }: RouterConfig): boolean {
  if (order) return order === 'listed'
  const [first] = candidates
  if (!first || candidates.some(({ costClass }) => isFree(costClass))) return false
  return isSameRoute(first.name, defaultRoute())
}

/** Takes the best route that passes the gates. Those ranked below it are never gated, as asking the policy is the slow part. */
export function decide(situation: Situation, config: RouterConfig): RouteDecision {
  const current = situation.candidates.find(({ name }) => isSameRoute(name, situation.current))
  const canServe = (candidate: RouteCandidate) => !firstFailedGate(candidate, situation, config)
  if (current && canServe(current)) {
    const mayReturn = situation.startsTurn && keepsListedOrder(situation, config)
    const chosen = (mayReturn && situation.candidates.find(canServe)) || current
    return { reason: chosen === current ? 'KEPT' : 'FIRST_LISTED', chosen, rejected: [] }
  }

  const { breakers, now } = situation
  const mayTakeOver = ({ costClass }: RouteCandidate) => isFree(costClass) || config.allowPaidFailover
  const rejected: RouteDecision['rejected'] = []
  const cooling: RouteCandidate[] = []
  const isListed = keepsListedOrder(situation, config)
  const ranked: { candidate: RouteCandidate; score?: number }[] = isListed
    ? situation.candidates.map((candidate) => ({ candidate }))
    : ranking(situation, current, config)
  const firstChoice = isListed ? 'FIRST_LISTED' : 'BEST_OF_CHEAPEST'
  for (const { candidate, score } of ranked) {
    const gate = firstFailedGate(candidate, situation, config)
    if (gate === 'health_ok') cooling.push(candidate)
    // A new session that settles for less, or pays more, because its first choice is cooling down has failed over too.
    const [resting] = cooling
    const from = resting && (isListed || compareCost(candidate, resting) > 0) ? (current ?? resting) : current
    const obstacle = gate ?? (from && !mayTakeOver(candidate) && 'allowPaidFailover')
    if (!obstacle)
      return { reason: from ? 'FAILOVER' : firstChoice, chosen: candidate, score, from: from?.name, rejected }
    rejected.push({ route: candidate.name, gate: obstacle })
  }

  // A route that is cooling down may yet answer, which is better than not trying.
  const usual = current ?? cooling[0]
  if (!usual) return { reason: 'NO_ELIGIBLE_ROUTE', rejected }
  const lastResort =
    breakers.isFutile(usual.name, now) && cooling.find((it) => mayTakeOver(it) && !breakers.isFutile(it.name, now))
  return lastResort
    ? { reason: 'FAILOVER', chosen: lastResort, from: usual.name, rejected }
    : { reason: 'NO_HEALTHY_ROUTE', chosen: usual, rejected }
}
