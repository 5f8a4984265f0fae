import { statSync } from 'node:fs'
import { join } from 'node:path'
import { routeName } from '../../lib/dsh/model.ts'
import { ROUTE_FAULTS } from '../../lib/dsh/model-failure.ts'
import { appendRecord, recordFiles } from '../../lib/store/jsonl.ts'
import { type RunRecord, readRuns } from '../../lib/store/runs.ts'
import { BoundedMap, getOrSet, utcDay } from '../../lib/values.ts'
import type { Performance } from './service.ts'

const MAX_ROUTES = 512
const MAX_CLASSES = 64

/** A mean in which a value counts half as much for each half-life that it is older than the newest. */
class FadingMean {
  value: number | undefined
  #weight = 0
  #newest = Number.NEGATIVE_INFINITY

  /** `time` is in half-lives. */
  add(value: number, time: number): void {
    const newest = Math.max(this.#newest, time)
    const weight = 2 ** (time - newest)
    const kept = this.#weight * 2 ** (this.#newest - newest)
    this.value = ((this.value ?? 0) * kept + value * weight) / (kept + weight)
    this.#weight = kept + weight
    this.#newest = newest
  }
}

class Tally {
  performance: Performance | undefined
  #samples = 0
  readonly #evidenced = new FadingMean()
  readonly #unevidenced = new FadingMean()
  readonly #reliability = new FadingMean()
  readonly #latency = new FadingMean()

  add({ qualityScore, evidenceBacked, callLatencyMs }: RunRecord, time: number): void {
    if (qualityScore !== undefined) {
      this.#samples++
      this.#evidenced.add(evidenceBacked ? qualityScore : 0, time)
      this.#unevidenced.add(evidenceBacked ? 0 : qualityScore, time)
    }
    if (callLatencyMs !== undefined) this.#latency.add(callLatencyMs, time)
    this.#reliability.add(qualityScore === undefined ? 0 : 1, time)
    this.performance = {
      samples: this.#samples,
      evidencedQuality: this.#evidenced.value ?? 0,
      unevidencedQuality: this.#unevidenced.value ?? 0,
      reliability: this.#reliability.value ?? 0,
      callLatencyMs: this.#latency.value,
    }
  }
}

/** Performance by route and task class, kept current run by run so that a look-up computes nothing. */
class Aggregates {
  readonly #routes = new BoundedMap<string, { overall: Tally; byClass: BoundedMap<string, Tally> }>(MAX_ROUTES)
  readonly #halfLifeMs: number

  constructor(halfLifeMs: number) {
    this.#halfLifeMs = halfLifeMs
  }

  add(run: RunRecord): void {
    // A turn that a person or a limit stopped says nothing about its route.
    if (run.qualityScore === undefined && !ROUTE_FAULTS.some((fault) => fault === run.failureClass)) return
    const name = routeName(run)
    const route = getOrSet(this.#routes, name, () => ({
      overall: new Tally(),
      byClass: new BoundedMap<string, Tally>(MAX_CLASSES),
    }))
    const inClass = getOrSet(route.byClass, run.taskCategory, () => new Tally())
    for (const tally of [route.overall, inClass]) tally.add(run, run.startedAt / this.#halfLifeMs)
  }

  get(name: string, taskCategory?: string): Performance | undefined {
    const route = this.#routes.get(name)
    return (taskCategory === undefined ? route?.overall : route?.byClass.get(taskCategory))?.performance
  }
}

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

  /** An error in reading or writing records never stops an agent. */
  #attempt(action: () => void): void {
    try {
      action()
    } catch (error) {
      this.#onError(error)
    }
  }
}
