import { RUNAWAY_RULE } from '../../../lib/dsh/model-failure.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import type { Stop } from '../stop.ts'
import type { ProgressConfig } from './config.ts'
import { checkRequestOf, type Progress, signatureOf } from './fold.ts'
import { matches } from './match.ts'

export function circuitStop(progress: Progress, call: ToolCall, { circuit }: ProgressConfig): Stop | undefined {
  const { streaks } = progress
  // Nearly always nothing is at its limit, and the call need not be hashed.
  if (!circuit.enabled || ![...streaks.values()].some(({ count, limit }) => count >= limit)) return undefined
  const streak = streaks.get(signatureOf(call, progress))
  if (!streak || streak.count < streak.limit) return undefined
  return {
    rule: streak.rule,
    reason:
      `this call ${streak.failed ? 'failed in the same way' : 'gave the same result'} ${streak.limit} times, and nothing ` +
      'changed in between. Change something first, try another way, or tell the user what is in the way. ' +
      'If you are waiting for something, sleep between tries.',
  }
}

/** A model that ignores the refusals would otherwise spend tokens until the step limit. */
export function runawayStop({ streaks, effect }: Progress, { circuit }: ProgressConfig): Stop | undefined {
  if (!circuit.enabled || effect !== 'stalled') return undefined
  const streak = [...streaks.values()].find(({ count, limit }) => count >= limit + circuit.stopAfter)
  return (
    streak && {
      rule: RUNAWAY_RULE,
      reason:
        `the agent made the same call ${streak.count} times with no progress, so the turn was ended. ` +
        'Send a new prompt to go on. The limits are under supreme-workflow-policy.progress.circuit.',
    }
  )
}

export function reconcileStop(progress: Progress, call: ToolCall, config: ProgressConfig): Stop | undefined {
  for (const { id, match, check, advice } of config.reconcile) {
    const last = progress.unreconciled.get(id)
    if (!last || !matches(match, call) || (!last.failed && last.signature !== signatureOf(call, progress))) continue
    const how = advice ?? (check && `Use a call that matches ${JSON.stringify(check)}.`)
    return {
      rule: `reconcile:${id}`,
      reason:
        `this call is not atomic, and its last try ${last.failed ? 'may have taken effect in part' : 'succeeded'}. ` +
        `Check the present state before you try again.${how ? ` ${how}` : ''}`,
    }
  }
  return undefined
}

/** The checks that the model has yet to be asked for. */
export const dueChecks = ({ unproven }: Progress, config: ProgressConfig): { id: string; request: string }[] =>
  config.investigate
    .filter(({ id }) => unproven.get(id)?.asked === false)
    .map(({ id, verify, repair }) => ({
      id,
      request: `${checkRequestOf(id)}. Check the effect before you rely on it: ${verify}${repair ? `\nIf it is missing: ${repair}` : ''}`,
    }))
