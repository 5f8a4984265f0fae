import { PAGE_BOOKKEEPING } from '../../../lib/dsh/boot-rows.ts'
import { eventsOf } from '../../../lib/dsh/session.ts'
import { messageOf } from '../../../lib/values.ts'
import { PLANTED, type ProbeMessage } from '../../probe/evidence.ts'
import { afterBoot } from '../../probe/in-dsh/after-boot.ts'
import { observe, retryStopped } from '../../probe/in-dsh/observe.ts'
import type { ProbeHost } from '../../probe/in-dsh/probe-host.ts'
import { turnOff } from '../../probe/in-dsh/rows.ts'
import { endingOf, probeCall, type ScenarioContext } from '../../probe/in-dsh/scenario.ts'
import { GATES } from '../gates/index.ts'
import { GateRunner } from './gate-runner.ts'
import { tryWebPanel } from './web-panel.ts'

/** Puts a secret everywhere that a log could pick it up. True if dsh's own session log did, which is the control. */
async function plantSecret(context: ScenarioContext): Promise<boolean> {
  const text = `${PLANTED.word} ${PLANTED.key}`
  const calls = [probeCall({ reply: text }), probeCall({ reply: text, fail: true })]
  const { agent } = await context.turn([{ text, reasoning: text, calls }], { prompt: text, shared: true })
  return JSON.stringify(eventsOf(agent.session)).includes(PLANTED.word)
}

/** Few of the sessions so far, which between them hold every type of event that any of them holds. */
function sampleSessions({ scriptedTurns }: ProbeHost): string[] {
  const sessions = [...scriptedTurns].map(([id, { turn }]) => ({
    id,
    types: new Set(eventsOf(turn.agent.session).map(({ type }) => type)),
  }))
  const seen = new Set<string>()
  return sessions
    .sort((a, b) => b.types.size - a.types.size)
    .flatMap(({ id, types }) => {
      const known = seen.size
      for (const type of types) seen.add(type)
      return seen.size > known ? id : []
    })
}

async function resumeAll(context: ScenarioContext, sessions: readonly string[]): Promise<ProbeMessage['resumed']> {
  try {
    // dsh refuses a session as it opens it, so one turn is enough.
    const agents = await Promise.all(sessions.map((resume) => context.agent({ resume })))
    const turn = await context.turn([], { agent: agents[0] })
    return turn.end?.kind === 'completed' ? { count: agents.length } : { count: 0, error: endingOf(turn) }
  } catch (error) {
    return { count: 0, error: messageOf(error) }
  }
}

export const apply = afterBoot(async (host, send, config) => {
  const booted = await observe(host)
  send({ evidence: booted })
  // Where no tool call works, no canary could fire.
  if (booted.toolCall.outcome !== 'ran' && !booted.toolCall.stoppedBy) return

  if (config.gates.includes('web-panel')) send({ webPanel: await tryWebPanel(host.ctx) })
  await turnOff(host.ctx, PAGE_BOOKKEEPING)
  const gates = GATES.filter(({ id }) => config.gates.includes(id))
  const runner = new GateRunner(host, booted, gates, send)
  await runner.asBooted()
  send({ planted: await host.inScenario(plantSecret) })

  send({ evidence: await retryStopped(host, booted) })
  await runner.reloaded()

  await host.endSharedSessions()
  const sessions = sampleSessions(host)
  await runner.bundleLost(config.unbundled)
  await host.removeBundle()
  send({ leftBehind: Object.keys(host.bundle.configs()) })
  await runner.controls()
  send({ resumed: await host.inScenario((context) => resumeAll(context, sessions)) })
})
