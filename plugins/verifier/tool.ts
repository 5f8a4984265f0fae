import type { Context } from '@deepseek-ai/cordis'
import * as v from 'valibot'
import type { Session } from '../../lib/dsh/session.ts'
import { VERIFY_TOOL } from '../../lib/vocabulary.ts'
import { sessionTool } from '../shared/session-tool.ts'
import type { Validator, VerifierConfig } from './config.ts'
import { describeResults } from './result.ts'
import type { Runner } from './runner.ts'

const idsOf = (validators: readonly Validator[]) => validators.map(({ id }) => id)

/** The model chooses among the declared validators, and never what they check. */
export function offerVerifyTool(
  ctx: Context,
  config: VerifierConfig,
  configOf: (session: Session) => VerifierConfig,
  run: Runner['run'],
): void {
  const toolFor = (offered: string[]) =>
    sessionTool({
      name: VERIFY_TOOL,
      description: "Run this project's declared checks on your work.",
      input: v.object({
        ids: v.optional(v.pipe(v.array(v.picklist(offered)), v.description('Left out, all of them.'))),
      }),
      async run({ ids }, session, signal) {
        const chosen = configOf(session).validators.filter(({ id }) => !ids?.length || ids.includes(id))
        return describeResults(await run(session, chosen, signal)) || 'No such check is declared any more.'
      },
    })
  if (config.validators.length > 0) ctx.tools.register(toolFor(idsOf(config.validators)))

  // A project's validators are offered to its own agents alone. dsh lists an agent's tools before `agent/pre-step`.
  const withdrawals = new Map<string, () => void>()
  function withdraw(id: string): void {
    withdrawals.get(id)?.()
    withdrawals.delete(id)
  }
  ctx.on('session/event', (session, { type }) => {
    if (type !== 'turn/start') return
    withdraw(session.id)
    const { validators } = configOf(session)
    const tools = validators.some(({ from }) => from) && ctx.get('agents')?.get(session.id)?.ctx.get('tools')
    if (tools) withdrawals.set(session.id, tools.register(toolFor(idsOf(validators))))
  })
  ctx.on('agent/disposed', ({ agent }) => withdraw(agent.id))
  ctx.effect(() => () => [...withdrawals.keys()].forEach(withdraw))
}
