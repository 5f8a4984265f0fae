import { accessSync, constants, existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { ancestry } from '../paths.ts'
import { appendLines, recordFiles } from '../store/jsonl.ts'
import { BoundedMap, DAY_MS, getOrSet, utcDay } from '../values.ts'
import { DaySums } from './day-sums.ts'
import { FileFault, usingFile } from './file-fault.ts'
import { NO_SPEND, plus, type Spend, type SpendRecord, spendFolder, spendOf } from './record.ts'

const firstOfMonth = (now: number) => `${utcDay(now).slice(0, 7)}-01`

/**
 * What has been spent, in one append-only file a day. Every process appends its own requests
 * and reads on from where it stopped, so they share a cap with no lock.
 */
export class Ledger {
  readonly #stateDir: string
  /** Sums over the days before today, which no longer change. */
  readonly #earlier = new BoundedMap<string, Spend>(256)
  #today: DaySums | undefined
  #unwritten: SpendRecord[] = []
  /** The last file that this process wrote to. One that only reads saves no sums either. */
  #provenFile: string | undefined

  constructor(stateDir: string) {
    this.#stateDir = stateDir
  }

  add(record: SpendRecord): void {
    this.#unwritten.push(record)
    this.writeFault(record.ts)
  }

  /** Writes the records that are waiting, or tests that today's file can be written. Returns the error while it cannot. */
  writeFault(now: number): FileFault | undefined {
    const file = this.#fileAt(now)
    if (this.#unwritten.length === 0 && this.#provenFile === file) return undefined
    try {
      appendLines(
        file,
        this.#unwritten.map((record) => JSON.stringify(record)),
      )
    } catch (error) {
      return new FileFault(file, error)
    }
    this.#unwritten = []
    this.#provenFile = file
    return undefined
  }

  /** As `writeFault`, for a command that must write nothing. It cannot see a full disk. */
  accessFault(now: number): FileFault | undefined {
    const file = this.#fileAt(now)
    const existing = ancestry(file).find(existsSync) ?? dirname(file)
    try {
      // With `/.`, a file where a folder belongs fails too.
      accessSync(existing === file ? file : `${existing}/.`, constants.W_OK)
      return undefined
    } catch (error) {
      return new FileFault(existing, error)
    }
  }

  today(now: number): { total: Spend; byRoute: ReadonlyMap<string, Spend> } {
    const { total, byRoute } = this.#sumsOfToday(now)
    return { total: this.#unwritten.map(spendOf).reduce(plus, total), byRoute }
  }

  /** The calendar month so far. */
  month(now: number): Spend {
    return plus(
      this.#sumOfEarlierDays('month', firstOfMonth(now), now, ({ total }) => total),
      this.today(now).total,
    )
  }

  /** Each of the last days, ending with today. */
  lastDays(count: number, now: number): { day: string; spend: Spend }[] {
    const today = utcDay(now)
    const earlier = Array.from({ length: count - 1 }, (_, index) => {
      const day = utcDay(now - (count - 1 - index) * DAY_MS)
      const read = () => this.#readOn(new DaySums(this.#stateDir, day)).total
      return { day, spend: getOrSet(this.#earlier, `${today} day ${day}`, read) }
    })
    return [...earlier, { day: today, spend: this.today(now).total }]
  }

  /** A session with all its children, on every day since it began. */
  session(rootSessionId: string, startedAt: number, now: number): Spend {
    const share = ({ bySession }: DaySums) => bySession.get(rootSessionId)
    const earlier = this.#sumOfEarlierDays(`session ${rootSessionId}`, utcDay(startedAt), now, share)
    const unwritten = this.#unwritten.filter((record) => record.rootSessionId === rootSessionId)
    return unwritten.map(spendOf).reduce(plus, plus(earlier, share(this.#sumsOfToday(now))))
  }

  project(project: string, period: 'day' | 'month', now: number): Spend {
    const share = ({ byProject }: DaySums) => byProject.get(project)
    const first = period === 'month' ? firstOfMonth(now) : utcDay(now)
    const earlier = this.#sumOfEarlierDays(`project ${project}`, first, now, share)
    const unwritten = this.#unwritten.filter((record) => record.project === project)
    return unwritten.map(spendOf).reduce(plus, plus(earlier, share(this.#sumsOfToday(now))))
  }

  #fileAt(time: number): string {
    return join(spendFolder(this.#stateDir), `${utcDay(time)}.jsonl`)
  }

  #readOn(sums: DaySums): DaySums {
    sums.readOn()
    if (this.#provenFile) sums.save()
    return sums
  }

  #sumsOfToday(now: number): DaySums {
    if (this.#today?.day !== utcDay(now)) this.#today = new DaySums(this.#stateDir, utcDay(now))
    return this.#readOn(this.#today)
  }

  #sumOfEarlierDays(name: string, first: string, now: number, share: (sums: DaySums) => Spend | undefined): Spend {
    const today = utcDay(now)
    if (first >= today) return NO_SPEND
    return getOrSet(this.#earlier, `${today} ${name}`, () => {
      const folder = spendFolder(this.#stateDir)
      const days = usingFile(folder, () => recordFiles(folder)).map((file) => file.slice(0, -'.jsonl'.length))
      return days
        .filter((day) => day >= first && day < today)
        .reduce((sum, day) => plus(sum, share(this.#readOn(new DaySums(this.#stateDir, day)))), NO_SPEND)
    })
  }
}
