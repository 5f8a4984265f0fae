import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { pluginMessage } from '../../../lib/dsh/model.ts'
import { findSensitive } from '../../../lib/secrets/detect.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { isProbe } from '../../../lib/store/locations.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import { vouchedSteps } from '../tools/checks/guard.ts'
import type { Adviser } from '../tools/enforce.ts'
import { secretDetectors } from '../tools/scanner.ts'
import type { Outage } from './jev.ts'
import { jevJudge, scriptedJudge } from './judges.ts'
import { opinionOn } from './opinion.ts'
import { outageNotice } from './outages.ts'
import { submissionOf } from './submission.ts'

const MAX_SESSIONS = 256

export function secondOpinion(ctx: Context, policy: PolicyConfig): Adviser {
  const config = policy.secondOpinion
  const audit = auditor(ctx, Config.row)
  const detectors = secretDetectors(policy)
  const withoutSecrets = (text: string) => redact(text, findSensitive(text, detectors))
  const probabilityOf = isProbe() ? scriptedJudge(ctx) : jevJudge(ctx, config)
  const sessions = new BoundedMap<string | undefined, { revisions: number; told: Set<Outage> }>(MAX_SESSIONS)

  function announce(outage: Outage, agent: Agent | undefined): void {
    const notice = outageNotice(outage, config)[languageOf(policy.lang)]
    notify(notice)
    if (config.notifyInSession) agent?.inject(pluginMessage(Config.row, notice))
    audit({ event: 'second_opinion_unavailable', sessionId: agent?.session.id, errorClass: outage })
  }

  ctx.on('session/disposed', ({ id }) => void sessions.delete(id))

  return async ({ facts, place, rootId }, { agent, name: tool, callId }) => {
    if (!facts?.command?.analysis.unclear || vouchedSteps(facts).size === facts.steps.length) return undefined
    const session = sessions.get(rootId) ?? { revisions: 0, told: new Set() }
    sessions.set(rootId, session)
    const answer = await probabilityOf(await submissionOf(facts.command, place, config, withoutSecrets))
    if (answer === undefined) return undefined
    if (typeof answer === 'string') {
      if (!session.told.has(answer)) announce(answer, agent)
      session.told.add(answer)
      return undefined
    }
    const violation = opinionOn(answer, session.revisions, config)
    session.revisions = violation ? session.revisions + 1 : 0
    if (!violation)
      audit({
        event: 'decision',
        sessionId: agent?.session.id,
        tool,
        callId,
        decision: 'allow',
        rule: 'second_opinion',
      })
    return violation
  }
}
