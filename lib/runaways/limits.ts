import type { CallMatch } from '../match/calls.ts'
import type { Localized } from '../stop-message.ts'

export interface Circuit {
  enabled: boolean
  threshold: number
  repeatThreshold: number
  stopAfter: number
  rules: { id: string; match: CallMatch; threshold: number }[]
}

/** Named and described as the keys of workflow-policy, which replace them. */
export interface RunawayLimits {
  maxConcurrentAgents: number
  maxTotalAgents: number
  maxDepth: number
  circuit: Circuit
}

export const DEFAULT_LIMITS: RunawayLimits = {
  maxConcurrentAgents: 32,
  maxTotalAgents: 256,
  maxDepth: 3,
  circuit: { enabled: true, threshold: 3, repeatThreshold: 20, stopAfter: 3, rules: [] },
}

export interface RunawayStop {
  rule: string
  /** Why, and the next step. That is never to raise a limit, which would only let the loop cost more. */
  reason: Localized
}

/** The rules under which a turn is ended as a loop. */
export const LOOP_RULES = { call: 'circuit_turn', goal: 'idle_goal', response: 'repeating_response' }
