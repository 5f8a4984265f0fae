import { parseRoute, type Route, routeName, STOCK_ROUTE } from '../dsh/model.ts'
import type { Provider } from '../dsh/providers.ts'
import { ACCOUNT_PROVIDER, KEY_PROVIDER } from '../dsh/routes.ts'
import { catalogRoutes } from '../spend/catalog.ts'
import { capsText, grantArguments, grantFor, grantRoute, grantsInForce, startingCaps } from '../spend/grants.ts'
import type { SpendSettings } from '../spend/limits.ts'
import { DEEPSEEK_PRICES, type Pricing, pricingOf } from '../spend/prices.ts'
import { admitNow } from '../spend/standing.ts'
import { say } from '../stop-message.ts'
import { readStops } from '../store/stops.ts'
import { formatUsd, suggest } from '../text.ts'
import { isFree } from '../vocabulary.ts'
import { type AllowRequest, type AllowResult, amountsIn, forExample, type Problem } from './allow-request.ts'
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
function respell({ provider, model }: Route, known: Route[], request: AllowRequest): string {
  const closest = (word: string, words: string[]) => /"(.+)"/.exec(suggest(word, [...new Set(words)]))?.[1]
  const sameModel = known.filter((route) => route.model.toLowerCase() === model.toLowerCase())
  const providerNames = (routes: Route[]) => routes.map((route) => route.provider)
  const likely = closest(provider, providerNames(sameModel)) ?? closest(provider, providerNames(known))
  const models = [...new Set(known.filter((route) => route.provider === likely).map((route) => route.model))]
  const likelyModel = closest(model, models) ?? models.find((each) => each.endsWith(`/${model}`))
  if (likelyModel)
    return say(request, {
      en: `Did you mean "${likely}/${likelyModel}"?`,
      'zh-CN': `是否想输入“${likely}/${likelyModel}”？`,
    })
  if (likely && models.length <= MAX_LISTED)
    return say(request, {
      en: `The models of ${likely} are: ${models.join(', ')}.`,
      'zh-CN': `${likely} 的模型有：${models.join('、')}。`,
    })
  return say(request, {
    en: "Use the ids that dsh's config has, not the names in its picker. For a plugin's model, send one message on it first.",
    'zh-CN': '请使用 dsh 配置中的 id，而不是选择器中的名称。插件提供的模型请先用它发送一条消息。',
  })
}

function missingRoute(route: Route, request: AllowRequest): Problem | undefined {
  const name = routeName(route)
  const own = ownRoutes(request)
  if (own.includes(name)) return undefined
  const known = [...own, ...routesToCome(request)]
  const listed = known.filter((each) => !each.endsWith('/*')).flatMap((each) => parseRoute(each) ?? [])
  const servesAny = own.includes(`${route.provider}/*`) && !listed.some(({ provider }) => provider === route.provider)
  if (servesAny || known.includes(name) || wasAskedFor(name, request)) return undefined
  return {
    problem: say(request, { en: `There is no route "${name}".`, 'zh-CN': `不存在路由“${name}”。` }),
    fix: respell(route, listed, request),
  }
}

/** The key of config that decides for a route. */
export function configuredGrant(name: string, { grants }: SpendSettings): string | undefined {
  const grant = grantFor(name, grantsInForce(grants, new Map()))
  return grant && `supreme-policy.grants.${grant.route}`
}

function priceText({ costClass, price, source, date }: Pricing, request: AllowRequest): string {
  if (isFree(costClass))
    return say(request, {
      en: 'It is marked free, so no cap in dollars applies to it.',
      'zh-CN': '它被标记为免费，因此不受美元上限约束。',
    })
  if (!price)
    return say(request, {
      en: 'It has no known price, so budgets in dollars do not count it.',
      'zh-CN': '其价格未知，因此不计入美元预算。',
    })
  const [input, output] = [price.input, price.output].map(formatUsd)
  const rates = say(request, {
    en: `${input} in and ${output} out a million tokens`,
    'zh-CN': `每百万 token 输入 ${input}、输出 ${output}`,
  })
  if (source === 'user')
    return say(request, { en: `It is priced at ${rates}, by your config.`, 'zh-CN': `按你的配置，其价格为${rates}。` })
  if (source === 'deepseek')
    return say(request, {
      en: `It is priced at ${rates} at peak hours, by DeepSeek's list of ${date}.`,
      'zh-CN': `按 DeepSeek ${date} 的价目表，其高峰时段价格为${rates}。`,
    })
  return say(request, {
    en: `It is priced at ${rates}, by the catalogue of ${date}.`,
    'zh-CN': `按 ${date} 的价格目录，其价格为${rates}。`,
  })
}

