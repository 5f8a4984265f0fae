import { howToAllow, supremeCommand } from '../../../lib/operator/command-line.ts'
import { type Caps, grantArguments, startingCaps } from '../../../lib/spend/grants.ts'
import { type Budget, describeLimit, formatAmount, type Limit, type RouteRefusal } from '../../../lib/spend/limits.ts'
import type { Pricing } from '../../../lib/spend/prices.ts'
import { type Language, type Localized, stopMessage } from '../../../lib/stop-message.ts'

interface Subject {
  home: string
  route: string
  pricing: Pricing
  grant: Caps | undefined
}

const RESTARTS: Record<Limit['period'], Localized> = {
  day: { en: 'Wait for midnight UTC', 'zh-CN': '请等到 UTC 零点' },
  session: { en: 'Start a new session', 'zh-CN': '请新建会话' },
  turn: { en: 'Send a new message to go on', 'zh-CN': '请发送新消息以继续' },
  window: { en: 'Wait for the window to pass, then send a new message', 'zh-CN': '请等待时间窗口结束后再发送消息' },
}

const howToGrant = ({ home, route }: Subject, caps: Caps): Localized => howToAllow(home, grantArguments(route, caps))

function howToRaise(limit: Limit, subject: Subject): Localized {
  const raised = Number((Math.max(limit.cap, limit.used) * 2).toPrecision(2)) || 1
  if (limit.route) {
    const key = limit.unit === 'usd' ? 'dailyUsd' : 'dailyTokens'
    return howToGrant(subject, { ...subject.grant, [key]: raised })
  }
  const command = supremeCommand(subject.home, 'compose', '--set', `supreme-policy.${limit.rule}=${raised}`)
  return { en: `run:\n  ${command}`, 'zh-CN': `运行：\n  ${command}` }
}

const usage = (limit: Limit): Localized => ({
  en: `${describeLimit(limit)} used`,
  'zh-CN': `已用 ${formatAmount(limit.unit, limit.used)}，上限 ${formatAmount(limit.unit, limit.cap)}`,
})

export const limitWarning = (limit: Limit): Localized => ({
  en: `Warning (${limit.rule}): ${usage(limit).en}.`,
  'zh-CN': `警告（${limit.rule}）：${usage(limit)['zh-CN']}。`,
})

function causeAndRemedy(refusal: RouteRefusal, subject: Subject): Localized {
  const { route, pricing } = subject
  if ('limit' in refusal) {
    const used = usage(refusal.limit)
    const restart = RESTARTS[refusal.limit.period]
    const raise = howToRaise(refusal.limit, subject)
    return {
      en: `The cap is reached on ${route}, with ${used.en}. ${restart.en}, or to raise the cap ${raise.en}`,
      'zh-CN': `${route} 已达上限，${used['zh-CN']}。${restart['zh-CN']}；如需提高上限，请${raise['zh-CN']}`,
    }
  }
  if ('fault' in refusal) {
    const doctor = supremeCommand(subject.home, 'doctor')
    return {
      en: `Spend on ${route} cannot be metered (${refusal.fault}). Free some disk space or fix the permissions, then run:\n  ${doctor}`,
      'zh-CN': `无法计量 ${route} 的花费（${refusal.fault}）。请释放磁盘空间或修正权限，然后运行：\n  ${doctor}`,
    }
  }
  const grant = howToGrant(subject, startingCaps(pricing))
  if (refusal.rule === 'grant_needs_token_cap') {
    return {
      en: `${route} has no known price, so a cap in dollars cannot hold. To cap its tokens, ${grant.en}`,
      'zh-CN': `${route} 价格未知，美元上限无法生效。如需按 token 设置上限，请${grant['zh-CN']}`,
    }
  }
  return {
    en: `${route} has cost class ${pricing.costClass} and no grant. To allow it with a daily cap, ${grant.en}`,
    'zh-CN': `${route} 的费用类别为 ${pricing.costClass}，且未获授权。如需授权并设置每日上限，请${grant['zh-CN']}`,
  }
}

export const refusalMessage = (refusal: RouteRefusal, subject: Subject, language: Language): string =>
  stopMessage(refusal.rule, causeAndRemedy(refusal, subject)[language], language)

export const stormReason = ({ maxCalls, windowMs }: Budget['toolStorm']): Localized => ({
  en: `There were more than ${maxCalls} tool calls in ${windowMs / 1000} s. Wait, then go on with fewer calls.`,
  'zh-CN': `${windowMs / 1000} 秒内的工具调用超过 ${maxCalls} 次。请稍后以更少的调用继续。`,
})
