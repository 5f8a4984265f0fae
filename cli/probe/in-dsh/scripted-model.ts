import type {
  ContentBlock,
  ModelAdapter,
  ModelFailure,
  ModelInfo,
  ModelRequest,
  Route,
  StreamChunk,
  Usage,
} from '../../../lib/dsh/model.ts'
import { routeName } from '../../../lib/dsh/model.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { grantRoute } from '../../../lib/spend/grants.ts'

/** Two, so that a failover has somewhere to go. Each serves a model of any name. */
export const SCRIPTED_PROVIDERS = ['supreme-probe', 'supreme-probe-2'] as const

export const scriptedRoute = (model: string, provider: string = SCRIPTED_PROVIDERS[0]): Route => ({ provider, model })

/** Granted in every scratch state. */
export const SCRIPTED_ROUTE = scriptedRoute('granted')

export const grantScripted = (state: string): void =>
  grantRoute(state, routeName(SCRIPTED_ROUTE), { dailyTokens: Number.MAX_SAFE_INTEGER })

export interface Reply {
  text?: string
  /** Default: a few words before each call, as a reasoning model gives. */
  reasoning?: string
  calls?: ToolCall[]
  /** Default: the least that the meter believes, so that it makes no estimate. */
  usage?: Usage
  /** Fail as a provider would. */
  failure?: ModelFailure
}

export interface SeenRequest extends ModelRequest {
  /** How many requests its session has already made in this turn. */
  step: number
  fromChild: boolean
  /** Everything that the model was shown, tool results included. */
  text: string
}

/** The session's replies in order, and after them "done". Children only say "done", unless a function decides. */
export type Script =
  readonly (Reply | ToolCall)[] | ((request: SeenRequest) => Promise<Reply | undefined> | Reply | undefined)

export async function replyTo(request: SeenRequest, script: Script): Promise<Reply | undefined> {
  if (typeof script === 'function') return script(request)
  const reply = request.fromChild ? undefined : script[request.step]
  return reply && 'name' in reply ? { calls: [reply] } : reply
}

const flatten = (content: readonly ContentBlock[]): string[] =>
  content.flatMap((block) => {
    if (block.type === 'tool-result') return flatten(block.content)
    return 'text' in block ? block.text : []
  })

export const shownText = ({ system = '', messages }: ModelRequest): string =>
  [system, ...messages.flatMap(({ content }) => flatten(content))].join('\n')

export function* chunksOf(reply: Reply = {}): Generator<StreamChunk> {
  const { text, calls = [], usage, failure } = reply
  const reasoning = reply.reasoning ?? (calls.length > 0 ? 'The task needs this call.' : '')
  if (failure) return yield { type: 'finish', reason: { kind: 'error', failure } }
  const blocks = calls.map(
    (call): ContentBlock => ({
      type: 'tool-call',
      id: `call_${crypto.randomUUID()}`,
      name: call.name,
      arguments: JSON.stringify(call.arguments),
    }),
  )
  if (text || calls.length === 0) blocks.unshift({ type: 'text', text: text ?? 'done' })
  if (reasoning) blocks.unshift({ type: 'reasoning', text: reasoning })
  for (const [index, block] of blocks.entries()) {
    yield { type: 'block-start', index, blockType: block.type }
    if ('text' in block) yield { type: `${block.type}-delta`, index, text: block.text }
    yield { type: 'block-end', index, block }
  }
  yield { type: 'usage', usage: usage ?? { inputTokens: 1, outputTokens: 1 } }
  yield { type: 'finish', reason: { kind: calls.length > 0 ? 'tool-calls' : 'stop' } }
}

const describe = (provider: string, model: string): ModelInfo => ({
  provider,
  id: model,
  name: model,
  // A request that uses up a whole budget must not bring on a compaction.
  context: { contextWindow: Number.MAX_SAFE_INTEGER },
  reasoning: { efforts: ['off', 'low', 'high', 'max'].map((id) => ({ id, name: id })) },
})

export const scriptedAdapter = (stream: ModelAdapter['stream']): ModelAdapter => ({
  providerInfo: (id) => ({ id, name: id }),
  providerRetryPolicy: () => undefined,
  imageRequestPricing: () => undefined,
  listModels: async (provider) => [describe(provider, SCRIPTED_ROUTE.model)],
  resolveModel: async (provider, model) => describe(provider, model),
  stream,
  prepareCall: async (provider, model) => ({ model: describe(provider, model), stream }),
})
