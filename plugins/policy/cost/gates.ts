import type { Context } from '@deepseek-ai/cordis'
import { type ModelRequest, type StreamChunk, usageFields } from '../../../lib/dsh/model.ts'
import { isRefusal } from '../../../lib/dsh/model-failure.ts'
import { delegatorOf, type Session, sessionById } from '../../../lib/dsh/session.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { apiRequestsOf, isSearchRequest, reachedApi, type WebOperation } from '../../../lib/dsh/web-billing.ts'
import { STORM_RULE } from '../../../lib/spend/limits.ts'
import { costOf, pricingOf } from '../../../lib/spend/prices.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { notifyUnlessRepeated } from '../../../lib/text.ts'
import { auditor, refuse } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import type { Accounts } from './accounts.ts'
import { stormReason } from './messages.ts'
import { meter } from './meter.ts'

const refusalCode = (rule: string) => (/^(grant|budget)\./.test(rule) ? 'SUPREME_BUDGET' : 'SUPREME_ROUTE_DENIED')

/** Admits and meters every model request: the agent's, its children's, titles and compaction. */
export function gateModelRequests(ctx: Context, accounts: Accounts, { routes }: PolicyConfig): void {
  const tellOperator = notifyUnlessRepeated()

  async function* gate(request: ModelRequest, next: () => AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk> {
    const session = sessionById(ctx, request.sessionId)
    const position = session && !request.purpose ? accounts.activity.positionOf(session) : undefined
    const { admitted, rule, reason, costClass } = accounts.decide(request, {
      session,
      steps: position && position.step - 1,
    })
    if (!admitted) {
      // dsh shows nobody why a compaction or a workflow's child failed.
      if (request.purpose === 'compaction' || (session && delegatorOf(session))) tellOperator(reason)
      yield { type: 'finish', reason: { kind: 'error', failure: { code: refusalCode(rule), message: reason } } }
      return
    }
    yield* meter(request, next, ({ estimated, ...response }) => {
      const { usage, startedAt } = response
      const costUsd = usage && costOf(pricingOf(request, routes), usage, startedAt)
      if (usage) {
        accounts.charge(request, session, {
          purpose: request.purpose,
          ...usageFields(usage),
          costUsd,
          estimated: estimated || undefined,
        })
      }
      ctx.emit('supreme/model-call', { ...response, request, session, position, rule, costClass, costUsd })
    })
  }

  ctx.on('llm/stream', gate)
  // Ahead of dsh's retry plugin, which can be set to retry everything.
  ctx.on('agent/request-error', async ({ failure }, next) => (isRefusal(failure) ? undefined : next()), {
    prepend: true,
  })
}

/** Limits what tools cost: the searches and fetches that DeepSeek bills, and bursts of calls. */
export function gateToolSpend(ctx: Context, accounts: Accounts, { budget, searchUsd, lang }: PolicyConfig): void {
  const language = languageOf(lang)
  const audit = auditor(ctx, Config.row)

  ctx.tools.guard((call) => {
    const { name: tool, agent } = call
    const session = agent?.session
    if (session && accounts.activity.overflows(session) && budget.mode === 'enforce') {
      const reason = stormReason(budget.toolStorm)[language]
      return refuse(audit, { rule: STORM_RULE, reason, language }, { sessionId: session.id, tool })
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
