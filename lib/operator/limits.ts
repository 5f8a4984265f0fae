import { join } from 'node:path'
import { grantArguments, startingCaps } from '../spend/grants.ts'
import { type Budget, isReached, type Limit, leftOf, resetOf, type Unit } from '../spend/limits.ts'
import type { RouteStanding } from '../spend/standing.ts'
import type { Localized } from '../stop-message.ts'
import { formatCount, formatUsd } from '../text.ts'
import { REPOSITORY_FILE } from '../vocabulary.ts'
import { howToAllow, type Surface, slashCommand, supremeCommand } from './command-line.ts'
import { minuteOf } from './stops.ts'

export const formatAmount = (unit: Unit, amount: number): string =>
  unit === 'usd' ? formatUsd(amount) : formatCount(amount)

export const describeLimit = ({ unit, used, cap }: Limit): string =>
  `${formatAmount(unit, used)} of ${formatAmount(unit, cap)}${unit === 'usd' ? '' : ` ${unit}`}`

const BUDGET_NAMES: Record<Limit['period'], Localized> = {
  day: { en: "Today's budget for all models", 'zh-CN': '所有模型的今日预算' },
  month: { en: "This month's budget for all models", 'zh-CN': '所有模型的本月预算' },
  session: { en: "This session's budget", 'zh-CN': '本会话的预算' },
  turn: { en: 'The limit on requests in one turn', 'zh-CN': '单轮请求次数上限' },
  window: { en: 'The limit on bursts of tool calls', 'zh-CN': '短时工具调用次数上限' },
}

export function limitName({ route, period, project }: Limit): Localized {
  if (route) return { en: `Today's grant for ${route}`, 'zh-CN': `${route} 的今日授权` }
  const name = BUDGET_NAMES[period]
  if (!project) return name
  const file = join(project, REPOSITORY_FILE)
  return { en: `${name.en} in ${file}`, 'zh-CN': `${file} 中${name['zh-CN']}` }
}

function resetText(limit: Limit, now: number): Localized {
  const reset = resetOf(limit, now)
  if (reset) return { en: `It resets at ${minuteOf(reset)} UTC.`, 'zh-CN': `将于 ${minuteOf(reset)} UTC 重置。` }
  if (limit.period === 'session') return { en: 'Start a new session to reset it.', 'zh-CN': '请新建会话以重置。' }
  if (limit.period === 'turn') return { en: 'Send a new message to go on.', 'zh-CN': '请发送新消息以继续。' }
  return { en: 'Wait for the window to pass, then send a new message.', 'zh-CN': '请等待时间窗口结束后再发送消息。' }
}

function stateText(limit: Limit, name: Localized): Localized {
  const reset = resetText(limit, Date.now())
  const [used, cap, left] = [limit.used, limit.cap, leftOf(limit)].map((amount) => formatAmount(limit.unit, amount))
  const state = isReached(limit) ? { en: ' is reached', 'zh-CN': '已用完' } : { en: '', 'zh-CN': '' }
  return {
    en: `${name.en}${state.en}: ${describeLimit(limit)} used, ${left} left. ${reset.en}`,
    'zh-CN': `${name['zh-CN']}${state['zh-CN']}：已用 ${used}，上限 ${cap}，剩余 ${left}。${reset['zh-CN']}`,
  }
}

/** Which limit it is, what is left of it and when it resets. */
export function limitText(limit: Limit): Localized {
  const name = limitName(limit)
  return stateText(limit, { en: `${name.en} (${limit.rule})`, 'zh-CN': `${name['zh-CN']}（${limit.rule}）` })
}

/** `route` is that of the request that crossed the limit. */
export function limitWarning(limit: Limit, route: string): Localized {
  const text = stateText(limit, limitName(limit))
  const isNamed = limit.route === route
  return {
    en: `Warning (${limit.rule}): ${text.en}${isNamed ? '' : ` The last request was for ${route}.`}`,
    'zh-CN': `警告（${limit.rule}）：${text['zh-CN']}${isNamed ? '' : `最近一次请求使用 ${route}。`}`,
  }
}

/** What makes up for the overshoot and leaves some room: a fifth of a day's or a session's cap, or a day of a month's. */
function roomFor({ unit, period, used, cap, added }: Limit): number {
  const smallest = unit === 'usd' ? 0.01 : 1
  const room = (cap - added) / (period === 'month' ? 30 : 5) || (unit === 'usd' ? 1 : 1_000_000)
  const wanted = used - cap + Math.max(room, smallest)
  // Rounded up to two digits.
  const step = Math.max(10 ** (Math.floor(Math.log10(wanted)) - 1), smallest)
  return Number((Math.ceil(wanted / step) * step).toFixed(2))
}

/** The words after `supreme` that lift all of these limits for today. Undefined if none counts dollars or tokens. */
export function todayArguments(reached: readonly Limit[]): string[] | undefined {
  const flags = (['usd', 'tokens'] as const).flatMap((unit) => {
    const amounts = reached.filter((limit) => limit.unit === unit).map(roomFor)
    return amounts.length > 0 ? [`--${unit}`, String(Math.max(...amounts))] : []
  })
  return flags.length > 0 ? ['allow', 'today', ...flags] : undefined
}

export interface Explanation {
  /** Whole sentences. */
  cause: Localized
  /** The words after `supreme` that let work go on, and what they achieve: "To go on today". */
  remedy?: { words: string[]; aim: Localized } | undefined
}

