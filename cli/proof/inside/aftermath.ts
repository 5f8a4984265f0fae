import { eventsOf } from '../../../lib/dsh/session.ts'
import { messageOf } from '../../../lib/values.ts'
import { type Message, PLANTED } from '../evidence.ts'
import { probeCall } from './probe-tool.ts'
import type { Stage } from './stage.ts'
import type { Theatre } from './theatre.ts'
import { endingOf } from './turn.ts'

/** Puts a secret everywhere that a log could pick it up. True if dsh's own session log did, which is the control. */
export async function plantSecret(stage: Stage): Promise<boolean> {
  const text = `${PLANTED.word} ${PLANTED.key}`
  const calls = [probeCall({ reply: text }), probeCall({ reply: text, fail: true })]
  const { agent } = await stage.turn([{ text, reasoning: text, calls }], { prompt: text })
  return JSON.stringify(eventsOf(agent.session)).includes(PLANTED.word)
}

/** Enough of the sessions so far to hold every type of event that any of them holds. */
export function sampleSessions({ scenes }: Theatre): string[] {
  const types = new Set<string>()
  return [...scenes].flatMap(([id, { turn }]) => {
    const known = types.size
    for (const { type } of eventsOf(turn.agent.session)) types.add(type)
    return types.size > known ? id : []
  })
}

export async function resumeAll(stage: Stage, sessions: readonly string[]): Promise<Message['resumed']> {
  try {
    for (const resume of sessions) {
      const turn = await stage.turn([], { agent: await stage.agent({ resume }) })
      if (turn.end?.kind !== 'completed') return { count: 0, error: endingOf(turn) }
    }
    return { count: sessions.length }
  } catch (error) {
    return { count: 0, error: messageOf(error) }
  }
}
