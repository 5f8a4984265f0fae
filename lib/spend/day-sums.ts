import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import * as v from 'valibot'
import { amount } from '../fields.ts'
import { readRecords, unlessMissing } from '../store/jsonl.ts'
import { usingFile } from './file-fault.ts'
import { isSpendRecord, NO_SPEND, plus, type Spend, type SpendRecord, spendFolder, spendOf } from './record.ts'

/** Fewer new bytes than this are quicker to add up again than to save. */
const WORTH_SAVING_BYTES = 16_384

const spend = v.object({ usd: amount(), tokens: amount() })
const spendByKey = v.array(v.tuple([v.string(), spend]))
const Saved = v.object({
  inode: v.number(),
  offset: amount(),
  total: spend,
  byRoute: spendByKey,
  bySession: spendByKey,
  byProject: spendByKey,
})

/**
 * The sums of one day's file, kept up to date by reading on from the last line. They are saved in `spend-sums/`,
 * which is only a cache, so that a new process need not read a month of records before its first request.
 */
export class DaySums {
  readonly day: string
  total = NO_SPEND
  byRoute = new Map<string, Spend>()
  bySession = new Map<string, Spend>()
  byProject = new Map<string, Spend>()
  readonly #file: string
  readonly #cache: string
  #inode: number | undefined
  #offset = 0
  #savedOffset = 0

  constructor(stateDir: string, day: string) {
    this.day = day
    this.#file = join(spendFolder(stateDir), `${day}.jsonl`)
    this.#cache = join(stateDir, 'spend-sums', `${day}.json`)
  }

  readOn(): this {
    return usingFile(this.#file, () => {
      const { ino = 0, size = 0 } = unlessMissing(() => statSync(this.#file, { throwIfNoEntry: false })) ?? {}
      if (ino !== this.#inode || size < this.#offset) this.#restart(ino, size)
      if (size === this.#offset) return this
      this.#offset = readRecords(this.#file, (line) => isSpendRecord(line) && this.#add(line), this.#offset).offset
      return this
    })
  }

  save(): void {
    if (this.#offset - this.#savedOffset < WORTH_SAVING_BYTES) return
    this.#savedOffset = this.#offset
    const sums = {
      total: this.total,
      byRoute: [...this.byRoute],
      bySession: [...this.bySession],
      byProject: [...this.byProject],
    }
    const draft = `${this.#cache}.${process.pid}`
    try {
      mkdirSync(dirname(draft), { recursive: true, mode: 0o700 })
      writeFileSync(draft, JSON.stringify({ inode: this.#inode, offset: this.#offset, ...sums }), { mode: 0o600 })
      renameSync(draft, this.#cache)
    } catch {
      // The next process adds the records up again.
    }
  }

  #add(record: SpendRecord): void {
    const { route, rootSessionId, project } = record
    const spent = spendOf(record)
    this.total = plus(this.total, spent)
    this.byRoute.set(route, plus(this.byRoute.get(route), spent))
    if (rootSessionId) this.bySession.set(String(rootSessionId), plus(this.bySession.get(rootSessionId), spent))
    if (project) this.byProject.set(String(project), plus(this.byProject.get(project), spent))
  }

  /** Saved sums count only while the file is the one that they were made from, and has not shrunk. */
  #restart(inode: number, size: number): void {
    const saved = size >= WORTH_SAVING_BYTES ? this.#load() : undefined
    const valid = saved?.inode === inode && saved.offset <= size ? saved : undefined
    this.#inode = inode
    this.#offset = valid?.offset ?? 0
    this.#savedOffset = this.#offset
    this.total = valid?.total ?? NO_SPEND
    this.byRoute = new Map(valid?.byRoute)
    this.bySession = new Map(valid?.bySession)
    this.byProject = new Map(valid?.byProject)
  }

  #load(): v.InferOutput<typeof Saved> | undefined {
    try {
      return v.parse(Saved, JSON.parse(readFileSync(this.#cache, 'utf8')))
    } catch {
      return undefined
    }
  }
}
