// Words and arranges, for the web page, what `status`, `log` and `report` compute.
import { parseRoute, type Route } from '../dsh/model.ts'
import { isReached, isStopping, type Limit, leftOf, resetOf } from '../spend/limits.ts'
import type { Spend } from '../spend/record.ts'
import { type Language, type Localized, say } from '../stop-message.ts'
import { approvalStore, isOpen } from '../store/approvals.ts'
import { OUTCOMES, readStops, type StopRecord } from '../store/stops.ts'
import { formatCount, formatUsd, printable } from '../text.ts'
import { DAY_MS } from '../values.ts'
import { type Explanation, formatAmount, limitName, todayArguments } from './limits.ts'
import type { Details, Level, LimitView, Offer, PanelView, SpendView, StopView } from './panel-view.ts'
import { ENDINGS } from './stops.ts'

const CHARTED_DAYS = 14
const LISTED_STOPS = 20

export interface PanelFacts {
  language: Language
  stateDir: string
  today: Spend
  limits: Limit[]
  warnAt: number
  /** The chat that the page shows, with its children. */
  chat: (() => Spend) | undefined
  lastDays(count: number): { day: string; spend: Spend }[]
  /** The route that a new chat starts on. */
  startingRoute: Route | undefined
  /** Why a request on a route would be refused now, if it would. */
  refusalOf(route: Route): Explanation | undefined
}

const spendView = ({ usd, tokens }: Spend): SpendView => ({ usd: formatUsd(usd), tokens: formatCount(tokens) })

const shareOf = (limit: Limit) => (isReached(limit) ? 1 : limit.used / limit.cap)

/** Rounded down, but not for the error in a sum of fractions. */
const percentOf = (limit: Limit) => (isReached(limit) ? 100 : Math.min(99, Math.floor(shareOf(limit) * 100 + 1e-6)))

function levelOf(limit: Limit, warnAt: number): Level {
  if (isStopping(limit)) return 'reached'
  return limit.used >= limit.cap * warnAt ? 'near' : 'fine'
}

function useText({ unit, period, used, cap }: Limit): Localized {
  const [spent, allowed] = [formatAmount(unit, used), formatAmount(unit, cap) + (unit === 'usd' ? '' : ' tokens')]
  if (period === 'day') return { en: `${spent} of ${allowed} a day`, 'zh-CN': `已用 ${spent}，每日 ${allowed}` }
  if (period === 'month') return { en: `${spent} of ${allowed} a month`, 'zh-CN': `已用 ${spent}，每月 ${allowed}` }
  return { en: `${spent} of ${allowed} in this chat`, 'zh-CN': `已用 ${spent}，本会话 ${allowed}` }
}

/** The nearest first: one that stops work, then by the share that is used. */
function limitViews(facts: PanelFacts): LimitView[] {
  const nearestFirst = (a: Limit, b: Limit) => Number(isStopping(b)) - Number(isStopping(a)) || shareOf(b) - shareOf(a)
  return facts.limits.toSorted(nearestFirst).map((limit) => ({
    name: say(facts, limitName(limit)),
    rule: limit.rule,
    level: levelOf(limit, facts.warnAt),
    percent: percentOf(limit),
    use: say(facts, useText(limit)),
    left: formatAmount(limit.unit, leftOf(limit)),
    resetsAt: resetOf(limit, Date.now()),
    isEnforced: limit.isEnforced,
  }))
}

const AMOUNT_LABELS: Record<string, Localized> = {
  '--usd': { en: 'Dollars to add', 'zh-CN': '追加金额（美元）' },
  '--tokens': { en: 'Tokens to add', 'zh-CN': '追加 token 数' },
  '--daily-usd': { en: 'Dollars a day', 'zh-CN': '每日上限（美元）' },
  '--daily-tokens': { en: 'Tokens a day', 'zh-CN': '每日上限（token）' },
}

