import { isSameRoute } from '../../lib/dsh/routes.ts'
import { COST_CLASSES, isFree } from '../../lib/vocabulary.ts'
import type { Performance } from '../benchmark/service.ts'
import type { Candidate } from './catalog.ts'
import type { RouterConfig } from './config.ts'
import { type Conditions, firstFailedGate, type HardGate } from './gates.ts'
import { score } from './score.ts'

interface Situation extends Conditions {
  candidates: readonly Candidate[]
  /** The name of the route that the session is on. */
  current: string | undefined
  taskCategory: string | undefined
  performance(route: string, taskCategory?: string): Performance | undefined
}

export interface Decision {
  reason: 'KEPT' | 'BEST_OF_CHEAPEST' | 'FAILOVER' | 'NO_HEALTHY_ROUTE' | 'NO_ELIGIBLE_ROUTE'
  chosen?: Candidate | undefined
  score?: number
  /** Each route that ranked higher, and what ruled it out. */
  rejected: { route: string; gate: HardGate | 'allowPaidFailover' }[]
}

/** Agents read far more than they write. */
const INPUT_TOKENS_PER_OUTPUT = 10

function blendedPrice({ costClass, price }: Candidate): number {
  if (isFree(costClass)) return 0
  return price ? price.input * INPUT_TOKENS_PER_OUTPUT + price.output : Number.MAX_VALUE
}

const compareCost = (a: Candidate, b: Candidate): number =>
  a.costClass === b.costClass
    ? blendedPrice(a) - blendedPrice(b)
    : COST_CLASSES.indexOf(a.costClass) - COST_CLASSES.indexOf(b.costClass)

/** Cheapest first, then by score. A tie goes to the route that is listed first. */
function ranking(situation: Situation, left: Candidate | undefined, config: RouterConfig) {
  const { candidates, taskCategory, breakers, now, performance } = situation
  return candidates
    .map((candidate) => {
      const measures = {
        inTaskClass: performance(candidate.name, taskCategory),
        overall: performance(candidate.name),
        health: breakers.health(candidate.name, now),
        nearFailure: candidate.failureDomain === left?.failureDomain,
      }
      return { candidate, score: score(candidate, measures, config) }
    })
    .sort((a, b) => compareCost(a.candidate, b.candidate) || b.score - a.score)
}

/** Takes the best route that passes the gates. Those ranked below it are never gated, as admission is the dear part. */
export function decide(situation: Situation, config: RouterConfig): Decision {
  const current = situation.candidates.find(({ name }) => isSameRoute(name, situation.current))
  if (current && !firstFailedGate(current, situation, config)) return { reason: 'KEPT', chosen: current, rejected: [] }

  const { breakers, now } = situation
  const mayTakeOver = ({ costClass }: Candidate) => isFree(costClass) || config.allowPaidFailover
  const rejected: Decision['rejected'] = []
  const resting: Candidate[] = []
  for (const { candidate, score } of ranking(situation, current, config)) {
    const gate = firstFailedGate(candidate, situation, config)
    if (gate === 'health_ok') resting.push(candidate)
    // A new session that pays more because its first choice is resting has failed over too.
    const isFailover = current !== undefined || compareCost(candidate, resting[0] ?? candidate) > 0
    const obstacle = gate ?? (isFailover && !mayTakeOver(candidate) && 'allowPaidFailover')
    if (!obstacle) return { reason: isFailover ? 'FAILOVER' : 'BEST_OF_CHEAPEST', chosen: candidate, score, rejected }
    rejected.push({ route: candidate.name, gate: obstacle })
  }

  // A resting route may yet answer, which is better than not trying.
  const usual = current ?? resting[0]
  if (!usual) return { reason: 'NO_ELIGIBLE_ROUTE', rejected }
  const lastResort =
    breakers.isFutile(usual.name, now) && resting.find((it) => mayTakeOver(it) && !breakers.isFutile(it.name, now))
  return lastResort
    ? { reason: 'FAILOVER', chosen: lastResort, rejected }
    : { reason: 'NO_HEALTHY_ROUTE', chosen: usual, rejected }
}
