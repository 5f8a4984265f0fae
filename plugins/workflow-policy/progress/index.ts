import type { Context } from '@deepseek-ai/cordis'
import { type Message, pluginMessage } from '../../../lib/dsh/model.ts'
import { eventsOf, type Session } from '../../../lib/dsh/session.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { isFromPerson } from '../../../lib/dsh/transcript.ts'
import { getOrSet } from '../../../lib/values.ts'
import { RUNAWAY_RULE } from '../../../lib/vocabulary.ts'
import { type Audit, type Refusal, refuse } from '../../shared/audit.ts'
import { Config, type ProgressConfig } from '../config.ts'
import { advance, isAtLimit, matchesCall, replay, type SessionProgress, signatureOf } from './fold.ts'

export function circuitStop(
  progress: SessionProgress,
  call: ToolCall,
  { circuit }: ProgressConfig,
): Refusal | undefined {
  const { streaks } = progress
  // Nearly always nothing is at its limit, and the call need not be hashed.
  if (!circuit.enabled || ![...streaks.values()].some(isAtLimit)) return undefined
  const streak = streaks.get(signatureOf(call, progress))
  if (!streak || !isAtLimit(streak)) return undefined
  const cause = streak.failed
    ? `this call failed in the same way ${streak.limit} times, and nothing changed in between.`
    : `this call gave the same result ${streak.limit} times, and nothing changed in between.`
  const advice =
    'Change something first, try another way, or tell the user what is in the way. If you are waiting for something, sleep between tries.'
  return { rule: streak.rule, reason: `${cause} ${advice}` }
}

/** A model that ignores the refusals would otherwise spend tokens until the step limit. */
function runawayStop({ streaks, effect }: SessionProgress, { circuit }: ProgressConfig): Refusal | undefined {
  if (!circuit.enabled || effect !== 'stalled') return undefined
  const streak = [...streaks.values()].find(({ count, limit }) => count >= limit + circuit.stopAfter)
  if (!streak) return undefined
  return {
    rule: RUNAWAY_RULE,
    reason: `the agent made the same call ${streak.count} times with no progress, so the turn was ended. Send a new prompt to go on. The limits are under supreme-workflow-policy.progress.circuit.`,
  }
}

export function reconcileStop(progress: SessionProgress, call: ToolCall, config: ProgressConfig): Refusal | undefined {
  for (const { id, match, check, advice } of config.reconcile) {
    const last = progress.unreconciled.get(id)
    if (!last || !matchesCall(match, call)) continue
    // After a success, only an exact repeat is a retry.
    if (!last.failed && last.signature !== signatureOf(call, progress)) continue
    const cause = last.failed
      ? 'this call is not atomic, and its last try may have taken effect in part. Check the present state before you try again.'
      : 'this call is not atomic, and its last try succeeded. Check the present state before you try again.'
    const how = advice ?? (check && `Use a call that matches ${JSON.stringify(check)}.`)
    return { rule: `reconcile:${id}`, reason: how ? `${cause} ${how}` : cause }
  }
  return undefined
}

function checkRequest({ id, verify, repair }: ProgressConfig['investigate'][number]): Message {
  const request = `Unproven success (rule investigate:${id}). Check the effect before you rely on it: ${verify}`
  return pluginMessage(Config.row, repair ? `${request}\nIf it is missing: ${repair}` : request)
}

export function watchProgress(ctx: Context, config: ProgressConfig, audit: Audit): void {
  const folds = new WeakMap<Session, SessionProgress>()
  /** A session that was resumed or forked starts from its log. */
  const progressOf = (session: Session) => getOrSet(folds, session, () => replay(eventsOf(session), config))

  ctx.on('session/event', (session, event) => void advance(progressOf(session), event, config))

  ctx.tools.guard((call) => {
    if (!call.agent) return undefined
    const progress = progressOf(call.agent.session)
    const refused = reconcileStop(progress, call, config) ?? circuitStop(progress, call, config)
    return refused && refuse(audit, refused, { call })
  })

  ctx.on('agent/pre-step', async ({ agent, turn, step, messages }, next) => {
    const progress = progressOf(agent.session)
    const where = { sessionId: agent.id, turn, step }
    const runaway = !messages.some(isFromPerson) && runawayStop(progress, config)
    // A rejected step would end the turn with no message.
    if (runaway) throw new Error(refuse(audit, runaway, where))
    const decision = await next()
    const due = config.investigate.filter(({ id }) => progress.unproven.get(id)?.asked === false)
    if (decision.kind === 'reject' || due.length === 0) return decision
    for (const { id } of due) audit({ event: 'check_requested', rule: `investigate:${id}`, ...where })
    return { ...decision, messages: [...decision.messages, ...due.map(checkRequest)] }
  })
}