/** Takes the amounts out of a suggested command, to be fields. */
function offerOf(facts: PanelFacts, cause: Localized, label: Localized, command: string[]): Offer {
  const amounts = Object.entries(AMOUNT_LABELS).flatMap(([flag, name]) =>
    command.includes(flag) ? [{ flag, label: say(facts, name), value: command[command.indexOf(flag) + 1] ?? '' }] : [],
  )
  const firstAmount = command.findIndex((word) => Object.hasOwn(AMOUNT_LABELS, word))
  const words = firstAmount < 0 ? command : command.slice(0, firstAmount)
  return { cause: printable(say(facts, cause)), label: say(facts, label), words, amounts }
}

function moreForToday(facts: PanelFacts): Offer[] {
  const command = todayArguments(facts.limits.filter(isStopping))
  const cause = {
    en: 'A limit is reached, so requests are refused. What you add holds until midnight UTC.',
    'zh-CN': '已达到上限，请求会被拒绝。追加的额度有效至 UTC 零点。',
  }
  return command ? [offerOf(facts, cause, { en: 'Allow more today', 'zh-CN': '追加今日额度' }, command)] : []
}

/** For the route that chats start on, and for each that was refused in the last day, while it still lacks a grant. */
function grants(facts: PanelFacts, stops: readonly StopRecord[]): Offer[] {
  const refused = stops.filter(({ tool, ts }) => tool === 'model' && ts > Date.now() - DAY_MS)
  const routes = [...refused.map(({ call }) => parseRoute(call)), facts.startingRoute].filter((route) => !!route)
  const offers = routes.flatMap((route) => {
    const { cause, remedy } = facts.refusalOf(route) ?? {}
    if (!cause || remedy?.words[1] !== 'route') return []
    const label = remedy.words.includes('--free')
      ? { en: 'Grant as free', 'zh-CN': '授权为免费模型' }
      : { en: 'Grant', 'zh-CN': '授权' }
    return offerOf(facts, cause, label, remedy.words)
  })
  return [...new Map(offers.map((offer) => [offer.words.join(' '), offer])).values()]
}

/** In dollars, or in tokens where no day cost any, as with a local model. */
function dayViews({ lastDays }: PanelFacts): Details['days'] {
  const days = lastDays(CHARTED_DAYS)
  const highest = (unit: keyof Spend) => Math.max(...days.map(({ spend }) => spend[unit]))
  const unit = highest('usd') === 0 && highest('tokens') > 0 ? 'tokens' : 'usd'
  return days.map(({ day, spend }) => ({
    day,
    amount: unit === 'usd' ? formatUsd(spend.usd) : `${formatCount(spend.tokens)} tokens`,
    share: spend[unit] / (highest(unit) || 1),
  }))
}

function stopViews(facts: PanelFacts, stops: readonly StopRecord[]): StopView[] {
  const approvals = approvalStore(facts.stateDir)
  function approvalOf(stop: StopRecord): StopView['approval'] {
    const { token } = stop
    if (!token || stops.find((other) => other.token === token) !== stop) return undefined
    const approval = approvals.find(token)
    if (!isOpen(approval)) return undefined
    return { token, cwd: printable(approval.cwd), isApproved: approval.status === 'approved' }
  }
  return stops.map((stop) => ({
    ts: stop.ts,
    tool: printable(stop.tool),
    call: printable(stop.call),
    rule: stop.rule,
    reason: printable(stop.reason),
    project: printable(stop.project),
    outcome: say(facts, ENDINGS[stop.outcome]),
    hasRun: OUTCOMES[stop.outcome] !== 'denied' && OUTCOMES[stop.outcome] !== 'asked',
    approval: approvalOf(stop),
  }))
}

export function panelView(facts: PanelFacts, withDetails: boolean): PanelView {
  const limits = limitViews(facts)
  const meter = { today: formatUsd(facts.today.usd), nearest: limits[0] }
  if (!withDetails) return meter
  const stops = readStops(facts.stateDir, { latest: LISTED_STOPS }).stops.reverse()
  const details = {
    today: spendView(facts.today),
    chat: facts.chat && spendView(facts.chat()),
    offers: [...moreForToday(facts), ...grants(facts, stops)],
    limits,
    days: dayViews(facts),
    stops: stopViews(facts, stops),
  }
  return { ...meter, details }
}
