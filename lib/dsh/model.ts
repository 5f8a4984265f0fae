import { KEY_PROVIDER } from './routes.ts'

/** A provider and one of its models: the unit that is priced, granted and routed. */
export interface Route {
  provider: string
  model: string
}

/** dsh's default model, which its built-in web search calls too. */
export const STOCK_ROUTE: Route = { provider: KEY_PROVIDER, model: 'deepseek-flash' }

export const routeName = ({ provider, model }: Route): string => `${provider}/${model}`

/** Model ids may hold slashes, so only the first one separates. */
export function parseRoute(name: string): Route | undefined {
  const [, provider, model] = /^([^\s/]+)\/(\S+)$/.exec(name) ?? []
  return provider && model ? { provider, model } : undefined
}

/** The counts are disjoint: `inputTokens` leaves out cached ones. Reasoning is part of the output. */
export interface Usage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
  reasoningTokens?: number
}

/** Usage as our records hold it, where `usageIn` includes the cached tokens. */
export function usageFields({ inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 }: Usage) {
  return {
    usageIn: inputTokens + cacheReadTokens + cacheWriteTokens,
    usageCached: cacheReadTokens,
    usageOut: outputTokens,
  }
}

export interface ModelFailure {
  code: string
  message: string
  status?: number
  providerRetryAfterMs?: number
}

export type ContentBlock =
  | { type: 'text' | 'reasoning'; text: string }
  | { type: 'image' }
  | { type: 'tool-call'; id: string; name: string; arguments: string }
  | ToolResultBlock

interface ToolResultBlock {
  type: 'tool-result'
  toolCallId: string
  content: ContentBlock[]
  isError?: boolean
}

export interface Message {
  id: string
  role: string
  content: ContentBlock[]
  /** 0.1 gives all its own plugins the kind `plugin`, and names them apart. */
  source: { kind: string; plugin?: string }
}

/** A tool's result is a block of a user message on 0.1, and a message of its own on 0.2. */
export function toolResultIn(message: Pick<Message, 'role' | 'content'>): ToolResultBlock | undefined {
  if (message.role === 'tool') return { type: 'tool-result', toolCallId: '', ...message }
  return message.content.find((block) => block.type === 'tool-result')
}

/** A message's content, the same on both lines. */
export function blocksOf(message: Pick<Message, 'role' | 'content'>): ContentBlock[] {
  const result = message.role === 'tool' && toolResultIn(message)
  return result ? [result] : message.content
}

export const textOf = (content: readonly ContentBlock[]): string =>
  content.map((block) => (block.type === 'text' ? block.text : '')).join('')

/** A message from one of our plugins to the model. Newer dsh releases reject the bare source kind `plugin`. */
export const pluginMessage = (plugin: string, text: string): Message => ({
  id: crypto.randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: `plugin:${plugin}` },
})

export const isFromPlugin = ({ source }: Message, plugin: string): boolean => source.kind === `plugin:${plugin}`

export type FinishReason =
  { kind: 'stop' | 'tool-calls' | 'max-tokens' } | { kind: 'aborted' | 'error'; failure: ModelFailure }

export type StreamChunk =
  | { type: 'block-start'; index: number; blockType: ContentBlock['type'] }
  | { type: 'text-delta' | 'reasoning-delta'; index: number; text: string }
  | { type: 'tool-call-delta'; index: number; argumentsDelta: string }
  | { type: 'block-end'; index: number; block: ContentBlock }
  | { type: 'usage'; usage: Usage }
  | { type: 'finish'; reason: FinishReason }

export interface RequestConfig extends Route {
  reasoningEffort?: string
}

export interface ModelRequest extends RequestConfig {
  messages: Message[]
  system?: string
  tools?: { name: string; description: string; parameters: object }[]
  signal?: AbortSignal
  sessionId?: string
  /** Absent on the agent loop's own requests. */
  purpose?: 'compaction' | 'session-title'
}

export interface ModelInfo {
  provider: string
  id: string
  name: string
  context?: { contextWindow: number }
  reasoning?: { efforts: readonly { id: string; name: string }[] }
}

export interface ModelAdapter {
  providerInfo(provider: string): { id: string; name: string }
  providerRetryPolicy(provider: string): undefined
  /** 0.2 asks whenever it measures a conversation. */
  imageRequestPricing(provider: string): undefined
  listModels(provider: string): Promise<ModelInfo[]>
  resolveModel(provider: string, model: string): Promise<ModelInfo>
  stream(request: ModelRequest): AsyncIterable<StreamChunk>
  /** What 0.2 calls in place of `stream`. */
  prepareCall(provider: string, model: string): Promise<{ model: ModelInfo; stream: ModelAdapter['stream'] }>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    llm: {
      registerAdapter(providers: string[], adapter: ModelAdapter): () => void
      /** Rejects a model, or a setting of it, that its provider does not have. */
      resolveCallConfig(config: Route): Promise<unknown>
      listProviders(): { id: string; name: string }[]
      listModels(provider: string): Promise<ModelInfo[]>
      resolveModelInfo(provider: string, model: string): Promise<ModelInfo>
      stream(request: ModelRequest): AsyncIterable<StreamChunk>
    }
    agentDefaultModel: { currentSelection(): RequestConfig }
  }
  interface Events {
    'llm/stream'(request: ModelRequest, next: () => AsyncIterable<StreamChunk>): AsyncIterable<StreamChunk>
  }
}
