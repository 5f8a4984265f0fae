import { parseRoute, type Route, routeName, STOCK_ROUTE } from '../dsh/model.ts'
import type { Provider } from '../dsh/providers.ts'
import { ACCOUNT_PROVIDER, KEY_PROVIDER } from '../dsh/routes.ts'
import { catalogRoutes } from '../spend/catalog.ts'
import { capsText, grantArguments, grantFor, grantRoute, grantsInForce, startingCaps } from '../spend/grants.ts'
import type { SpendSettings } from '../spend/limits.ts'
import { DEEPSEEK_PRICES, type Pricing, pricingOf } from '../spend/prices.ts'
import { admitNow } from '../spend/standing.ts'
import { readStops } from '../store/stops.ts'
import { formatUsd, suggest } from '../text.ts'
import { isFree } from '../vocabulary.ts'
import { type AllowRequest, type AllowResult, amountsIn, type Problem } from './allow-request.ts'
import { explainRefusal } from './limits.ts'

export const ROUTE_EXAMPLE = grantArguments(routeName(STOCK_ROUTE), { dailyUsd: 10 })

const MAX_LISTED = 12

function routesOf({ id, models }: Provider): string[] {
  const isDeepSeek = id === KEY_PROVIDER || id === ACCOUNT_PROVIDER
  if (!isDeepSeek && models.length === 0) return catalogRoutes().filter((route) => route.startsWith(`${id}/`))
  return [...models, ...(isDeepSeek ? DEEPSEEK_PRICES.keys() : [])].map((model) => `${id}/${model}`)
}

/** The routes that this home's dsh serves, or that its config names. */
const ownRoutes = ({ providers, configs, routesInUse }: AllowRequest): string[] => [
  ...providers.flatMap(routesOf),
  ...configs.flatMap(({ routes }) => Object.keys(routes)),
  ...routesInUse,
]

/** A grant may come before its provider is added. But `deepseek/…`, unless added, is a slip for dsh's own provider. */
const routesToCome = ({ providers }: AllowRequest): string[] =>
  catalogRoutes().filter((route) => ![{ id: 'deepseek' }, ...providers].some(({ id }) => route.startsWith(`${id}/`)))

/** A plugin's provider, or a model newer than our catalogue, shows only when dsh asks for it. */
const wasAskedFor = (name: string, { stateDir }: AllowRequest): boolean =>
  readStops(stateDir, { rule: 'route_cost_denied' }).stops.some(({ call }) => call === name)

/** The likely spelling of a route: first of its provider, then of one of that provider's models. */
function respell({ provider, model }: Route, known: Route[]): string {
  const closest = (word: string, words: string[]) => /"(.+)"/.exec(suggest(word, [...new Set(words)]))?.[1]
  const sameModel = known.filter((route) => route.model.toLowerCase() === model.toLowerCase())
  const providerNames = (routes: Route[]) => routes.map((route) => route.provider)
  const likely = closest(provider, providerNames(sameModel)) ?? closest(provider, providerNames(known))
  const models = [...new Set(known.filter((route) => route.provider === likely).map((route) => route.model))]
  const likelyModel = closest(model, models) ?? models.find((each) => each.endsWith(`/${model}`))
  if (likelyModel) return `Did you mean "${likely}/${likelyModel}"?`
  if (likely && models.length <= MAX_LISTED) return `The models of ${likely} are: ${models.join(', ')}.`
  return "Use the ids that dsh's config has, not the names in its picker. For a plugin's model, send one message on it first."
}

function missingRoute(route: Route, request: AllowRequest): Problem | undefined {
  const name = routeName(route)
  const own = ownRoutes(request)
  if (own.includes(name)) return undefined
  const known = [...own, ...routesToCome(request)]
  const listed = known.filter((each) => !each.endsWith('/*')).flatMap((each) => parseRoute(each) ?? [])
  const servesAny = own.includes(`${route.provider}/*`) && !listed.some(({ provider }) => provider === route.provider)
  if (servesAny || known.includes(name) || wasAskedFor(name, request)) return undefined
  return { problem: `There is no route "${name}".`, fix: respell(route, listed) }
}

/** The key of config that decides for a route. */
export function configuredGrant(name: string, { grants }: SpendSettings): string | undefined {
  const grant = grantFor(name, grantsInForce(grants, new Map()))
  return grant && `supreme-policy.grants.${grant.route}`
}

