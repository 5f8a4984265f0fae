import type { Context } from '@deepseek-ai/cordis'
import { messagesAnAgent, REPORT_TOOL, recipientOf, TEAM_LEAD } from '../../lib/dsh/delegation.ts'
import { delegatorOf, rootSessionId } from '../../lib/dsh/session.ts'
import { toolMatcher } from '../../lib/match/tools.ts'
import { type Audit, refuse } from '../shared/audit.ts'
import { Config, type WorkflowPolicyConfig } from './config.ts'

/** Looks only at tools that carry messages, so a file tool with a `to` argument is no contact. */
export function checkContacts(ctx: Context, config: WorkflowPolicyConfig, audit: Audit): void {
  const { allowedContacts, agentContactPolicy, commsToolNames } = config
  const isMessagingTool = toolMatcher(commsToolNames)
  ctx.tools.guard((call) => {
    const toAgent = messagesAnAgent(call)
    if (!call.agent || !(toAgent || isMessagingTool(call))) return undefined
    const { session } = call.agent
    const root = rootSessionId(ctx, session)
    const roleOf = (name: string | undefined) => (name === root || name === TEAM_LEAD ? 'root' : 'child')
    const recipient = call.name === REPORT_TOOL ? delegatorOf(session) : recipientOf(call)
    const senderNames = ['*', roleOf(session.id), session.id]
    const recipientNames = ['*', toAgent && roleOf(recipient), recipient]
    if (allowedContacts.some(({ from, to }) => senderNames.includes(from) && recipientNames.includes(to)))
      return undefined

    // The recipient's name is an argument, which the audit log never holds.
    const edge = `${roleOf(session.id)} to ${toAgent ? roleOf(recipient) : 'another recipient'}`
    const reason = `${Config.row}.allowedContacts has no entry for this message (${edge}). Put it in your own reply instead.`
    const monitored = agentContactPolicy !== 'DENY'
    const message = refuse(audit, { rule: 'agent_contact', reason, monitored }, { call, detail: edge })
    return monitored ? undefined : message
  })
}
