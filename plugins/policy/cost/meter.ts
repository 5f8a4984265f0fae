import type { ContentBlock, ModelFailure, ModelRequest, StreamChunk, Usage } from '../../../lib/dsh/model.ts'
import type { ModelCall } from '../../shared/audit.ts'

const CHARS_PER_TOKEN = 4

type MeteredResponse = Pick<ModelCall, 'startedAt' | 'latencyMs' | 'ttftMs' | 'content' | 'usage' | 'failure'> & {
  estimated: boolean
}

/** A stream that is cut off, or a provider that reports nothing, still costs money. */
const estimateUsage = ({ system, messages, tools }: ModelRequest, outputChars: number): Usage => ({
  inputTokens: Math.ceil(JSON.stringify([system, messages, tools]).length / CHARS_PER_TOKEN),
  outputTokens: Math.ceil(outputChars / CHARS_PER_TOKEN),
})

/** Passes a response through unchanged, and reports on it once, however it ends. */
export async function* meter(
  request: ModelRequest,
  respond: () => AsyncIterable<StreamChunk>,
  report: (response: MeteredResponse) => void,
): AsyncIterable<StreamChunk> {
  const startedAt = Date.now()
  const start = performance.now()
  const content: ContentBlock[] = []
  let ttftMs: number | undefined
  let usage: Usage | undefined
  let streamedChars = 0
  let finished = false

  function finish(failure: ModelFailure | undefined) {
    finished = true
    const hasUsage = Boolean(usage?.inputTokens || usage?.cacheReadTokens || usage?.outputTokens)
    const estimated = ttftMs !== undefined && !hasUsage
    if (estimated) usage = estimateUsage(request, Math.max(streamedChars, JSON.stringify(content).length))
    report({ startedAt, latencyMs: performance.now() - start, ttftMs, content, usage, estimated, failure })
  }

  try {
    for await (const chunk of respond()) {
      // Before the chunk is passed on, so that the next request already sees this one's spend.
      if (chunk.type === 'finish') finish('failure' in chunk.reason ? chunk.reason.failure : undefined)
      else if (chunk.type === 'usage') usage = chunk.usage
      else ttftMs ??= performance.now() - start
      if (chunk.type === 'block-end') content.push(chunk.block)
      if ('text' in chunk) streamedChars += chunk.text.length
      yield chunk
    }
  } finally {
    if (!finished) finish({ code: 'ABORTED', message: 'The response ended early.' })
  }
}
