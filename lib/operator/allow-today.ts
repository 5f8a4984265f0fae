import { isSameLimit, isStopping, type Limit } from '../spend/limits.ts'
import { limitsOf, openSpendFiles, readStanding, type SpendFiles } from '../spend/standing.ts'
import { type AllowRequest, type AllowResult, amountsIn } from './allow-request.ts'
import { describeLimit, formatAmount, limitName, limitText, todayArguments } from './limits.ts'

type TodayRequest = Pick<AllowRequest, 'flags' | 'stateDir' | 'configs' | 'command'>

/** The files cannot show which session is at its limit, or a cap that only a running dsh has. Its log does. */
function stoppingLimits(files: SpendFiles, { configs }: TodayRequest): Limit[] {
  const now = Date.now()
  const limits = limitsOf(readStanding(files, now), configs)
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

const nameOf = (limit: Limit) => (limit.sessionId ? `The budget of ${limit.sessionId}` : limitName(limit).en)

function nothingToRaise(stopping: Limit[], { command }: TodayRequest): AllowResult {
  const words = todayArguments(stopping)
  if (!words)
    return {
      problem: 'No limit is stopping work, so nothing was added.',
      fix: `See the limits: ${command('allow', 'list')}`,
    }
  return {
    problem: `Nothing was added, as what is stopping work has another unit. ${stopping.map((limit) => limitText(limit).en).join(' ')}`,
    fix: `To go on today: ${command(...words)}`,
  }
}

/** Adds to every limit that is stopping work, until the UTC day ends. */
export function allowToday(request: TodayRequest): AllowResult {
  const { flags, stateDir, command } = request
  const fix = `For example: ${command('allow', 'today', '--usd', '2')}`
  const amounts = amountsIn(flags, 'usd', 'tokens')
  if ('problem' in amounts) return { ...amounts, fix }
  if (!amounts.usd && !amounts.tokens) return { problem: 'Say how much to add, with --usd or --tokens.', fix }

  const files = openSpendFiles(stateDir)
  const stopping = stoppingLimits(files, request)
  const raised = stopping.flatMap((limit) => {
    const amount = limit.unit === 'usd' ? amounts.usd : amounts.tokens
    return amount ? [{ limit: { ...limit, cap: limit.cap + amount }, amount }] : []
  })
  if (raised.length === 0) return nothingToRaise(stopping, request)
  for (const { limit, amount } of raised) files.log.add(limit, amount, Date.now())

  const lines = raised.map(
    ({ limit, amount }) =>
      `${nameOf(limit)} (${limit.rule}) has ${formatAmount(limit.unit, amount)} more until midnight UTC: ${describeLimit(limit)} used.`,
  )
  const still = stoppingLimits(files, request)
  const more = todayArguments(still)
  const rules = [...new Set(still.map(({ rule }) => rule))]
  const outcome = more
    ? `Work is still stopped by ${rules.join(' and ')}. To go on today: ${command(...more)}`
    : 'Work can go on.'
  const added = raised.map(({ limit: { rule, route, sessionId, unit, used, cap }, amount }) => {
    return { rule, route: route ?? null, sessionId: sessionId ?? null, unit, amount, used, cap }
  })
  return { text: [...lines, outcome].join('\n'), json: { added, stillStoppedBy: rules } }
}
