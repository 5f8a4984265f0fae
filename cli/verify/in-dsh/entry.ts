import { afterBoot } from '../../probe/in-dsh/after-boot.ts'
import { observe, retryStopped } from '../../probe/in-dsh/observe.ts'
import { GATES } from '../gates/index.ts'
import { Climb } from './gate-runner.ts'
import { plantSecret, resumeAll, sampleSessions } from './stored-sessions.ts'

export const apply = afterBoot(async (theatre, send, assignment) => {
  const booted = await observe(theatre)
  send({ evidence: booted })
  // Where no tool call works, no canary could fire.
  if (booted.toolCall.outcome !== 'ran' && !booted.toolCall.stoppedBy) return

  const gates = GATES.filter(({ id }) => assignment.gates.includes(id))
  const climb = new Climb(theatre, booted, gates, send)
  send({ planted: await theatre.onStage(plantSecret) })
  await climb.asBooted()

  send({ evidence: await retryStopped(theatre, booted) })
  await climb.reloaded()

  const sessions = sampleSessions(theatre)
  await climb.bundleLost(assignment.unbundled)
  await theatre.removeBundle()
  send({ leftBehind: Object.keys(theatre.bundle.configs()) })
  await climb.controls()
  send({ resumed: await theatre.onStage((stage) => resumeAll(stage, sessions)) })
})
