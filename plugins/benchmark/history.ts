import { statSync } from 'node:fs'
import { join } from 'node:path'
import { appendRecord, recordFiles } from '../../lib/store/jsonl.ts'
import { type RunRecord, readRuns } from '../../lib/store/runs.ts'
import { utcDay } from '../../lib/values.ts'
import { Aggregates } from './aggregates.ts'
import type { Performance } from './service.ts'

/** About 2,000 runs. Whatever is older stays on disk unread, so a long history loads no slower than this. */
const RECENT_BYTES = 1 << 20
const RECENT_DAYS = 90

/** The run records of a home. They are read at the first look-up, which only a router with candidates makes. */
export class History {
  readonly #folder: string
  readonly #halfLifeMs: number
  readonly #onError: (error: unknown) => void
  #aggregates: Aggregates | undefined

  constructor(folder: string, halfLifeMs: number, onError: (error: unknown) => void) {
    this.#folder = folder
    this.#halfLifeMs = halfLifeMs
    this.#onError = onError
  }

  append(run: RunRecord): void {
    this.#aggregates?.add(run)
    this.#attempt(() => appendRecord(join(this.#folder, `${utcDay(run.startedAt)}.jsonl`), run))
  }

  performance(route: string, taskCategory?: string): Performance | undefined {
    this.#aggregates ??= this.#load()
    return this.#aggregates.get(route, taskCategory)
  }

  #load(): Aggregates {
    const aggregates = new Aggregates(this.#halfLifeMs)
    this.#attempt(() => {
      let unspent = RECENT_BYTES
      for (const name of recordFiles(this.#folder).slice(-RECENT_DAYS).reverse()) {
        const file = join(this.#folder, name)
        const { size } = statSync(file)
        readRuns(file, (run) => aggregates.add(run), Math.max(0, size - unspent))
        unspent -= size
        if (unspent <= 0) return
      }
    })
    return aggregates
  }

  /** Trouble with the records never stops an agent. */
  #attempt(action: () => void): void {
    try {
      action()
    } catch (error) {
      this.#onError(error)
    }
  }
}
