import type { Context } from '@deepseek-ai/cordis'
import { delegatorOf } from '../../../lib/dsh/session.ts'
import { asksNobody, type ToolExecution } from '../../../lib/dsh/tool-pipeline.ts'
import type { Refusal } from './messages.ts'

export type Answer = 'allowed-once' | Refusal

/** Asks directly, since a listener's `ask` would blame the user for refusals that no person made. */
export async function askPerson(ctx: Context, execution: ToolExecution, reason: string): Promise<Answer> {
  const { agent, name: toolName, callId, signal } = execution
  const approval = ctx.get('approval')
  if (!agent || !approval) return 'unavailable'
  if (asksNobody(approval, agent.session)) return delegatorOf(agent.session) ? 'child' : 'promptsOff'
  // dsh throws outside a turn, where no prompt can be shown.
  return approval.request({ agent, toolName, callId, reason, signal }).catch(() => 'unavailable')
}
