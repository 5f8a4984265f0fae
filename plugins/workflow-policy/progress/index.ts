import type { Context } from '@deepseek-ai/cordis'
import { pluginMessage } from '../../../lib/dsh/model.ts'
import { eventsOf, type Session } from '../../../lib/dsh/session.ts'
import { isFromPerson } from '../../../lib/dsh/transcript.ts'
import { Config } from '../config.ts'
import { record, stop } from '../stop.ts'
import type { ProgressConfig } from './config.ts'
import { advance, type Progress, replay } from './fold.ts'
import { circuitStop, dueChecks, reconcileStop, runawayStop } from './policies.ts'

export function watchProgress(ctx: Context, config: ProgressConfig): (session: Session) => Progress {
  const folds = new WeakMap<Session, Progress>()

  /** A session that was resumed or forked starts from its log. */
  function progressOf(session: Session): Progress {
    let progress = folds.get(session)
    if (!progress) {
      progress = replay(eventsOf(session), config)
      folds.set(session, progress)
    }
    return progress
  }

  ctx.on('session/event', (session, event) => void advance(progressOf(session), event, config))

  ctx.tools.guard((call) => {
    if (!call.agent) return undefined
    const progress = progressOf(call.agent.session)
    const refused = reconcileStop(progress, call, config) ?? circuitStop(progress, call, config)
    return refused && stop(ctx, refused, { sessionId: call.agent.id, tool: call.name, callId: call.callId })
  })

  ctx.on('agent/pre-step', async ({ agent, turn, step, messages }, next) => {
    const progress = progressOf(agent.session)
    const where = { sessionId: agent.id, turn, step }
    const runaway = !messages.some(isFromPerson) && runawayStop(progress, config)
    // A rejected step would end the turn without a word.
    if (runaway) throw new Error(stop(ctx, runaway, where))
    const decision = await next()
    const due = dueChecks(progress, config)
    if (decision.kind === 'reject' || due.length === 0) return decision
    for (const { id } of due) record(ctx, { event: 'check_requested', rule: `investigate:${id}`, ...where })
    return {
      ...decision,
      messages: [...decision.messages, ...due.map(({ request }) => pluginMessage(Config.row, request))],
    }
  })

  return progressOf
}
