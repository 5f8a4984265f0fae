import { afterBoot } from '../../probe/in-dsh/after-boot.ts'
import { observe, retryStopped } from '../../probe/in-dsh/observe.ts'
import { GATES } from '../gates/index.ts'
import { GateRunner } from './gate-runner.ts'
import { plantSecret, resumeAll, sampleSessions } from './stored-sessions.ts'

export const apply = afterBoot(async (host, send, assignment) => {
  const booted = await observe(host)
  send({ evidence: booted })
  // Where no tool call works, no canary could fire.
  if (booted.toolCall.outcome !== 'ran' && !booted.toolCall.stoppedBy) return

  const gates = GATES.filter(({ id }) => assignment.gates.includes(id))
  const runner = new GateRunner(host, booted, gates, send)
  send({ planted: await host.inScenario(plantSecret) })
  await runner.asBooted()

  send({ evidence: await retryStopped(host, booted) })
  await runner.reloaded()

  const sessions = sampleSessions(host)
  await runner.bundleLost(assignment.unbundled)
  await host.removeBundle()
  send({ leftBehind: Object.keys(host.bundle.configs()) })
  await runner.controls()
  send({ resumed: await host.inScenario((context) => resumeAll(context, sessions)) })
})
