import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { loggedRoute } from '../../../lib/dsh/model-choice.ts'
import { delegatorOf, type Session } from '../../../lib/dsh/session.ts'

/**
 * dsh's `/compact` answers every failed request with "could not produce a useful summary". So each agent gets a
 * `/compact` that runs dsh's own, and answers with our message where we refused. Returns how to say that we did.
 */
export function explainRefusedCompaction(ctx: Context): (session: Session, message: string) => void {
  const refusals = new WeakMap<Session, string>()
  const seen = new WeakSet<Agent>()

  function wrapCommand(agent: Agent): void {
    if (seen.has(agent) || delegatorOf(agent.session)) return
    seen.add(agent)
    const original = ctx.get('commands')?.find(agent, 'compact')
    if (!original) return
    const handler: typeof original.handler = async (invocation) => {
      refusals.delete(agent.session)
      const result = await original.handler(invocation)
      return result.kind === 'error' ? { ...result, text: refusals.get(agent.session) ?? result.text } : result
    }
    agent.ctx.inject(['commands'], ({ commands }) => void commands.register({ ...original, handler }))
  }

  // Until its first request, a session can still change its preset, and with it its commands.
  ctx.on('agent/created', ({ agent }) => loggedRoute(agent.session) && wrapCommand(agent))
  ctx.on('agent/pre-step', ({ agent }, next) => {
    wrapCommand(agent)
    return next()
  })
  return (session, message) => void refusals.set(session, message)
}
