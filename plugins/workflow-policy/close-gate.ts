import type { Context } from '@deepseek-ai/cordis'
import type { AgentStep } from '../../lib/dsh/agent.ts'
import { pluginMessage } from '../../lib/dsh/model.ts'
import type { Session } from '../../lib/dsh/session.ts'
import { rootSession } from '../../lib/dsh/session.ts'
import { checkAfterChildren, closeAtNextPrompt, type OpenWork } from '../shared/open-work.ts'
import type { Verification, VerifierService } from '../verifier/service.ts'
import { Config } from './config.ts'
import { record, stop } from './stop.ts'

const RULE = 'close_gate'

/** Root sessions with unproven HIGH-risk work. A reload must not clear them. */
const unproven = new WeakMap<Session, OpenWork>()

/** Runs the validators, unless each has a result from this turn that still holds. */
async function freshResults(
  verifier: VerifierService,
  { agent, turn, signal }: Omit<AgentStep, 'step'>,
): Promise<Verification[]> {
  const standing = (await verifier.evidence(agent.session)).filter((it) => it.fresh && it.turn === turn)
  return standing.length === verifier.config.validators.length ? standing : verifier.verify(agent, signal)
}

function whyOpen(unmet: readonly Verification[]): string {
  const found = unmet.map(({ validatorId, status, detail }) => `${validatorId}: ${status}, ${detail}`).join('\n')
  const nextStep = found
    ? `Fix this first. ${found}`
    : 'No validator is declared: add one to supreme-verifier.validators.'
  return `HIGH-risk work closes only on a fresh verifier PASS. ${nextStep}`
}

export function gateClose(ctx: Context): void {
  ctx.on('tools/result', (call, result) => {
    if (!call.agent || result.isError || ctx.supremePolicy.classifyToolRisk(call) !== 'HIGH') return
    const root = rootSession(ctx, call.agent.session)
    unproven.set(root, { sendBacks: unproven.get(root)?.sendBacks ?? 0, isAnswered: false })
  })

  closeAtNextPrompt(ctx, unproven)

  ctx.on('agent/turn-stopping', async (stopping) => {
    const { agent, turn } = stopping
    if (!unproven.has(agent.session)) return
    const verifier = ctx.get('supremeVerifier')
    const unmet = await checkAfterChildren(ctx, stopping, async () =>
      (verifier ? await freshResults(verifier, stopping) : []).filter(({ status }) => status !== 'PASS'),
    )
    if (!unmet) return
    const where = { sessionId: agent.id, turn }
    if (unmet.length === 0 && verifier?.config.validators.length) {
      unproven.delete(agent.session)
      return record(ctx, { event: RULE, outcome: 'closed', ...where })
    }

    const sentBack = unproven.get(agent.session)?.sendBacks ?? 0
    const reason = stop(ctx, { rule: RULE, reason: whyOpen(unmet) }, where)
    const canBeFixed = unmet.some(({ status }) => status === 'FAIL') && sentBack < (verifier?.config.maxRetries ?? 0)
    // A throw ends the turn as an error, which both apps show.
    if (!canBeFixed) throw new Error(reason)
    unproven.set(agent.session, { sendBacks: sentBack + 1, isAnswered: false })
    agent.steer(pluginMessage(Config.row, reason))
  })
}
