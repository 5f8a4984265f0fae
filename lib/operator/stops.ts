import type { Language, Localized } from '../stop-message.ts'
import { OUTCOMES, type StopOutcome, type StopRecord } from '../store/stops.ts'
import { getOrSet } from '../values.ts'

/** How each ending is told to a person. */
export const ENDINGS: Record<StopOutcome, Localized> = {
  denied: { en: 'denied', 'zh-CN': '已拒绝' },
  refused: { en: 'a person refused', 'zh-CN': '用户未批准' },
  cancelled: { en: 'the prompt was cancelled', 'zh-CN': '审批已取消' },
  unattended: { en: 'nobody could be asked', 'zh-CN': '无人可以审批' },
  approved: { en: 'approved and ran', 'zh-CN': '已批准并执行' },
  'allowed-once': { en: 'allowed once and ran', 'zh-CN': '已凭令牌放行并执行' },
  'auto-approved': { en: 'approved by a plugin and ran', 'zh-CN': '已由插件自动批准并执行' },
  monitored: { en: 'only monitored, and ran', 'zh-CN': '仅监控，已执行' },
  redacted: { en: 'ran, with secrets hidden', 'zh-CN': '已执行，密钥已隐藏' },
}

export const minuteOf = (ts: number): string => new Date(ts).toISOString().slice(0, 16).replace('T', ' ')

export const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, ' ⏎ ')

/** Such as `bash: git reset --hard`. */
export const callText = ({ tool, call }: Pick<StopRecord, 'tool' | 'call'>): string =>
  call ? `${tool}: ${oneLine(call)}` : tool

const TABLE_WIDTH = 100

/** For a table, where `log` has the rest. */
export function shortCallText(stop: Pick<StopRecord, 'tool' | 'call'>): string {
  const text = callText(stop)
  return text.length > TABLE_WIDTH ? `${text.slice(0, TABLE_WIDTH)}…`.toWellFormed() : text
}

/** Such as `bash: git reset --hard (git-discard, a person refused)`. */
export const stopSummary = (stop: StopRecord, language: Language): string =>
  `${callText(stop)} (${stop.rule}, ${ENDINGS[stop.outcome][language]})`

const LISTING = {
  en: { none: 'No stops to show.', heading: 'Latest stops, newest last (UTC):' },
  'zh-CN': { none: '没有可显示的拦截记录。', heading: '最近的拦截，最新的在最后（UTC）：' },
}

/** For the chat. */
export function stopLines(stops: readonly StopRecord[], language: Language, { withReasons = false } = {}): string[] {
  const { none, heading } = LISTING[language]
  const lines = stops.flatMap((stop) => {
    const line = `${minuteOf(stop.ts)} ${stopSummary(stop, language)}`
    return withReasons ? [line, `  ${oneLine(stop.reason)} ${stop.token ?? ''}`.trimEnd()] : line
  })
  return lines.length > 0 ? [heading, ...lines] : [none]
}

/** A stop as `log --json` gives it. */
export const stopEntry = ({ ts, project, tool, call, rule, reason, outcome, sessionId, token }: StopRecord) => ({
  ts: new Date(ts).toISOString(),
  project,
  tool,
  call,
  rule,
  reason,
  outcome,
  sessionId: sessionId ?? null,
  token: token ?? null,
})

/** The rules that stopped calls, the busiest first, apart from those that only monitored or redacted. */
export function stopsByRule(stops: readonly StopRecord[]) {
  const stopped = new Map<string, { rule: string; denied: number; asked: number; approved: number }>()
  const notStopped = new Map<string, { rule: string; count: number }>()
  for (const { rule, outcome } of stops) {
    const kind = OUTCOMES[outcome]
    if (kind === 'monitored' || kind === 'redacted') getOrSet(notStopped, rule, () => ({ rule, count: 0 })).count++
    else getOrSet(stopped, rule, () => ({ rule, denied: 0, asked: 0, approved: 0 }))[kind]++
  }
  return {
    stopped: [...stopped.values()].sort((a, b) => b.denied + b.asked - a.denied - a.asked),
    notStopped: [...notStopped.values()],
  }
}
