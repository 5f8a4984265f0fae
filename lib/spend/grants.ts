import { join } from 'node:path'
import * as v from 'valibot'
import { RouteMap } from '../dsh/routes.ts'
import { amount, optional, required, wholeNumber } from '../fields.ts'
import { appendRecord, readRecords } from '../store/jsonl.ts'
import { formatCount, formatUsd } from '../text.ts'
import type { Pricing } from './prices.ts'

export const GrantRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  action: required('The last line for a route decides.', v.picklist(['grant', 'revoke'])),
  route: required('PROVIDER/MODEL.', v.string()),
  dailyUsd: optional('The cap in US dollars a UTC day.', amount()),
  dailyTokens: optional('The cap in tokens a UTC day.', wholeNumber()),
})

export interface Caps {
  dailyUsd?: number | undefined
  dailyTokens?: number | undefined
}

const grantsFile = (stateDir: string) => join(stateDir, 'grants.jsonl')

/** The caps of each granted route. */
export function readGrants(stateDir: string): Map<string, Caps> {
  const grants = new RouteMap<Caps>()
  readRecords(grantsFile(stateDir), (record) => {
    if (!v.is(GrantRecord, record)) return
    const { route, action, dailyUsd, dailyTokens } = record
    if (action === 'grant' && (dailyUsd ?? dailyTokens) !== undefined) grants.set(route, { dailyUsd, dailyTokens })
    else grants.delete(route)
  })
  return grants
}

/** True once anything was granted or revoked. `setup` grants only before that, so a revoked grant stays revoked. */
export const hasGrantHistory = (stateDir: string): boolean => readRecords(grantsFile(stateDir), () => {}).offset > 0

export const grantRoute = (stateDir: string, route: string, caps: Caps): void =>
  appendRecord(grantsFile(stateDir), { v: 1, ts: Date.now(), action: 'grant', route, ...caps })

export const revokeRoute = (stateDir: string, route: string): void =>
  appendRecord(grantsFile(stateDir), { v: 1, ts: Date.now(), action: 'revoke', route })

/** What `setup` grants and a refusal suggests. Dollars cannot be counted without a price. */
export const startingCaps = ({ price }: Pick<Pricing, 'price'>): Caps =>
  price ? { dailyUsd: 10 } : { dailyTokens: 5_000_000 }

/** The words after `supreme` that make this grant. */
export const grantArguments = (route: string, { dailyUsd, dailyTokens }: Caps): string[] => [
  ...['allow', 'route', route],
  ...(dailyUsd === undefined ? [] : ['--daily-usd', String(dailyUsd)]),
  ...(dailyTokens === undefined ? [] : ['--daily-tokens', String(dailyTokens)]),
]

export function capsText({ dailyUsd, dailyTokens }: Caps): string {
  const usd = dailyUsd !== undefined && formatUsd(dailyUsd).replace(/\.00$/, '')
  const tokens = dailyTokens !== undefined && `${formatCount(dailyTokens)} tokens`
  return `${[usd, tokens].filter(Boolean).join(' and ')} a day`
}
