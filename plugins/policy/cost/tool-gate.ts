import type { Context } from '@deepseek-ai/cordis'
import { isSearchRequest } from '../../../lib/dsh/session.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { auditor } from '../../shared/audit.ts'
import { stopMessage } from '../../shared/stop-message.ts'
import { Config, type PolicyConfig } from '../config.ts'
import { languageOf } from '../language.ts'
import type { Accounts } from './accounts.ts'
import { STORM_RULE } from './limits.ts'
import { stormReason } from './messages.ts'

/** The two ways that tools run up a bill: web search, which calls a model on its own, and storms of calls. */
export function gateToolSpend(ctx: Context, accounts: Accounts, { budget, searchUsd, lang }: PolicyConfig): void {
  const language = languageOf(lang)
  const audit = auditor(ctx, Config.row)

  ctx.tools.guard(({ name: tool, agent }) => {
    const session = agent?.session
    if (session && accounts.activity.overflows(session) && budget.mode === 'enforce') {
      audit({ event: 'decision', decision: 'deny', rule: STORM_RULE, sessionId: session.id, tool })
      return stopMessage(STORM_RULE, stormReason(budget.toolStorm)[language], language)
    }
    if (tool !== SEARCH_TOOL || searchUsd === 0) return undefined
    const { admitted, reason } = accounts.decide(accounts.searchRoute(), { session, tool })
    return admitted ? undefined : reason
  })

  ctx.on('session/event', (session, event) => {
    if (!isSearchRequest(event)) return
    const spent = { purpose: 'web-search', usageIn: 0, usageCached: 0, usageOut: 0, costUsd: searchUsd }
    accounts.charge(accounts.searchRoute(), session, spent)
  })
}