function priceText({ costClass, price, source, date }: Pricing): string {
  if (isFree(costClass)) return 'It is marked free, so no cap in dollars applies to it.'
  if (!price) return 'It has no known price, so budgets in dollars do not count it.'
  const rates = `${formatUsd(price.input)} in and ${formatUsd(price.output)} out a million tokens`
  if (source === 'user') return `It is priced at ${rates}, by your config.`
  if (source === 'deepseek') return `It is priced at ${rates} at peak hours, by DeepSeek's list of ${date}.`
  return `It is priced at ${rates}, by the catalogue of ${date}.`
}

/** Whether the grant lets work go on. */
function effectText(route: Route, { stateDir, configs, providers, routesInUse, command }: AllowRequest): string {
  const refused = configs.map((config) => explainRefusal(admitNow(stateDir, route, config))).find(Boolean)
  if (refused) {
    const remedy = refused.remedy ? ` ${refused.remedy.aim.en}: ${command(...refused.remedy.words)}` : ''
    return `The next request will still be refused. ${refused.cause.en}${remedy}`
  }
  const served = [...providers.map(({ id }) => id), ...routesInUse.map((name) => parseRoute(name)?.provider)]
  if (served.includes(route.provider)) return 'It applies from the next request.'
  return `It applies once dsh has the provider ${route.provider}.`
}

function allowFree(route: Route, request: AllowRequest, pricings: Pricing[]): AllowResult {
  const name = routeName(route)
  const { flags, providers, command, stateDir } = request
  const fix = `Give it a cap instead: ${command(...grantArguments(name, startingCaps(pricings[0] ?? { price: undefined })))}`
  if (flags['daily-usd'] ?? flags['daily-tokens'])
    return { problem: 'A free model takes no cap.', fix: 'Leave out --free or the cap.' }
  if (pricings.some(({ costClass }) => costClass !== 'UNKNOWN' && !isFree(costClass)))
    return { problem: `${name} is known to cost money.`, fix }
  if (!providers.some(({ id, isLocal }) => isLocal && id === route.provider))
    return {
      problem: `--free is for a model on this machine, and the baseURL of ${route.provider} is not on loopback.`,
      fix,
    }
  grantRoute(stateDir, name, { free: true })
  return {
    text: `Granted ${name} as a free model. ${effectText(route, request)}`,
    json: { grant: { route: name, free: true } },
  }
}

function allowCapped(route: Route, request: AllowRequest, pricings: Pricing[]): AllowResult {
  const name = routeName(route)
  const pricing = pricings.find(({ price }) => !price) ?? pricings[0] ?? pricingOf(route, {})
  const fix = `For example: ${request.command(...grantArguments(name, startingCaps(pricing)))}`
  const amounts = amountsIn(request.flags, 'daily-usd', 'daily-tokens')
  if ('problem' in amounts) return { ...amounts, fix }
  const caps = { dailyUsd: amounts.usd, dailyTokens: amounts.tokens }
  if (!caps.dailyUsd && !caps.dailyTokens) return { problem: 'A grant needs a daily cap.', fix }
  if (!pricing.price && !caps.dailyTokens)
    return { problem: `${name} has no known price, so it needs a cap in tokens.`, fix }
  grantRoute(request.stateDir, name, caps)
  return {
    text: `Granted ${name}: up to ${capsText(caps)} (UTC). ${effectText(route, request)}\n${priceText(pricing)}`,
    json: { grant: { route: name, ...caps }, pricing },
  }
}

export function allowRoute(name: string, request: AllowRequest): AllowResult {
  const { configs, command } = request
  const route = parseRoute(name)
  if (!route || name.includes('*')) {
    return {
      problem: `"${name}" is not one route, written PROVIDER/MODEL.`,
      fix: `For example: ${command(...ROUTE_EXAMPLE)}`,
    }
  }
  const missing = missingRoute(route, request)
  if (missing) return missing
  const keys = configs.map((config) => configuredGrant(name, config))
  if (keys.every(Boolean)) {
    return {
      problem: `${name} is granted in config, by ${keys[0]}, and that decides its cap.`,
      fix: `Change that key or, once the cap is reached, add to it for today: ${command('allow', 'today', '--usd', '5')}`,
    }
  }
  const pricings = configs.map(({ routes }) => pricingOf(route, routes))
  return request.flags.free ? allowFree(route, request, pricings) : allowCapped(route, request, pricings)
}