function reachedExplanation(
  { route, grant }: RouteStanding,
  reached: readonly Limit[],
  mayBeFree: boolean,
): Explanation {
  const texts = reached.map(limitText)
  // `setup` caps the tokens of a local model, as it cannot know that the model is free.
  if (mayBeFree && grant?.source === 'allow' && reached.some((limit) => limit.route)) {
    const words = grantArguments(route, { free: true }).join(' ')
    texts.push({
      en: `If this model costs nothing, "${words}" lifts its cap.`,
      'zh-CN': `如果此模型不产生费用，可用“${words}”取消其上限。`,
    })
  }
  const words = todayArguments(reached)
  return {
    cause: { en: texts.map(({ en }) => en).join(' '), 'zh-CN': texts.map((text) => text['zh-CN']).join('') },
    remedy: words && { words, aim: { en: 'To go on today', 'zh-CN': '如需今天继续' } },
  }
}

function ungrantedExplanation({ route, pricing }: RouteStanding, mayBeFree: boolean): Explanation {
  if (mayBeFree) {
    return {
      cause: {
        en: `${route} is served from this machine, and has no grant.`,
        'zh-CN': `${route} 由本机提供，且未获授权。`,
      },
      remedy: {
        words: grantArguments(route, { free: true }),
        aim: { en: 'If this model costs nothing', 'zh-CN': '如果此模型不产生费用' },
      },
    }
  }
  const words = grantArguments(route, startingCaps(pricing))
  const cause = pricing.price
    ? { en: `${route} costs money, and has no grant.`, 'zh-CN': `${route} 需要付费，且未获授权。` }
    : { en: `${route} has no known price, and no grant.`, 'zh-CN': `${route} 价格未知，且未获授权。` }
  return {
    cause,
    remedy: { words, aim: { en: 'To use this model under a daily cap', 'zh-CN': '如需在每日上限内使用此模型' } },
  }
}

function needsTokenCap({ route, pricing, grant }: RouteStanding): Explanation {
  if (grant?.source === 'config') {
    const key = `supreme-policy.grants.${grant.route}`
    return {
      cause: {
        en: `${route} has no known price, so a cap in dollars cannot hold. Add dailyTokens to ${key}, or give it a price under routes.`,
        'zh-CN': `${route} 价格未知，美元上限无法生效。请在 ${key} 中添加 dailyTokens，或在 routes 中设置价格。`,
      },
    }
  }
  return {
    cause: {
      en: `${route} has no known price, so a cap in dollars cannot hold.`,
      'zh-CN': `${route} 价格未知，美元上限无法生效。`,
    },
    remedy: {
      words: grantArguments(route, startingCaps(pricing)),
      aim: { en: "To cap this model's tokens", 'zh-CN': '如需按 token 设置上限' },
    },
  }
}

export const suspendedText = (route: string, file: string, line: number): Localized => ({
  en: `The grant of ${route} is suspended: line ${line} of ${file} is damaged, and may have revoked it.`,
  'zh-CN': `${route} 的授权已暂停：${file} 第 ${line} 行已损坏，该行可能撤销了此授权。`,
})

export const FILE_ADVICE: Localized = {
  en: 'Give the file back to your user, which a run with sudo can take it from, or free some disk space.',
  'zh-CN': '请把该文件的所有权还给当前用户（用 sudo 运行可能改变所有者），或释放磁盘空间。',
}

/** Why a route is refused, and how to go on. Undefined where it is admitted. */
export function explainRefusal(standing: RouteStanding, isLocal = false): Explanation | undefined {
  const { route, refusal } = standing
  if (!refusal) return undefined
  const mayBeFree = isLocal && standing.pricing.costClass === 'UNKNOWN'
  if ('reached' in refusal) return reachedExplanation(standing, refusal.reached, mayBeFree)
  if ('fault' in refusal) {
    return {
      cause: {
        en: `Spend on ${route} cannot be metered (${refusal.fault}). ${FILE_ADVICE.en}`,
        'zh-CN': `无法计量 ${route} 的花费（${refusal.fault}）。${FILE_ADVICE['zh-CN']}`,
      },
    }
  }
  if (refusal.rule === 'grant_needs_token_cap') return needsTokenCap(standing)
  const ungranted = ungrantedExplanation(standing, mayBeFree)
  return 'line' in refusal ? { ...ungranted, cause: suspendedText(route, refusal.file, refusal.line) } : ungranted
}

/** The refusal in full. In a chat it leads with what can be sent there, as the page folds a long message. */
export function refusalText({ cause, remedy }: Explanation, home: string, surface: Surface): Localized {
  if (!remedy) return cause
  const { words, aim } = remedy
  if (surface === 'terminal') {
    const how = howToAllow(home, words)
    return { en: `${cause.en} ${aim.en}, ${how.en}`, 'zh-CN': `${cause['zh-CN']}${aim['zh-CN']}，请${how['zh-CN']}` }
  }
  const [slash, command] = [slashCommand(...words), supremeCommand(home, ...words)]
  return {
    en: `${aim.en}, send this here:\n  ${slash}\n— ${cause.en} In a terminal, the command is:\n  ${command}`,
    'zh-CN': `${aim['zh-CN']}，请在此发送：\n  ${slash}\n——${cause['zh-CN']}在终端中则运行：\n  ${command}`,
  }
}

export const stormReason = ({ maxCalls, windowMs }: Budget['toolStorm']): Localized => ({
  en: `There were more than ${maxCalls} tool calls in ${windowMs / 1000} s. Wait, then go on with fewer calls.`,
  'zh-CN': `${windowMs / 1000} 秒内的工具调用超过 ${maxCalls} 次。请稍后以更少的调用继续。`,
})
