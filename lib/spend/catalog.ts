import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../store/locations.ts'

/** In US dollars per million tokens. Cache reads and writes cost `input` unless they have a rate. */
export interface Rates {
  input: number
  cachedInput?: number | undefined
  cacheWrite?: number | undefined
  output: number
}

export interface Price extends Rates {
  /** Lowest first. A request with more than `above` input tokens is billed whole at that tier's rates. */
  tiers?: (Rates & { above: number })[] | undefined
}

/** Editions, newest first, with prices by `PROVIDER/MODEL`. A model that is listed without a price has `null`. */
export type Catalog = { date: string; prices: Record<string, Price | null> }[]

/** The build writes it. */
export const CATALOG_FILE = 'dist/prices.json'

let catalog: Catalog | undefined

/** Read at its first use, which a home on DeepSeek's models never comes to. */
function editions(): Catalog {
  catalog ??= JSON.parse(readFileSync(join(packageRoot, CATALOG_FILE), 'utf8')) as Catalog
  return catalog
}

export function catalogPrice(route: string): { price: Price; date: string } | undefined {
  const edition = editions().find(({ prices }) => Object.hasOwn(prices, route))
  const price = edition?.prices[route]
  return edition && price ? { price, date: edition.date } : undefined
}

export const catalogRoutes = (): string[] => editions().flatMap(({ prices }) => Object.keys(prices))
