import { setTimeout as sleep } from 'node:timers/promises'
import { backoffMs, retryAfterMs } from '../../../lib/retry.ts'
import { codeOf, messageOf, parseJson } from '../../../lib/values.ts'
import type { ObservabilityConfig } from '../config.ts'
import type { Backend, Span } from './backends.ts'

const RETRYABLE_STATUSES = [429, 502, 503, 504]
const REQUEST_TIMEOUT_MS = 10_000
const LONGEST_WAIT_MS = 3_600_000
const MESSAGE_CHARS = 300

/** Why spans were dropped: a code, and what the server said. */
export interface Drop {
  count: number
  cause: string
  message?: string | undefined
}

/** `count` is the number of spans that the backend did not take. */
type Attempt = Drop & { isRetryable: boolean; retryAfterMs?: number | undefined }

type Sent = Awaited<ReturnType<Backend['request']>>

/** OTLP's `Status`, or its answer to an export. Langfuse says `error`. */
interface Answer {
  message?: unknown
  error?: unknown
  partialSuccess?: { rejectedSpans?: unknown; errorMessage?: unknown }
}

/** A server may quote the token that it refuses. */
function shownMessage(message: unknown, url: string, { headers }: Sent): string | undefined {
  if (typeof message !== 'string') return undefined
  const sent = [...Object.values(headers), ...new URL(url).searchParams.values()].join(' ').match(/\S{8,}/g) ?? []
  const hidden = sent.reduce((text, value) => text.replaceAll(value, '…'), message)
  return hidden.replace(/\s+/g, ' ').trim().slice(0, MESSAGE_CHARS) || undefined
}

async function post(url: string, request: Sent, signal: AbortSignal, count: number): Promise<Attempt> {
  try {
    // A redirect would carry the configured headers to another host.
    const response = await fetch(url, { ...request, signal, method: 'POST', redirect: 'manual' })
    const body = await response.text().catch(() => '')
    const answer = parseJson(body) as Answer | undefined
    if (response.ok) {
      const { rejectedSpans, errorMessage } = answer?.partialSuccess ?? {}
      const message = shownMessage(errorMessage, url, request)
      return { count: Number(rejectedSpans) || 0, cause: 'PARTIAL_SUCCESS', message, isRetryable: false }
    }
    return {
      count,
      cause: `HTTP_${response.status}`,
      message: shownMessage(answer ? (answer.message ?? answer.error) : body, url, request),
      isRetryable: RETRYABLE_STATUSES.includes(response.status),
      retryAfterMs: retryAfterMs(response.headers),
    }
  } catch (error) {
    return { count, cause: String(codeOf(error instanceof Error && error.cause) ?? 'NO_ANSWER'), isRetryable: true }
  }
}

/** Sends spans to one backend, in the background, one batch at a time. */
export function createExporter(
  backend: Backend,
  { batch, retry }: Pick<ObservabilityConfig, 'batch' | 'retry'>,
  onDrop: (drop: Drop) => void,
) {
  const queue: Span[] = []
  const closing = new AbortController()
  const expired = new AbortController()
  let timer: NodeJS.Timeout | undefined
  let draining: Promise<void> | undefined

  async function deliver(spans: Span[]): Promise<void> {
    const request = await backend.request(spans)
    for (let attempt = 1; ; attempt++) {
      const isLast = attempt >= retry.maxAttempts || expired.signal.aborted
      const signal = AbortSignal.any([expired.signal, AbortSignal.timeout(backend.timeoutMs ?? REQUEST_TIMEOUT_MS)])
      const result = await post(backend.url, request, signal, spans.length)
      if (result.count === 0) return
      // A backend that cannot be reached at exit gets no more of the user's time.
      const isUnreachableAtExit = closing.signal.aborted && !result.cause.startsWith('HTTP')
      if (!result.isRetryable || isLast || isUnreachableAtExit) return onDrop(result)
      const waitMs = Math.min(result.retryAfterMs ?? backoffMs(attempt, retry), LONGEST_WAIT_MS)
      // Exit cuts our own backoff short once, but never a wait that the backend asked for.
      const cutShort = result.retryAfterMs === undefined && !closing.signal.aborted ? closing.signal : expired.signal
      await sleep(waitMs, undefined, { signal: cutShort }).catch(() => {})
    }
  }

  async function drain(): Promise<void> {
    while (queue.length > 0) {
      const spans = queue.splice(0, batch.maxRecords)
      await deliver(spans).catch((error) => onDrop({ count: spans.length, cause: messageOf(error) }))
    }
  }

  function flush(): Promise<void> {
    clearTimeout(timer)
    timer = undefined
    draining ??= drain().finally(() => {
      draining = undefined
    })
    return draining
  }

  return {
    add(span: Span): void {
      if (queue.length >= batch.maxQueueRecords) onDrop({ count: 1, cause: 'QUEUE_FULL' })
      else if (queue.push(span) >= batch.maxRecords) void flush()
      else timer ??= setTimeout(flush, batch.flushIntervalMs).unref()
    },
    async close(): Promise<void> {
      closing.abort()
      const deadline = setTimeout(() => expired.abort(), batch.exitTimeoutMs)
      await flush()
      clearTimeout(deadline)
    },
  }
}
