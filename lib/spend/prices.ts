import { type Route, routeName, type Usage } from '../dsh/model.ts'
import { DEEPSEEK_PROVIDERS, FLASH_NAMES, namesOf } from '../dsh/routes.ts'
import { type CostClass, isFree } from '../vocabulary.ts'

/** In US dollars per million tokens. */
export interface Price {
  input: number
  cachedInput?: number | undefined
  output: number
}

/** The operator's own cost classes and prices, by `PROVIDER/MODEL` or `PROVIDER/*`. */
export type RouteSettings = Record<string, { costClass?: CostClass | undefined; price?: Price | undefined }>

const FLASH = { cachedInput: 0.006, input: 0.3, output: 1.2 }

/** DeepSeek's peak prices of November 2026, in US dollars per million tokens. */
const LIST_PRICES = new Map<string, Price>([
  ...FLASH_NAMES.map((model) => [model, FLASH] as const),
  ['deepseek-v4-pro', { cachedInput: 0.044, input: 1.32, output: 3.96 }],
])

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
  /** DeepSeek's own prices halve off-peak. A price from config does not. */
  isListPrice: boolean
}

export function pricingOf(route: Route, routes: RouteSettings): Pricing {
  const name = routeName(route)
  const own = [name, ...namesOf(name)].map((key) => routes[key]).find(Boolean)
  const configured = { ...routes[`${route.provider}/*`], ...own }
  const listed = DEEPSEEK_PROVIDERS.includes(route.provider) ? LIST_PRICES.get(route.model) : undefined
  const costClass = configured.costClass ?? (configured.price || listed ? 'PAID' : 'UNKNOWN')
  const price = configured.price ?? (isFree(costClass) ? { input: 0, output: 0 } : listed)
  return { costClass, price, isListPrice: !configured.price && !isFree(costClass) }
}

export function costOf({ price, isListPrice }: Pricing, usage: Usage, time: number): number | undefined {
  if (!price) return undefined
  const perMillion =
    (usage.inputTokens + (usage.cacheWriteTokens ?? 0)) * price.input +
    (usage.cacheReadTokens ?? 0) * (price.cachedInput ?? price.input) +
    usage.outputTokens * price.output
  const share = isListPrice && !isPeak(time) ? 0.5 : 1
  return (perMillion * share) / 1e6
}
