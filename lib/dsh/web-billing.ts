import type { Context } from '@deepseek-ai/cordis'
import { STOCK_ROUTE } from './model.ts'
import { loggedRoute } from './model-choice.ts'
import { ACCOUNT_PROVIDER, KEY_PROVIDER } from './routes.ts'
import type { Session, SessionEvent } from './session.ts'
import { argumentOf, SEARCH_TOOL } from './tool-catalog.ts'
import type { ToolCall, ToolResult } from './tool-pipeline.ts'

export type WebOperation = 'search' | 'fetch'

/** The parts of 0.2's `web` service that say which provider answers. 0.1 has none that bills by the request. */
interface WebService {
  config?: Record<`${WebOperation}Provider`, { get(): string | undefined }>
  searchProviderEnv?: string
  fetchProviderEnv?: string
  searchProviders?: WebProviders
  fetchProviders?: WebProviders
}

type WebProviders = Map<string, { available(): boolean }>

declare module '@deepseek-ai/cordis' {
  interface Context {
    web: WebService
  }
}

/** Whether DeepSeek's search or fetch API serves the operation. With none named, dsh takes the one that is usable. */
function usesApi(ctx: Context, operation: WebOperation): boolean {
  const web = ctx.get('web')
  const api = `deepseek-${operation}-api`
  const named = web?.config?.[`${operation}Provider`]?.get() ?? web?.[`${operation}ProviderEnv`]
  return named === undefined ? Boolean(web?.[`${operation}Providers`]?.get(api)?.available()) : named === api
}

/** The requests that a call will send to DeepSeek's search or fetch API, which logs none of them. */
export function apiRequestsOf(ctx: Context, call: ToolCall): { operation: WebOperation; count: number } | undefined {
  if (call.name === 'web_fetch') return usesApi(ctx, 'fetch') ? { operation: 'fetch', count: 1 } : undefined
  if (call.name !== SEARCH_TOOL || !usesApi(ctx, 'search')) return undefined
  const queries = argumentOf(call, 'queries')
  return { operation: 'search', count: Array.isArray(queries) ? new Set(queries).size : 0 }
}

/** False where the call failed before it sent anything, as it does on bad arguments or with no key. */
export const reachedApi = (result: ToolResult): boolean =>
  !result.isError || ['WEB_PROVIDER_ERROR', 'WEB_ABORTED', 'TOOL_TIMEOUT'].includes(result.error.info?.code ?? '')

/** The stock search provider logs each request that it sends, which is billed as a request to this model. */
export const searchModelOf = (event: SessionEvent): string | undefined =>
  event.type === 'web/deepseek-search-llm-request' ? (event.data.body?.model ?? STOCK_ROUTE.model) : undefined

/** A session that talks through a signed-in account searches and fetches on that account. Any other uses the key. */
export const webPayerOf = (session: Session | undefined): string =>
  session && loggedRoute(session)?.provider === ACCOUNT_PROVIDER ? ACCOUNT_PROVIDER : KEY_PROVIDER
