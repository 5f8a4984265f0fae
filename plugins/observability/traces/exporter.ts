import { setTimeout as sleep } from 'node:timers/promises'
import { codeOf, messageOf } from '../../../lib/values.ts'
import type { ObservabilityConfig } from '../config.ts'
import type { Backend, Span } from './backends.ts'

const RETRYABLE_STATUSES = [429, 502, 503, 504]
const REQUEST_TIMEOUT_MS = 10_000

type Attempt = { rejected: number; cause: string } | { retryAfterMs: number | undefined; cause: string }

/** Retry-After is a number of seconds, or a date. */
export function retryAfterMs(header: string | null, now = Date.now()): number | undefined {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - now
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, 0), 3_600_000)
}

async function post(url: string, request: RequestInit, count: number): Promise<Attempt> {
  try {
    // A redirect would carry the configured headers to another host.
    const response = await fetch(url, { ...request, method: 'POST', redirect: 'manual' })
    const answer = (await response.json().catch(() => undefined)) as
      | { partialSuccess?: { rejectedSpans?: unknown } }
      | undefined
    if (response.ok) return { rejected: Number(answer?.partialSuccess?.rejectedSpans) || 0, cause: 'PARTIAL_SUCCESS' }
    const cause = `HTTP_${response.status}`
    if (!RETRYABLE_STATUSES.includes(response.status)) return { rejected: count, cause }
    return { retryAfterMs: retryAfterMs(response.headers.get('retry-after')), cause }
  } catch (error) {
    return { retryAfterMs: undefined, cause: String(codeOf(error instanceof Error && error.cause) ?? 'NO_ANSWER') }
  }
}

/** Sends spans to one backend, in the background, one batch at a time. */
export function createExporter(
  backend: Backend,
  { batch, retry }: Pick<ObservabilityConfig, 'batch' | 'retry'>,
  onDrop: (count: number, cause: string) => void,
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
      const signal = AbortSignal.any([expired.signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)])
      const result = await post(backend.url, { ...request, signal }, spans.length)
      if ('rejected' in result) return result.rejected > 0 ? onDrop(result.rejected, result.cause) : undefined
      // A backend that cannot be reached at exit gets no more of the user's time.
      if (isLast || (closing.signal.aborted && !result.cause.startsWith('HTTP')))
        return onDrop(spans.length, result.cause)
      const backoff =
        Math.min(retry.baseDelayMs * retry.factor ** (attempt - 1), retry.maxDelayMs) * (0.5 + Math.random() / 2)
      // Exit cuts our own backoff short once, but never a wait that the backend asked for.
      const cutShort = result.retryAfterMs === undefined && !closing.signal.aborted ? closing.signal : expired.signal
      await sleep(result.retryAfterMs ?? backoff, undefined, { signal: cutShort }).catch(() => {})
    }
  }

  async function drain(): Promise<void> {
    while (queue.length > 0) {
      const spans = queue.splice(0, batch.maxRecords)
      await deliver(spans).catch((error) => onDrop(spans.length, messageOf(error)))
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
      if (queue.length >= batch.maxQueueRecords) onDrop(1, 'QUEUE_FULL')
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
