import type { Context } from '@deepseek-ai/cordis'
import { type ModelRequest, type StreamChunk, usageFields } from '../../../lib/dsh/model.ts'
import { isRefusal } from '../../../lib/dsh/model-failure.ts'
import { delegatorOf, type Session, sessionById } from '../../../lib/dsh/session.ts'
import { SEARCH_TOOL } from '../../../lib/dsh/tool-catalog.ts'
import { apiRequestsOf, reachedApi, searchModelOf, type WebOperation } from '../../../lib/dsh/web-billing.ts'
import { stormReason } from '../../../lib/operator/limits.ts'
import { STORM_RULE } from '../../../lib/spend/limits.ts'
import { meter } from '../../../lib/spend/meter.ts'
import { API_REQUEST_USD, costOf, SEARCH_USAGE, searchCost } from '../../../lib/spend/prices.ts'
import { notifyUnlessRepeated } from '../../../lib/text.ts'
import { auditor, refuse } from '../../shared/audit.ts'
import { onEveryCall } from '../../shared/tool-calls.ts'
import { Config, type PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import type { Accounts } from './accounts.ts'
import { explainRefusedCompaction } from './compact.ts'

const refusalCode = (rule: string) => (/^(grant|budget)\./.test(rule) ? 'SUPREME_BUDGET' : 'SUPREME_ROUTE_DENIED')

/** Admits and meters every model request: the agent's, its children's, titles and compaction. */
export function gateModelRequests(ctx: Context, accounts: Accounts): void {
  const tellOperator = notifyUnlessRepeated()
  const refusedCompaction = explainRefusedCompaction(ctx)

  async function* gate(request: ModelRequest, next: () => AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk> {
    const session = sessionById(ctx, request.sessionId)
    const { purpose } = request
    const position = session && !purpose ? accounts.activity.positionOf(session) : undefined
    const { admitted, rule, reason, costClass, pricing } = accounts.decide(request, {
      session,
      purpose,
      steps: position && position.step - 1,
    })
    if (!admitted) {
      // dsh shows nobody why a compaction or a workflow's child failed.
      if (purpose === 'compaction' || (session && delegatorOf(session))) tellOperator(reason)
      if (purpose === 'compaction' && session) refusedCompaction(session, reason)
      yield { type: 'finish', reason: { kind: 'error', failure: { code: refusalCode(rule), message: reason } } }
      return
    }
    yield* meter(request, next, ({ estimated, ...response }) => {
      const { usage, startedAt } = response
      const costUsd = usage && costOf(pricing, usage, startedAt)
      if (usage) {
        accounts.charge(request, session, {
          purpose,
          ...usageFields(usage),
          usageCacheWrite: usage.cacheWriteTokens || undefined,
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
export function gateToolSpend(ctx: Context, accounts: Accounts, config: PolicyConfig): void {
  const { budget, routes, searchUsd } = config
  const audit = auditor(ctx, Config.row)

  ctx.tools.guard((call) => {
    const { name: tool, agent } = call
    const session = agent?.session
    if (session && accounts.activity.overflows(session) && budget.mode === 'enforce') {
      const language = languageIn(ctx, config, session)
      const reason = stormReason(budget.toolStorm)[language]
      return refuse(audit, { rule: STORM_RULE, reason, language }, { call })
    }
    const isBilled = tool === SEARCH_TOOL || apiRequestsOf(ctx, call) !== undefined
    if (!isBilled || searchUsd === 0) return undefined
    const { admitted, reason } = accounts.decide(accounts.webRoute(session), { session, call })
    return admitted ? undefined : reason
  })

  function chargeFlat(operation: WebOperation, session: Session | undefined): void {
    const spent = { usageIn: 0, usageCached: 0, usageOut: 0, costUsd: searchUsd ?? API_REQUEST_USD }
    accounts.charge(accounts.webRoute(session), session, { purpose: `web-${operation}`, ...spent })
  }

  ctx.on('session/event', (session, event) => {
    const model = searchModelOf(event)
    if (model === undefined) return
    if (searchUsd !== undefined) return chargeFlat('search', session)
    const route = accounts.webRoute(session)
    const costUsd = searchCost({ provider: route.provider, model }, routes, Date.now())
    accounts.charge(route, session, { purpose: 'web-search', ...usageFields(SEARCH_USAGE), costUsd, estimated: true })
  })

  onEveryCall(ctx, 'tools/execute', (call, next) => {
    const requests = apiRequestsOf(ctx, call)
    if (!requests) return next()
    return next().then((result) => {
      const sent = reachedApi(result) ? requests.count : 0
      for (let count = 0; count < sent; count++) chargeFlat(requests.operation, call.agent?.session)
      return result
    })
  })
}
