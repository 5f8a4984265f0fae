import { DAY_MS, utcDay } from '../values.ts'

/** From `since`, up to but not including `until`. */
export interface Period {
  since: number
  until: number
}

const AGE_UNITS: Record<string, number> = { m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS }
/** `2027-01-02`, `2027-01-02T09:30` or `2027-01-02 09:30:15.5+01:00`. */
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/

/** The start of a month such as `2027-01`, or for `--until` its end. */
function monthBound(flag: 'since' | 'until', month: string): number {
  const start = new Date(`${month}-01`)
  return flag === 'until' ? start.setUTCMonth(start.getUTCMonth() + 1) : start.getTime()
}

function parseTime(flag: 'since' | 'until', text: string, now: number): number | undefined {
  const [, count, unit = ''] = /^(\d{1,4})([mhdw])$/.exec(text) ?? []
  if (count) return now - Number(count) * (AGE_UNITS[unit] ?? 0)
  if (text === 'month') return monthBound(flag, utcDay(now).slice(0, 7))
  if (/^\d{4}-(?:0[1-9]|1[0-2])$/.test(text)) return monthBound(flag, text)
  const [, day = '', clock, zone = 'Z'] = MOMENT.exec(text === 'today' ? utcDay(now) : text) ?? []
  const time = Date.parse(`${day}T${clock ?? '00:00'}${zone}`)
  // `Date.parse` rolls 30 February over into March.
  if (Number.isNaN(time) || utcDay(Date.parse(day)) !== day) return undefined
  return flag === 'until' && !clock ? time + DAY_MS : time
}

const notATime = (flag: string, text = '') => ({
  problem: `--${flag} cannot be "${text}".`,
  fix: 'Give a UTC date or time, such as 2027-01-02T09:30, a month, such as 2027-01, or an age, such as 12h or 7d.',
})

export function periodOf(
  flags: { since?: string; until?: string },
  now = Date.now(),
): Period | { problem: string; fix: string } {
  const since = flags.since ? parseTime('since', flags.since, now) : 0
  const until = flags.until ? parseTime('until', flags.until, now) : Infinity
  if (since === undefined) return notATime('since', flags.since)
  if (until === undefined) return notATime('until', flags.until)
  return since < until ? { since, until } : { problem: '--since is not before --until.', fix: 'Swap them.' }
}

/** Whether a file named for a day can hold records of the period. A record may be written just after its midnight. */
export function mayHold(file: string, { since, until }: Period): boolean {
  const start = Date.parse(file.slice(0, 10))
  return Number.isNaN(start) || (start + DAY_MS > since && start - DAY_MS < until)
}
