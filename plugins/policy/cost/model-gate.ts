import type { Context } from '@deepseek-ai/cordis'
import { type ModelRequest, promptTokens, type StreamChunk } from '../../../lib/dsh/model.ts'
import { isRefusal } from '../../../lib/dsh/model-failure.ts'
import { delegatorOf } from '../../../lib/dsh/session.ts'
import { notify } from '../../../lib/text.ts'
import type { Accounts } from './accounts.ts'
import type { CostApi } from './api.ts'
import { meter } from './meter.ts'

const refusalCode = (rule: string) => (/^(grant|budget)\./.test(rule) ? 'SUPREME_BUDGET' : 'SUPREME_ROUTE_DENIED')

/** Admits and meters every model request: the agent's, its children's, titles and compaction. */
export function gateModelRequests(ctx: Context, accounts: Accounts, costOf: CostApi['costOf']): void {
  let lastTold: string | undefined

  /** dsh shows nobody why a compaction or a workflow's child failed. */
  function tellOperator(reason: string): void {
    if (reason !== lastTold) notify(reason)
    lastTold = reason
  }

  async function* gate(request: ModelRequest, next: () => AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk> {
    const session = request.sessionId === undefined ? undefined : ctx.get('sessions')?.get(request.sessionId)
    const position = session && !request.purpose ? accounts.activity.positionOf(session) : undefined
    const { admitted, rule, reason, costClass } = accounts.decide(request, {
      session,
      steps: position && position.step - 1,
    })
    if (!admitted) {
      if (request.purpose === 'compaction' || (session && delegatorOf(session))) tellOperator(reason)
      yield { type: 'finish', reason: { kind: 'error', failure: { code: refusalCode(rule), message: reason } } }
      return
    }
    yield* meter(request, next, ({ estimated, ...reading }) => {
      const { usage, startedAt } = reading
      const costUsd = usage && costOf(request, usage, startedAt)
      if (usage) {
        accounts.charge(request, session, {
          purpose: request.purpose,
          usageIn: promptTokens(usage),
          usageCached: usage.cacheReadTokens ?? 0,
          usageOut: usage.outputTokens,
          costUsd,
          estimated: estimated || undefined,
        })
      }
      ctx.emit('supreme/model-call', { ...reading, request, session, position, rule, costClass, costUsd })
    })
  }

  ctx.on('llm/stream', gate)
  // Ahead of dsh's retry plugin, which can be set to retry everything.
  ctx.on('agent/request-error', async ({ failure }, next) => (isRefusal(failure) ? undefined : next()), {
    prepend: true,
  })
}
