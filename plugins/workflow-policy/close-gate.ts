import type { Context } from '@deepseek-ai/cordis'
import { rootSession, type Session } from '../../lib/dsh/session.ts'
import { getOrSet } from '../../lib/values.ts'
import { type Audit, refuse } from '../shared/audit.ts'
import { onEveryCall } from '../shared/tool-calls.ts'
import { checkAtTurnEnd, type OpenWork, type TurnStop } from '../shared/turn-end.ts'
import type { Verification, VerifierService } from '../verifier/service.ts'
import { Config } from './config.ts'

const RULE = 'close_gate'

/** Root sessions with unproven HIGH-risk work. A reload must not clear them. */
const unproven = new WeakMap<Session, OpenWork>()

const NO_VALIDATOR = {
  rule: RULE,
  reason:
    'HIGH-risk work closes only on a fresh verifier PASS. No validator is declared: add one to supreme-verifier.validators.',
}

/** Runs the validators, unless each has a result from this turn that still holds. */
async function failuresOf(verifier: VerifierService, { agent, turn, signal }: TurnStop): Promise<Verification[]> {
  const fresh = (await verifier.evidence(agent.session)).filter((result) => result.fresh && result.turn === turn)
  const { validators } = verifier.configOf(agent.session)
  const results = fresh.length === validators.length ? fresh : await verifier.verify(agent, signal)
  return results.filter(({ status }) => status !== 'PASS')
}

export function gateClose(ctx: Context, audit: Audit): void {
  onEveryCall(ctx, 'tools/result', (call, result) => {
    if (!call.agent || result.isError || ctx.supremePolicy.classifyToolRisk(call) !== 'HIGH') return
    const open = getOrSet(unproven, rootSession(ctx, call.agent.session), () => ({ retries: 0, isReported: false }))
    open.isReported = false
  })

  checkAtTurnEnd<OpenWork, Verification>(ctx, Config.row, unproven, async (stop) => {
    const where = { sessionId: stop.agent.id, turn: stop.turn }
    const verifier = ctx.get('supremeVerifier')
    if (!verifier?.configOf(stop.agent.session).validators.length) throw new Error(refuse(audit, NO_VALIDATOR, where))
    return {
      maxRetries: verifier.config.maxRetries,
      run: () => failuresOf(verifier, stop),
      isFixable: ({ status }) => status === 'FAIL',
      onPass() {
        unproven.delete(stop.agent.session)
        audit({ event: RULE, outcome: 'closed', ...where })
      },
      onFail(failures) {
        const found = failures.map(({ validatorId, status, detail }) => `${validatorId}: ${status}, ${detail}`)
        const reason = `HIGH-risk work closes only on a fresh verifier PASS. Fix this first. ${found.join('\n')}`
        return refuse(audit, { rule: RULE, reason }, where)
      },
    }
  })
}
