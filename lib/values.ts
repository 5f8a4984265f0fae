export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** The code of a system error, such as `ENOENT`. */
export const codeOf = (error: unknown): unknown => (isRecord(error) ? error.code : undefined)

/** Undefined for text that is not JSON. The parser's message is dropped, because it quotes the text. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function isRegex(source: string, flags?: string): boolean {
  try {
    return Boolean(new RegExp(source, flags))
  } catch {
    return false
  }
}

/** Node's crypto takes milliseconds to load, and the quick commands hash nothing. */
export const sha256 = (data: string | Uint8Array): string =>
  process.getBuiltinModule('node:crypto').hash('sha256', data)

const sortKeys = (_key: string, value: unknown) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value

/** Equal for equal JSON values, whatever the order of their keys, and for all that nest deeper than the stack. */
export function hashValue(value: unknown): string {
  try {
    return sha256(JSON.stringify([value], sortKeys))
  } catch (error) {
    if (error instanceof RangeError) return sha256('')
    throw error
  }
}

export const DAY_MS = 86_400_000

/** Daily caps and daily files both turn over at midnight UTC. */
export const utcDay = (time: number): string => new Date(time).toISOString().slice(0, 10)

/** The value under `key`, which `create` makes the first time. */
export function getOrSet<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  const value = map.get(key) ?? create()
  // Set each time, so that a BoundedMap keeps what is in use.
  map.set(key, value)
  return value
}

/** A map that forgets its least recently set entry when it is full. */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  readonly capacity: number

  constructor(capacity: number) {
    super()
    this.capacity = capacity
  }

  override set(key: Key, value: Value): this {
    this.delete(key)
    if (this.size >= this.capacity) this.delete(this.keys().next().value as Key)
    return super.set(key, value)
  }
}

/** Such as `localhost`, `app.localhost`, `127.0.0.1`, `0.0.0.0` and `[::1]`. */
export const isLoopback = (host: string): boolean =>
  /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/.test(host)
