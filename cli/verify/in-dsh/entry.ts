import { eventsOf } from '../../../lib/dsh/session.ts'
import { messageOf } from '../../../lib/values.ts'
import { PLANTED, type ProbeMessage } from '../../probe/evidence.ts'
import { afterBoot } from '../../probe/in-dsh/after-boot.ts'
import { observe, retryStopped } from '../../probe/in-dsh/observe.ts'
import type { ProbeHost } from '../../probe/in-dsh/probe-host.ts'
import { endingOf, probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import { GATES } from '../gates/index.ts'
import { GateRunner } from './gate-runner.ts'

/** Puts a secret everywhere that a log could pick it up. True if dsh's own session log did, which is the control. */
async function plantSecret(context: ScenarioContext): Promise<boolean> {
  const text = `${PLANTED.word} ${PLANTED.key}`
  const calls = [probeCall({ reply: text }), probeCall({ reply: text, fail: true })]
  const { agent } = await context.turn([{ text, reasoning: text, calls }], { prompt: text })
  return JSON.stringify(eventsOf(agent.session)).includes(PLANTED.word)
}

/** Enough of the sessions so far to hold every type of event that any of them holds. */
function sampleSessions({ scriptedTurns }: ProbeHost): string[] {
  const types = new Set<string>()
  return [...scriptedTurns].flatMap(([id, { turn }]) => {
    const known = types.size
    for (const { type } of eventsOf(turn.agent.session)) types.add(type)
    return types.size > known ? id : []
  })
}

async function resumeAll(context: ScenarioContext, sessions: readonly string[]): Promise<ProbeMessage['resumed']> {
  try {
    for (const resume of sessions) {
      const turn = await context.turn([], { agent: await context.agent({ resume }) })
      if (turn.end?.kind !== 'completed') return { count: 0, error: endingOf(turn) }
    }
    return { count: sessions.length }
  } catch (error) {
    return { count: 0, error: messageOf(error) }
  }
}

export const apply = afterBoot(async (host, send, config) => {
  const booted = await observe(host)
  send({ evidence: booted })
  // Where no tool call works, no canary could fire.
  if (booted.toolCall.outcome !== 'ran' && !booted.toolCall.stoppedBy) return

  const gates = GATES.filter(({ id }) => config.gates.includes(id))
  const runner = new GateRunner(host, booted, gates, send)
  send({ planted: await host.inScenario(plantSecret) })
  await runner.asBooted()

  send({ evidence: await retryStopped(host, booted) })
  await runner.reloaded()

  const sessions = sampleSessions(host)
  await runner.bundleLost(config.unbundled)
  await host.removeBundle()
  send({ leftBehind: Object.keys(host.bundle.configs()) })
  await runner.controls()
  send({ resumed: await host.inScenario((context) => resumeAll(context, sessions)) })
})
