/** How dsh stores sessions: `ROOT/PROJECT/SESSION/`, holding a log for each format that the session has been in. */
import type { Line } from './line.ts'

export const SESSIONS_MODULE = 'dsh-session-persistence-jsonl'

const LOG_NAME = /^session(?:\.v([1-9]\d*))?\.jsonl(\.zstd)?$/

interface LogName {
  /** 0.1 writes and reads format 0 only. */
  format: number
  compressed: boolean
}

export function parseLogName(name: string): LogName | undefined {
  const [matched, format = 0, suffix] = name.match(LOG_NAME) ?? []
  return matched ? { format: Number(format), compressed: Boolean(suffix) } : undefined
}

export const readsFormat = (line: Line, format: number): boolean => line === '0.2' || format === 0

interface StoredEvent {
  type: string
  ignorable?: boolean
}

interface SessionPackage {
  KNOWN_SESSION_EVENT_TYPES: ReadonlySet<string>
  SESSION_FORMAT_VERSION: number
  /** Only on 0.1, where one row may hold many events. */
  decodeStorageRecord?(row: unknown): StoredEvent[]
}

interface Migration {
  decodeRow(row: unknown): void
}

interface CatalogPackage {
  historicalSessionFormatCatalog: { createRestore(header: unknown, options: object): Migration }
}

/** Takes a log's rows in order, and gives the type of an event that dsh neither knows nor may ignore. */
type RowJudge = (row: StoredEvent) => string | undefined

/** Judges logs with dsh's own packages, which `load` imports by name. `header` is a log's first row. */
export async function logJudge(
  load: (name: string) => Promise<unknown>,
  header: object,
  format: number,
): Promise<RowJudge> {
  const session = (await load('@deepseek-ai/dsh-session')) as SessionPackage
  if (session.decodeStorageRecord || format >= session.SESSION_FORMAT_VERSION) {
    const isForeign = ({ type, ignorable }: StoredEvent) => !ignorable && !session.KNOWN_SESSION_EVENT_TYPES.has(type)
    return (row) => (session.decodeStorageRecord?.(row) ?? [row]).find(isForeign)?.type
  }
  // An older format has event types of its own, which only its migration knows.
  const catalog = (await load('@deepseek-ai/dsh-session-format-catalog')) as CatalogPackage
  let migration: Migration | undefined
  return (row) => {
    try {
      migration ??= catalog.historicalSessionFormatCatalog.createRestore(header, { recovery: 'strict' })
      migration.decodeRow(row)
      return undefined
    } catch (error) {
      if (/unknown .*event type/.test(String(error))) return row.type
      throw error
    }
  }
}
