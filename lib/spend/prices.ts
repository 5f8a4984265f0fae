import { type Route, routeName, STOCK_ROUTE, type Usage, usageFields } from '../dsh/model.ts'
import { DEEPSEEK_PROVIDERS, FLASH_NAMES, isSameRoute } from '../dsh/routes.ts'
import { type CostClass, isFree } from '../vocabulary.ts'
import { catalogPrice, type Price, type Rates } from './catalog.ts'

export type { Price }

/** The operator's own cost classes and prices, by `PROVIDER/MODEL` or `PROVIDER/*`. */
export type RouteSettings = Record<string, { costClass?: CostClass | undefined; price?: Rates | undefined }>

const FLASH = { cachedInput: 0.006, input: 0.3, output: 1.2 }

/** DeepSeek's peak prices. The catalogue knows nothing of its off-peak hours, so these come first. */
export const DEEPSEEK_PRICES = new Map<string, Price>([
  ...FLASH_NAMES.map((model) => [model, FLASH] as const),
  ['deepseek-v4-pro', { cachedInput: 0.044, input: 1.32, output: 3.96 }],
])

const DEEPSEEK_PRICES_DATE = '2026-11'

/** Chinese public holidays are off-peak too. Leaving them out errs towards stopping early. */
function isPeak(time: number): boolean {
  const date = new Date(time)
  const hour = date.getUTCHours()
  const isWeekend = [0, 6].includes(date.getUTCDay())
  return !isWeekend && ((hour >= 1 && hour < 4) || (hour >= 6 && hour < 10))
}

export interface Pricing {
  costClass: CostClass
  price: Price | undefined
  /** Who set the price. Absent where there is none. */
  source?: 'user' | 'deepseek' | 'catalog'
  /** When a price of ours was current. */
  date?: string
}

export const FREE: Pricing = { costClass: 'FREE_CONFIRMED', price: { input: 0, output: 0 }, source: 'user' }

function builtInPrice(route: Route): Omit<Pricing, 'costClass'> {
  const price = DEEPSEEK_PROVIDERS.includes(route.provider) && DEEPSEEK_PRICES.get(route.model)
  if (price) return { price, source: 'deepseek', date: DEEPSEEK_PRICES_DATE }
  const listed = catalogPrice(routeName(route))
  return listed ? { ...listed, source: 'catalog' } : { price: undefined }
}

export function pricingOf(route: Route, routes: RouteSettings): Pricing {
  const name = routeName(route)
  const alias = Object.keys(routes).find((key) => isSameRoute(key, name))
  const { costClass, price } = { ...routes[`${route.provider}/*`], ...(routes[name] ?? routes[alias ?? name]) }
  if (price) return { costClass: costClass ?? 'PAID', price, source: 'user' }
  if (costClass && isFree(costClass)) return { ...FREE, costClass }
  const builtIn = builtInPrice(route)
  return { costClass: costClass ?? (builtIn.price ? 'PAID' : 'UNKNOWN'), ...builtIn }
}

export function costOf({ price, source }: Pricing, usage: Usage, time: number): number | undefined {
  if (!price) return undefined
  const { usageIn } = usageFields(usage)
  const rates = price.tiers?.findLast(({ above }) => usageIn > above) ?? price
  const perMillion =
    usage.inputTokens * rates.input +
    (usage.cacheWriteTokens ?? 0) * (rates.cacheWrite ?? rates.input) +
    (usage.cacheReadTokens ?? 0) * (rates.cachedInput ?? rates.input) +
    usage.outputTokens * rates.output
  const share = source === 'deepseek' && !isPeak(time) ? 0.5 : 1
  return (perMillion * share) / 1e6
}

/** A request to DeepSeek's search or fetch API. */
export const API_REQUEST_USD = 0.0007

/** The stock search is a model request whose usage dsh drops. These sizes are from one published bill. */
export const SEARCH_USAGE: Usage = { inputTokens: 6500, outputTokens: 900 }

/** A search model that has no price counts as the stock one. */
export const searchCost = (route: Route, routes: RouteSettings, time: number): number | undefined =>
  costOf(pricingOf(route, routes), SEARCH_USAGE, time) ?? costOf(pricingOf(STOCK_ROUTE, {}), SEARCH_USAGE, time)
