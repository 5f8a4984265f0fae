/** How dsh stores sessions: `ROOT/PROJECT/SESSION/`, holding a log for each format that the session has been in. */
import type { Context } from '@deepseek-ai/cordis'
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

const escaped = (text: string) =>
  text.replace(/[^\w.-]/g, (unit) => `~${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`)

/** The names of the project's folder and of the session's, where dsh demands to find the log with this header. */
export function placeOf({ id, cwd }: { id: string; cwd?: string }): [project: string, session: string] {
  const path = cwd
    ?.split(/[\\/:]+/)
    .map(escaped)
    .join('-')
    .replace(/^-+/, '')
  const project = path === undefined ? '_no-cwd' : `--${(path || 'root').slice(0, 251)}--`
  return [project, /^\.\.?$/.test(id) ? id.replaceAll('.', '~002E') : escaped(id)]
}

interface LogStore {
  root?: string
  list(): Promise<unknown>
  listSessionDirs(project: string): Promise<string[]>
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    sessionPersistence: { [original: symbol]: LogStore | undefined }
  }
}

/** Has dsh's own store of logs list up to `limit` sessions of another folder. Listing writes nothing. */
export async function listSessionsAt(ctx: Context, root: string, limit: number): Promise<void> {
  const store = ctx.get('sessionPersistence')?.[Symbol.for('cordis.original')]
  if (!store?.root) return
  let room = limit
  const view: LogStore = Object.assign(Object.create(store), {
    root,
    // This first pass would use up the limit, and the listing itself finds all that it does.
    ensureRootEncoding() {},
    async listSessionDirs(project: string) {
      const folders = (await store.listSessionDirs(project)).slice(0, Math.max(room, 0))
      room -= folders.length
      return folders
    },
  })
  await view.list()
}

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
