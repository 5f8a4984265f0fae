/** The wait that an HTTP answer asks for. `retry-after-ms` wins over `Retry-After`, which is seconds or a date. */
export function retryAfterMs(headers: Headers, now = Date.now()): number | undefined {
  const numberIn = (name: string) => Number(headers.get(name)?.match(/^\d+(?:\.\d+)?$/)?.[0])
  const waits = [
    numberIn('retry-after-ms'),
    numberIn('retry-after') * 1000,
    Date.parse(headers.get('retry-after') ?? '') - now,
  ]
  const ms = waits.find(Number.isFinite)
  return ms && Math.max(ms, 0)
}

export interface Backoff {
  baseDelayMs: number
  factor: number
  maxDelayMs: number
}

/** The wait after the `attempt`-th try. It varies, so that clients that failed together do not come back together. */
export const backoffMs = (attempt: number, { baseDelayMs, factor, maxDelayMs }: Backoff): number =>
  Math.min(baseDelayMs * factor ** (attempt - 1), maxDelayMs) * (0.5 + Math.random() / 2)
