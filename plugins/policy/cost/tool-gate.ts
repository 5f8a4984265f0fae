import type { Context } from '@deepseek-ai/cordis'
import type { Session } from '../../../lib/dsh/session.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { apiRequestsOf, isSearchRequest, reachedApi, type WebOperation } from '../../../lib/dsh/web-billing.ts'
import { STORM_RULE } from '../../../lib/spend/limits.ts'
import { languageOf, stopMessage } from '../../../lib/stop-message.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import type { Accounts } from './accounts.ts'
import { stormReason } from './messages.ts'

/** The two ways that tools run up a bill: searches and fetches that DeepSeek bills, and storms of calls. */
export function gateToolSpend(ctx: Context, accounts: Accounts, { budget, searchUsd, lang }: PolicyConfig): void {
  const language = languageOf(lang)
  const audit = auditor(ctx, Config.row)

  ctx.tools.guard((call) => {
    const { name: tool, agent } = call
    const session = agent?.session
    if (session && accounts.activity.overflows(session) && budget.mode === 'enforce') {
      audit({ event: 'decision', decision: 'deny', rule: STORM_RULE, sessionId: session.id, tool })
      return stopMessage(STORM_RULE, stormReason(budget.toolStorm)[language], language)
    }
    const isBilled = tool === SEARCH_TOOL || apiRequestsOf(ctx, call) !== undefined
    if (!isBilled || searchUsd === 0) return undefined
    const { admitted, reason } = accounts.decide(accounts.webRoute(session), { session, tool })
    return admitted ? undefined : reason
  })

  function charge(operation: WebOperation, session: Session | undefined): void {
    const spent = { purpose: `web-${operation}`, usageIn: 0, usageCached: 0, usageOut: 0, costUsd: searchUsd }
    accounts.charge(accounts.webRoute(session), session, spent)
  }

  ctx.on('session/event', (session, event) => {
    if (isSearchRequest(event)) charge('search', session)
  })

  ctx.on('tools/execute', (call, next) => {
    const requests = apiRequestsOf(ctx, call)
    if (!requests) return next()
    return next().then((result) => {
      const sent = reachedApi(result) ? requests.count : 0
      for (let count = 0; count < sent; count++) charge(requests.operation, call.agent?.session)
      return result
    })
  })
}