/** Whether the grant lets work go on. */
function effectText(route: Route, request: AllowRequest): string {
  const { stateDir, configs, providers, routesInUse, command } = request
  const refused = configs.map((config) => explainRefusal(admitNow(stateDir, route, config))).find(Boolean)
  if (refused) {
    const remedy = refused.remedy ? ` ${say(request, refused.remedy.aim)}: ${command(...refused.remedy.words)}` : ''
    return say(request, {
      en: `The next request will still be refused. ${refused.cause.en}${remedy}`,
      'zh-CN': `下一个请求仍会被拒绝。${refused.cause['zh-CN']}${remedy}`,
    })
  }
  const served = [...providers.map(({ id }) => id), ...routesInUse.map((name) => parseRoute(name)?.provider)]
  if (served.includes(route.provider))
    return say(request, { en: 'It applies from the next request.', 'zh-CN': '自下一个请求起生效。' })
  return say(request, {
    en: `It applies once dsh has the provider ${route.provider}.`,
    'zh-CN': `dsh 添加提供方 ${route.provider} 后生效。`,
  })
}

function allowFree(route: Route, request: AllowRequest, pricings: Pricing[]): AllowResult {
  const name = routeName(route)
  const { flags, providers, command, stateDir } = request
  const capped = command(...grantArguments(name, startingCaps(pricings[0] ?? { price: undefined })))
  const fix = say(request, { en: `Give it a cap instead: ${capped}`, 'zh-CN': `请改为设置上限：${capped}` })
  if (flags['daily-usd'] ?? flags['daily-tokens'])
    return {
      problem: say(request, { en: 'A free model takes no cap.', 'zh-CN': '免费模型不设上限。' }),
      fix: say(request, { en: 'Leave out --free or the cap.', 'zh-CN': '请去掉 --free 或上限。' }),
    }
  if (pricings.some(({ costClass }) => costClass !== 'UNKNOWN' && !isFree(costClass)))
    return { problem: say(request, { en: `${name} is known to cost money.`, 'zh-CN': `已知 ${name} 需要付费。` }), fix }
  if (!providers.some(({ id, isLocal }) => isLocal && id === route.provider))
    return {
      problem: say(request, {
        en: `--free is for a model on this machine, and the baseURL of ${route.provider} is not on loopback.`,
        'zh-CN': `--free 仅用于本机模型，而 ${route.provider} 的 baseURL 不是回环地址。`,
      }),
      fix,
    }
  grantRoute(stateDir, name, { free: true })
  const granted = say(request, { en: `Granted ${name} as a free model.`, 'zh-CN': `已将 ${name} 授权为免费模型。` })
  return {
    text: `${granted} ${effectText(route, request)}`,
    json: { grant: { route: name, free: true } },
  }
}

function allowCapped(route: Route, request: AllowRequest, pricings: Pricing[]): AllowResult {
  const name = routeName(route)
  const pricing = pricings.find(({ price }) => !price) ?? pricings[0] ?? pricingOf(route, {})
  const fix = forExample(request, ...grantArguments(name, startingCaps(pricing)))
  const amounts = amountsIn(request, 'daily-usd', 'daily-tokens')
  if ('problem' in amounts) return { ...amounts, fix }
  const caps = { dailyUsd: amounts.usd, dailyTokens: amounts.tokens }
  if (!caps.dailyUsd && !caps.dailyTokens)
    return { problem: say(request, { en: 'A grant needs a daily cap.', 'zh-CN': '授权必须设置每日上限。' }), fix }
  if (!pricing.price && !caps.dailyTokens)
    return {
      problem: say(request, {
        en: `${name} has no known price, so it needs a cap in tokens.`,
        'zh-CN': `${name} 价格未知，因此需要按 token 设置上限。`,
      }),
      fix,
    }
  grantRoute(request.stateDir, name, caps)
  const granted = say(request, {
    en: `Granted ${name}: up to ${capsText(caps)} (UTC).`,
    'zh-CN': `已授权 ${name}：上限为${capsText(caps, 'zh-CN')}（UTC）。`,
  })
  return {
    text: `${granted} ${effectText(route, request)}\n${priceText(pricing, request)}`,
    json: { grant: { route: name, ...caps }, pricing },
  }
}

export function allowRoute(name: string, request: AllowRequest): AllowResult {
  const { configs, command } = request
  const route = parseRoute(name)
  if (!route || name.includes('*')) {
    return {
      problem: say(request, {
        en: `"${name}" is not one route, written PROVIDER/MODEL.`,
        'zh-CN': `“${name}”不是形如 PROVIDER/MODEL 的单个路由。`,
      }),
      fix: forExample(request, ...ROUTE_EXAMPLE),
    }
  }
  const missing = missingRoute(route, request)
  if (missing) return missing
  const keys = configs.map((config) => configuredGrant(name, config))
  if (keys.every(Boolean)) {
    const today = command('allow', 'today', '--usd', '5')
    return {
      problem: say(request, {
        en: `${name} is granted in config, by ${keys[0]}, and that decides its cap.`,
        'zh-CN': `${name} 已在配置的 ${keys[0]} 中授权，其上限由该项决定。`,
      }),
      fix: say(request, {
        en: `Change that key or, once the cap is reached, add to it for today: ${today}`,
        'zh-CN': `请修改该配置项，或在达到上限后追加今日额度：${today}`,
      }),
    }
  }
  const pricings = configs.map(({ routes }) => pricingOf(route, routes))
  return request.flags.free ? allowFree(route, request, pricings) : allowCapped(route, request, pricings)
}
