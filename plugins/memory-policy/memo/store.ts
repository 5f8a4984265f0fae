import { BoundedMap } from '../../../lib/values.ts'

/** With the default number of entries, this keeps the memo to a few tens of megabytes at worst. */
const MAX_RESULT_CHARS = 1 << 17

interface Entry {
  sessionId: string
  json: string
  expiresAt: number
}

/** Tool results by key, each until it expires or is the least recently used. */
export class MemoStore {
  readonly #entries: BoundedMap<string, Entry>

  constructor(capacity: number) {
    this.#entries = new BoundedMap(capacity)
  }

  get(key: string, now: number): { value: unknown } | undefined {
    const entry = this.#entries.get(key)
    if (!entry || entry.expiresAt <= now) return undefined
    this.#entries.set(key, entry)
    return { value: JSON.parse(entry.json) }
  }

  set(key: string, value: unknown, sessionId: string, expiresAt: number): void {
    const json = JSON.stringify(value)
    if (json.length <= MAX_RESULT_CHARS) this.#entries.set(key, { sessionId, json, expiresAt })
  }

  release(sessionId: string): void {
    for (const [key, entry] of this.#entries) if (entry.sessionId === sessionId) this.#entries.delete(key)
  }
}
