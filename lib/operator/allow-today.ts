import { isSameLimit, isStopping, type Limit } from '../spend/limits.ts'
import { limitsOf, openSpendFiles, readStanding, type SpendFiles } from '../spend/standing.ts'
import { say } from '../stop-message.ts'
import { type AllowRequest, type AllowResult, amountsIn, forExample } from './allow-request.ts'
import { describeLimit, formatAmount, limitName, limitText, todayArguments } from './limits.ts'

type TodayRequest = Pick<AllowRequest, 'flags' | 'stateDir' | 'configs' | 'command' | 'session' | 'language'>

/** The files cannot show which session is at its limit, or a cap that only a running dsh has. Its log does. */
function stoppingLimits(files: SpendFiles, { configs, session }: TodayRequest): Limit[] {
  const now = Date.now()
  const limits = limitsOf({ ...readStanding(files, now), session }, configs)
  const addedTo = files.log.additions(now)
  for (const noted of files.log.reached(now)) {
    const isOfSpend = noted.unit === 'usd' || noted.unit === 'tokens'
    if (!isOfSpend || limits.some((limit) => isSameLimit(limit, noted))) continue
    const added = addedTo(noted)
    limits.push({ ...noted, cap: noted.cap - noted.added + added, added })
  }
  const stopping = limits.filter(isStopping).sort((a, b) => a.cap - b.cap)
  return stopping.filter((limit, index) => stopping.findIndex((other) => isSameLimit(other, limit)) === index)
}

function raisedText(limit: Limit, amount: number, request: TodayRequest): string {
  const { rule, unit, sessionId } = limit
  const isAnotherChat = sessionId && sessionId !== request.session?.id
  const name = isAnotherChat ? { en: `The budget of ${sessionId}`, 'zh-CN': `${sessionId} 的预算` } : limitName(limit)
  const [more, used, cap] = [amount, limit.used, limit.cap].map((each) => formatAmount(unit, each))
  return say(request, {
    en: `${name.en} (${rule}) has ${more} more until midnight UTC: ${describeLimit(limit)} used.`,
    'zh-CN': `${name['zh-CN']}（${rule}）已追加 ${more}，有效至 UTC 零点：已用 ${used}，上限 ${cap}。`,
  })
}

function goOn(words: string[], request: TodayRequest): string {
  const command = request.command(...words)
  return say(request, { en: `To go on today: ${command}`, 'zh-CN': `如需今天继续：${command}` })
}

function nothingToRaise(stopping: Limit[], request: TodayRequest): AllowResult {
  const list = request.command('allow', 'list')
  const limits = stopping.map((limit) => say(request, limitText(limit))).join(' ')
  const words = todayArguments(stopping)
  if (!words)
    return {
      problem: say(request, {
        en: 'No limit is stopping work, so nothing was added.',
        'zh-CN': '没有上限在阻止工作，因此未追加额度。',
      }),
      fix: say(request, { en: `See the limits: ${list}`, 'zh-CN': `查看上限：${list}` }),
    }
  return {
    problem: say(request, {
      en: `Nothing was added, as what is stopping work has another unit. ${limits}`,
      'zh-CN': `未追加额度，因为阻止工作的上限使用另一种单位。${limits}`,
    }),
    fix: goOn(words, request),
  }
}

/** Adds to every limit that is stopping work, until the UTC day ends. */
export function allowToday(request: TodayRequest): AllowResult {
  const fix = forExample(request, 'allow', 'today', '--usd', '2')
  const amounts = amountsIn(request, 'usd', 'tokens')
  if ('problem' in amounts) return { ...amounts, fix }
  if (!amounts.usd && !amounts.tokens)
    return {
      problem: say(request, {
        en: 'Say how much to add, with --usd or --tokens.',
        'zh-CN': '请用 --usd 或 --tokens 指定追加的额度。',
      }),
      fix,
    }

  const files = openSpendFiles(request.stateDir)
  const stopping = stoppingLimits(files, request)
  const raised = stopping.flatMap((limit) => {
    const amount = limit.unit === 'usd' ? amounts.usd : amounts.tokens
    return amount ? [{ limit: { ...limit, cap: limit.cap + amount }, amount }] : []
  })
  if (raised.length === 0) return nothingToRaise(stopping, request)
  for (const { limit, amount } of raised) files.log.add(limit, amount, Date.now())

  const lines = raised.map(({ limit, amount }) => raisedText(limit, amount, request))
  const still = stoppingLimits(files, request)
  const more = todayArguments(still)
  const rules = [...new Set(still.map(({ rule }) => rule))]
  const outcome = more
    ? say(request, {
        en: `Work is still stopped by ${rules.join(' and ')}. ${goOn(more, request)}`,
        'zh-CN': `工作仍被 ${rules.join(' 和 ')} 阻止。${goOn(more, request)}`,
      })
    : say(request, { en: 'Work can go on.', 'zh-CN': '可以继续工作了。' })
  const added = raised.map(({ limit: { rule, route, sessionId, unit, used, cap }, amount }) => {
    return { rule, route: route ?? null, sessionId: sessionId ?? null, unit, amount, used, cap }
  })
  return { text: [...lines, outcome].join('\n'), json: { added, stillStoppedBy: rules } }
}
