import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { isSameRoute, RouteMap } from '../dsh/routes.ts'
import { amount, optional, required, wholeNumber } from '../fields.ts'
import type { Language } from '../stop-message.ts'
import { appendRecord, unlessMissing } from '../store/jsonl.ts'
import { formatCount, formatUsd } from '../text.ts'
import { parseJson } from '../values.ts'
import { usingFile } from './file-fault.ts'
import type { Pricing } from './prices.ts'

export const GrantRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  action: required('The last line for a route decides.', v.picklist(['grant', 'revoke'])),
  route: required('PROVIDER/MODEL.', v.string()),
  dailyUsd: optional('The cap in US dollars a UTC day.', amount()),
  dailyTokens: optional('The cap in tokens a UTC day.', wholeNumber()),
  free: optional('True for a local model that costs nothing, and so has no cap.', v.literal(true)),
})

export interface Caps {
  dailyUsd?: number | undefined
  dailyTokens?: number | undefined
}

/** What `allow route` stores. */
export interface StoredGrant extends Caps {
  free?: true | undefined
}

export interface Grant extends StoredGrant {
  /** `PROVIDER/MODEL`, or in config `PROVIDER/*` too. */
  route: string
  source: 'config' | 'allow'
}

export const grantsFile = (stateDir: string): string => join(stateDir, 'grants.jsonl')

function grantLines(stateDir: string): string[] {
  const file = grantsFile(stateDir)
  const text = usingFile(file, () => unlessMissing(() => readFileSync(file, 'utf8'))) ?? ''
  return text.split('\n').map((line) => line.trim())
}

export interface GrantFile {
  grants: Map<string, StoredGrant>
  /** The routes whose grant no longer holds, each with the number of the damaged line that follows it. */
  suspended: Map<string, number>
}

/** A damaged line may have been a revoke. So it suspends the route that it names, or else every route granted so far. */
export function readGrantFile(stateDir: string): GrantFile {
  const [grants, suspended] = [new RouteMap<StoredGrant>(), new RouteMap<number>()]

  function apply({ route, action, dailyUsd, dailyTokens, free }: v.InferOutput<typeof GrantRecord>): void {
    suspended.delete(route)
    if (action === 'grant' && free) grants.set(route, { free })
    else if (action === 'grant' && (dailyUsd ?? dailyTokens) !== undefined) grants.set(route, { dailyUsd, dailyTokens })
    else grants.delete(route)
  }

  function suspend(line: string, number: number): void {
    const named = /"route": ?"([^"]+)"/.exec(line)?.[1]
    for (const route of named ? [named] : [...grants.keys()]) if (grants.delete(route)) suspended.set(route, number)
  }

  for (const [index, line] of grantLines(stateDir).entries()) {
    if (!line) continue
    const record = parseJson(line)
    if (v.is(GrantRecord, record)) apply(record)
    else suspend(line, index + 1)
  }
  return { grants, suspended }
}

/** The caps of each route that `allow route` granted. */
export const readGrants = (stateDir: string): Map<string, StoredGrant> => readGrantFile(stateDir).grants

/** The grant that covers a route: its own, else its provider's. */
export const grantFor = (name: string, grants: readonly Grant[]): Grant | undefined =>
  grants.find(({ route }) => isSameRoute(route, name)) ??
  grants.find(({ route }) => route.endsWith('/*') && name.startsWith(route.slice(0, -1)))

/** Config decides for the routes that it covers, so that one file gives every home the same result. */
export function grantsInForce(configured: Record<string, Caps>, stored: ReadonlyMap<string, StoredGrant>): Grant[] {
  const named = new RouteMap<Caps>()
  for (const [route, caps] of Object.entries(configured)) named.set(route, caps)
  const ofConfig = [...named].map(([route, caps]): Grant => ({ route, ...caps, source: 'config' }))
  const ofHome = [...stored].map(([route, caps]): Grant => ({ route, ...caps, source: 'allow' }))
  return [...ofConfig, ...ofHome.filter(({ route }) => !grantFor(route, ofConfig))]
}

/** True once anything was granted or revoked. `setup` grants only before that, so a revoked grant stays revoked. */
export const hasGrantHistory = (stateDir: string): boolean => grantLines(stateDir).some(Boolean)

export const grantRoute = (stateDir: string, route: string, grant: StoredGrant): void =>
  appendRecord(grantsFile(stateDir), { v: 1, ts: Date.now(), action: 'grant', route, ...grant })

export const revokeRoute = (stateDir: string, route: string): void =>
  appendRecord(grantsFile(stateDir), { v: 1, ts: Date.now(), action: 'revoke', route })

/** What `setup` grants and a refusal suggests. Dollars cannot be counted without a price. */
export const startingCaps = ({ price }: Pick<Pricing, 'price'>): Caps =>
  price ? { dailyUsd: 10 } : { dailyTokens: 5_000_000 }

/** The words after `supreme` that make this grant. */
export const grantArguments = (route: string, { dailyUsd, dailyTokens, free }: StoredGrant): string[] => [
  ...['allow', 'route', route],
  ...(dailyUsd === undefined ? [] : ['--daily-usd', String(dailyUsd)]),
  ...(dailyTokens === undefined ? [] : ['--daily-tokens', String(dailyTokens)]),
  ...(free ? ['--free'] : []),
]

export function capsText({ dailyUsd, dailyTokens }: Caps, language: Language = 'en'): string {
  const usd = dailyUsd !== undefined && formatUsd(dailyUsd).replace(/\.00$/, '')
  const tokens = dailyTokens !== undefined && `${formatCount(dailyTokens)} tokens`
  const caps = [usd, tokens].filter(Boolean)
  return { en: `${caps.join(' and ')} a day`, 'zh-CN': `每日 ${caps.join(' 和 ')}` }[language]
}
