import { join } from 'node:path'
import * as v from 'valibot'
import { amount, optional, required } from '../fields.ts'
import { appendRecord, readRecords } from '../store/jsonl.ts'
import { utcDay } from '../values.ts'
import { isReached, isSameLimit, type Limit, type LimitName, PERIODS, UNITS } from './limits.ts'

const common = {
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
}

const limitName = {
  rule: required('The limit, such as `grant.dailyUsd` or `budget.monthlyUsd`.', v.string()),
  route: optional('The route of a grant.', v.string()),
  sessionId: optional('The session, for a limit that each has of its own.', v.string()),
  project: optional('The project whose file sets it.', v.string()),
}

const Addition = v.object({
  ...common,
  event: required('`allow today` raised a limit until the end of this UTC day.', v.literal('added')),
  ...limitName,
  amount: required('By how much.', amount()),
})

const Crossing = v.object({
  ...common,
  event: required('A limit came near, or was reached.', v.picklist(['near', 'reached'])),
  id: required('Tells the process that noted it first.', v.string()),
  ...limitName,
  unit: required('What the figures count.', v.picklist(UNITS)),
  period: required('What they are counted over.', v.picklist(PERIODS)),
  used: required('How much was used.', amount()),
  cap: required('The cap, with what was added.', amount()),
  added: required('What `allow today` had added.', amount()),
  isEnforced: required('False under `mode: monitor`.', v.boolean()),
  isAlerted: required('Whether the process had a webhook to tell.', v.boolean()),
})

const AlertFailure = v.object({
  ...common,
  event: required('The webhook did not take an alert.', v.literal('alert-failed')),
  error: required('The status or the code of the error.', v.string()),
})

/** One line of `limits/<month>.jsonl`. */
export const LimitRecord = v.variant('event', [Addition, Crossing, AlertFailure])

type LimitRecord = v.InferOutput<typeof LimitRecord>
type Crossing = v.InferOutput<typeof Crossing>

const isCrossing = (record: LimitRecord): record is Crossing => record.event === 'near' || record.event === 'reached'

/** A monthly limit is crossed once a month. Any other can be crossed again the next day. */
const isCurrent = ({ period, ts }: Crossing, now: number) => period === 'month' || utcDay(ts) === utcDay(now)

/** What happened to the home's limits this month, shared by its processes as the ledger is. */
export class LimitLog {
  readonly #folder: string
  #month = { file: '', offset: 0, records: [] as LimitRecord[] }

  constructor(stateDir: string) {
    this.#folder = join(stateDir, 'limits')
  }

  #fileAt(time: number): string {
    return join(this.#folder, `${utcDay(time).slice(0, 7)}.jsonl`)
  }

  #append(record: LimitRecord): void {
    appendRecord(this.#fileAt(record.ts), record)
  }

  #records(now: number): readonly LimitRecord[] {
    if (this.#month.file !== this.#fileAt(now)) this.#month = { file: this.#fileAt(now), offset: 0, records: [] }
    const month = this.#month
    try {
      month.offset = readRecords(
        month.file,
        (line) => v.is(LimitRecord, line) && month.records.push(line),
        month.offset,
      ).offset
    } catch {
      // The log only ever raises a limit, so it is safe to go on without it.
    }
    return month.records
  }

  add({ rule, route, sessionId, project }: LimitName, amount: number, now: number): void {
    this.#append({ v: 1, ts: now, event: 'added', rule, route, sessionId, project, amount })
  }

  /** What has been added to each limit today. */
  additions(now: number): (limit: LimitName) => number {
    const added = this.#records(now).filter((record) => record.event === 'added')
    const today = added.filter(({ ts }) => utcDay(ts) === utcDay(now))
    return (limit) => today.reduce((sum, record) => sum + (isSameLimit(record, limit) ? record.amount : 0), 0)
  }

  /** The limits that a running dsh found reached, as they were then. The latest is first. */
  reached(now: number): Limit[] {
    const crossings = this.#records(now).filter(isCrossing)
    return crossings.filter((each) => each.event === 'reached' && isCurrent(each, now)).reverse()
  }

  /** Notes that a limit is past `threshold`. True in the one process that is the first to, which is the one to alert. */
  noteCrossing(limit: Limit, threshold: number, isAlerted: boolean, now: number): boolean {
    const event = isReached(limit) ? 'reached' : 'near'
    const isSameCrossing = (other: Crossing) =>
      event === 'near' ? other.used >= threshold : other.event === event && other.cap === limit.cap
    const first = () =>
      this.#records(now)
        .filter(isCrossing)
        .filter((other) => isSameLimit(other, limit) && isCurrent(other, now) && (other.isAlerted || !isAlerted))
        .find(isSameCrossing)
    if (first()) return false
    const id = crypto.randomUUID()
    try {
      this.#append({ v: 1, ts: now, event, id, ...limit, isAlerted })
    } catch {
      // Then every process is the first, and a repeated alert is better than none.
    }
    return (first()?.id ?? id) === id
  }

  noteAlertFailure(error: string, now: number): void {
    this.#append({ v: 1, ts: now, event: 'alert-failed', error })
  }

  /** This month's, oldest first. */
  alertFailures(now: number): { ts: number; error: string }[] {
    return this.#records(now).filter((record) => record.event === 'alert-failed')
  }
}
