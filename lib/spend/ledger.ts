import { join } from 'node:path'
import * as v from 'valibot'
import { RouteMap } from '../dsh/routes.ts'
import { amount, optional, required } from '../fields.ts'
import { appendLines, readRecords, recordFiles } from '../store/jsonl.ts'
import { BoundedMap, messageOf, utcDay } from '../values.ts'

export const SpendRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  route: required('PROVIDER/MODEL.', v.string()),
  sessionId: optional('The session that asked.', v.string()),
  rootSessionId: optional('The session that a person started.', v.string()),
  purpose: optional('`session-title`, `compaction`, `web-search` or `web-fetch`.', v.string()),
  usageIn: required('Input tokens, cached ones included.', amount()),
  usageCached: required('Input tokens read from the cache.', amount()),
  usageOut: required('Output tokens.', amount()),
  costUsd: optional('Absent where the route has no known price.', amount()),
  estimated: optional('True when the provider reported no usage.', v.boolean()),
})

export type SpendRecord = v.InferOutput<typeof SpendRecord>

/** Checks just what sums rely on: a report reads millions of these. */
export const isSpendRecord = (record: Record<string, unknown>): record is SpendRecord =>
  typeof record.route === 'string' &&
  [record.ts, record.usageIn, record.usageCached, record.usageOut, record.costUsd ?? 0].every(
    (figure) => typeof figure === 'number' && figure >= 0,
  )

export interface Spend {
  usd: number
  tokens: number
}

export const NO_SPEND: Spend = { usd: 0, tokens: 0 }

const plus = ({ usd, tokens }: Spend, record: SpendRecord): Spend => ({
  usd: usd + (record.costUsd ?? 0),
  tokens: tokens + record.usageIn + record.usageOut,
})

export const spendFolder = (stateDir: string): string => join(stateDir, 'spend')

const dayFile = (time: number) => `${utcDay(time)}.jsonl`

interface Position {
  file: string
  offset: number
}

/**
 * What has been spent, in one append-only file a day. Every process appends its own requests
 * and reads on from where it stopped, so they share a cap with no lock.
 */
export class Ledger {
  readonly #folder: string
  readonly #sessions = new BoundedMap<string, Position & { spend: Spend }>(256)
  #today = { file: '', offset: 0, total: NO_SPEND, byRoute: new RouteMap<Spend>() }
  #unwritten: SpendRecord[] = []
  #provenFile = ''

  constructor(stateDir: string) {
    this.#folder = spendFolder(stateDir)
  }

  add(record: SpendRecord): void {
    this.#unwritten.push(record)
    this.writeFault(record.ts)
  }

  /** Writes the records that are waiting, or tests that today's file can be written. Returns the error while it cannot. */
  writeFault(now: number): string | undefined {
    const file = dayFile(now)
    if (this.#unwritten.length === 0 && this.#provenFile === file) return undefined
    try {
      appendLines(
        join(this.#folder, file),
        this.#unwritten.map((record) => JSON.stringify(record)),
      )
    } catch (error) {
      return messageOf(error)
    }
    this.#unwritten = []
    this.#provenFile = file
    return undefined
  }

  today(now: number): { total: Spend; byRoute: ReadonlyMap<string, Spend> } {
    const file = dayFile(now)
    if (this.#today.file !== file) this.#today = { file, offset: 0, total: NO_SPEND, byRoute: new RouteMap() }
    const today = this.#today
    this.#readOn(today, (record) => {
      today.total = plus(today.total, record)
      today.byRoute.set(record.route, plus(today.byRoute.get(record.route) ?? NO_SPEND, record))
    })
    return { total: this.#unwritten.reduce(plus, today.total), byRoute: today.byRoute }
  }

  /** A session with all its children, on every day since it began. */
  session(rootSessionId: string, startedAt: number): Spend {
    const session = this.#sessions.get(rootSessionId) ?? { file: dayFile(startedAt), offset: 0, spend: NO_SPEND }
    this.#sessions.set(rootSessionId, session)
    const count = (spend: Spend, record: SpendRecord) =>
      record.rootSessionId === rootSessionId ? plus(spend, record) : spend
    for (const file of recordFiles(this.#folder)) {
      if (file < session.file) continue
      if (file > session.file) Object.assign(session, { file, offset: 0 })
      this.#readOn(session, (record) => {
        session.spend = count(session.spend, record)
      })
    }
    return this.#unwritten.reduce(count, session.spend)
  }

  #readOn(position: Position, visit: (record: SpendRecord) => void): void {
    const file = join(this.#folder, position.file)
    position.offset = readRecords(file, (record) => isSpendRecord(record) && visit(record), position.offset).offset
  }
}
