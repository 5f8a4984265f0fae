import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Catalog, Price, Rates } from '../lib/spend/catalog.ts'

/** pi-ai's catalogue, newest first. It drops old models that the copy inside each pinned dsh still serves. */
export const CATALOG_PACKAGES = ['@earendil-works/pi-ai', 'pi-ai-of-dsh-0.2', 'pi-ai-of-dsh-0.1']

interface Cost {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  tiers?: (Cost & { inputTokensAbove: number })[]
}

interface Model {
  id: string
  provider: string
  type?: string
  cost: Cost
}

/** In the catalogue, a price of zero or less is one that is not known. */
const known = (price: number) => (price > 0 ? price : undefined)

const ratesOf = ({ input, output, cacheRead, cacheWrite }: Cost): Rates => ({
  input,
  output,
  cachedInput: known(cacheRead),
  cacheWrite: known(cacheWrite),
})

const isPriced = ({ input, output }: Cost) => input > 0 && output > 0

function priceOf(cost: Cost): Price | null {
  if (!isPriced(cost)) return null
  const tiers = cost.tiers?.filter(isPriced).map((tier) => ({ above: tier.inputTokensAbove, ...ratesOf(tier) }))
  return { ...ratesOf(cost), tiers: tiers?.sort((a, b) => a.above - b.above) }
}

/** From the package's data files. Its code would load every provider, and package.json leaves their SDKs out. */
function readEdition(name: string): { date: string; models: Model[] } {
  const read = (file: string) =>
    JSON.parse(readFileSync(join('node_modules', name, 'dist/providers/data', file), 'utf8'))
  const { generatedAt, files } = read('.manifest.json')
  const byProtocol = Object.keys(files).flatMap((file) => Object.values<Record<string, Model>>(read(file)))
  const models = byProtocol.flatMap((each) => Object.values(each)).filter(({ type = 'chat' }) => type === 'chat')
  return { date: generatedAt.slice(0, 10), models }
}

/** Each edition holds the routes that no newer one does. */
export function priceCatalog(): Catalog {
  const seen = new Set<string>()
  return CATALOG_PACKAGES.map(readEdition).map(({ date, models }) => {
    const prices: Catalog[number]['prices'] = {}
    for (const { provider, id, cost } of models) {
      const route = `${provider}/${id}`
      if (!seen.has(route)) prices[route] = priceOf(cost)
      seen.add(route)
    }
    return { date, prices }
  })
}
