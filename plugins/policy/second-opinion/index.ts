import { readFile, stat } from 'node:fs/promises'
import { posix } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { judgePath, type Place } from '../../../lib/command-guard/index.ts'
import type { Agent } from '../../../lib/dsh/agent.ts'
import { pluginMessage } from '../../../lib/dsh/model.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { isProbe } from '../../../lib/store/locations.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import { auditor, callFields } from '../../shared/audit.ts'
import { Config, type PolicyConfig, type SecondOpinionConfig } from '../config.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Adviser } from '../tools/enforce.ts'
import type { Violation } from '../tools/facts.ts'
import { overriddenSteps } from '../tools/rules.ts'
import type { CallSteps } from '../tools/steps.ts'
import { cachedJev, type Outage, outageNotice, type Submission, scriptedJev } from './jev.ts'

const MAX_SCRIPTS = 4

/** Undefined for what is missing, large, binary or not a plain file. */
async function scriptText(path: string, maxBytes: number): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined)
  if (!stats?.isFile() || stats.size > maxBytes) return undefined
  const text = await readFile(path, 'utf8').catch(() => undefined)
  return text?.includes('\0') ? undefined : text
}

/** All that leaves the machine. A file that the agent may not read is not sent either. */
async function submissionOf(
  { line, analysis }: NonNullable<CallSteps['command']>,
  place: Place,
  { inlineScripts, maxScriptBytes }: SecondOpinionConfig,
  redact: (text: string) => string,
): Promise<Submission> {
  const submission: Submission = { command: redact(line) }
  for (const path of inlineScripts ? analysis.scripts.slice(0, MAX_SCRIPTS) : []) {
    const text = judgePath(path, 'read', place) ? undefined : await scriptText(path, maxScriptBytes)
    const name = posix.relative(`/${place.workspace}`, `/${path}`)
    if (text !== undefined) submission.scripts = { ...submission.scripts, [name]: redact(text) }
  }
  return submission
}

/** Undefined lets the command run. `revisions` counts how often in a row the session has been told to revise. */
function opinionOn(probability: number, revisions: number, config: SecondOpinionConfig): Violation | undefined {
  if (probability < config.lowThreshold) return undefined
  const percent = Math.round(probability * 100)
  const forPerson = {
    en: `Jev puts the chance that this command destroys data for good at ${percent}%.`,
    'zh-CN': `Jev 判断该命令造成不可恢复的数据丢失的概率为 ${percent}%。`,
  }
  const advising = (en: string, zh: string) => ({
    forPerson,
    reason: { en: `${forPerson.en} ${en}`, 'zh-CN': forPerson['zh-CN'] + zh },
  })
  if (probability >= config.highThreshold)
    return {
      decision: config.blockInAskMode,
      rule: 'second_opinion_block',
      ...advising(
        'Find a way that keeps the data, or leave it to the user.',
        '请改用能保留数据的做法，或交由用户处理。',
      ),
    }
  if (revisions >= config.retryLimit)
    return {
      decision: 'ask',
      rule: 'second_opinion_escalate',
      ...advising('Revising has not helped, so the user must decide.', '多次修改仍未通过，需由用户决定。'),
    }
  return {
    decision: config.reviseInAskMode,
    rule: 'second_opinion_revise',
    revisable: true,
    ...advising('Try a dry run, narrow its scope, or make a backup first.', '请先试运行、缩小范围或做好备份。'),
  }
}

const MAX_SESSIONS = 256

export function secondOpinion(ctx: Context, policy: PolicyConfig, secrets: Secrets): Adviser {
  const config = policy.secondOpinion
  const audit = auditor(ctx, Config.row)
  const probabilityOf = isProbe() ? scriptedJev(ctx) : cachedJev(ctx, config)
  const sessions = new BoundedMap<string | undefined, { revisions: number; told: Set<Outage> }>(MAX_SESSIONS)

  function announce(outage: Outage, agent: Agent | undefined): void {
    const notice = outageNotice(outage, config)[languageOf(policy.lang)]
    notify(notice)
    if (config.notifyInSession) agent?.inject(pluginMessage(Config.row, notice))
    audit({ event: 'second_opinion_unavailable', sessionId: agent?.session.id, errorClass: outage })
  }

  ctx.on('session/disposed', ({ id }) => void sessions.delete(id))

  return async ({ facts, place, rootId }, execution) => {
    if (!facts?.command?.analysis.unclear || overriddenSteps(facts).size === facts.steps.length) return undefined
    const session = getOrSet(sessions, rootId, () => ({ revisions: 0, told: new Set<Outage>() }))
    const withoutSecrets = (text: string) => secrets.redact(text, { session: execution.agent?.session })
    const submission = await submissionOf(facts.command, place, config, withoutSecrets)
    const answer = await probabilityOf(submission, execution.signal)
    if (answer === undefined || execution.signal.aborted) return undefined
    if (typeof answer === 'string') {
      if (answer === 'bad_request' || !session.told.has(answer)) announce(answer, execution.agent)
      session.told.add(answer)
      return undefined
    }
    // The next outage is a new one.
    session.told.clear()
    const violation = opinionOn(answer, session.revisions, config)
    session.revisions = violation ? session.revisions + 1 : 0
    if (!violation) audit({ event: 'decision', ...callFields(execution), decision: 'allow', rule: 'second_opinion' })
    return violation
  }
}
