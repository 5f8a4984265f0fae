/** A map that makes each entry when it is first asked for. */
export class Tally<Entry, Key = string> extends Map<Key, Entry> {
  readonly #create: () => Entry

  constructor(create: () => Entry) {
    super()
    this.#create = create
  }

  of(key: Key): Entry {
    const known = this.get(key)
    if (known !== undefined) return known
    const entry = this.#create()
    this.set(key, entry)
    return entry
  }
}

/** The `size` items that score highest, from a stream of any length. */
export class Top<Item> {
  readonly #size: number
  readonly #score: (item: Item) => number
  #items: Item[] = []

  constructor(size: number, score: (item: Item) => number) {
    this.#size = size
    this.#score = score
  }

  add(item: Item): void {
    if (this.#items.push(item) >= this.#size * 8) this.#items = this.best()
  }

  best(): Item[] {
    return this.#items.sort((a, b) => this.#score(b) - this.#score(a)).slice(0, this.#size)
  }
}

const BUCKET_RATIO = Math.log(1.02)

/** Percentiles to within about 1%, in memory that does not grow with the number of samples. */
export class Latencies {
  readonly #buckets = new Map<number, number>()
  #count = 0

  add(ms: number): void {
    const bucket = Math.round(Math.log1p(ms) / BUCKET_RATIO)
    this.#buckets.set(bucket, (this.#buckets.get(bucket) ?? 0) + 1)
    this.#count++
  }

  percentile(share: number): number | null {
    let remaining = Math.ceil(this.#count * share)
    for (const [bucket, count] of [...this.#buckets].sort(([a], [b]) => a - b)) {
      remaining -= count
      if (remaining <= 0) return Math.round(Math.expm1(bucket * BUCKET_RATIO))
    }
    return null
  }
}
