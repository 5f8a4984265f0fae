// Where a home's spend stands, from its files: for the policy before each request, and for every command that asks.
import { parseRoute, type Route, routeName } from '../dsh/model.ts'
import { messageOf } from '../values.ts'
import { isFree } from '../vocabulary.ts'
import type { FileFault } from './file-fault.ts'
import { type Grant, type GrantFile, grantFor, grantsFile, grantsInForce, readGrantFile } from './grants.ts'
import { Ledger } from './ledger.ts'
import { LimitLog } from './limit-log.ts'
import {
  admit,
  type GrantInUse,
  type Limit,
  limitsInForce,
  type RouteRuling,
  type SpendSettings,
  type UsageSoFar,
} from './limits.ts'
import { FREE, type Pricing, pricingOf } from './prices.ts'
import { NO_SPEND, plus, type Spend } from './record.ts'

/** The files on spend. A process that keeps these reads only what is new each time. */
export const openSpendFiles = (stateDir: string) => ({
  stateDir,
  ledger: new Ledger(stateDir),
  log: new LimitLog(stateDir),
})

export type SpendFiles = ReturnType<typeof openSpendFiles>

export interface Standing extends GrantFile, UsageSoFar {
  stateDir: string
  byRoute: ReadonlyMap<string, Spend>
}

/** Throws a `FileFault` if the grants or the ledger cannot be read. */
export function readStanding({ stateDir, ledger, log }: SpendFiles, now = Date.now()): Standing {
  const { total, byRoute } = ledger.today(now)
  const month = () => ledger.month(now)
  const inProject: Standing['inProject'] = (project, period) => ledger.project(project, period, now)
  return { stateDir, ...readGrantFile(stateDir), today: total, byRoute, month, inProject, addedTo: log.additions(now) }
}

function withUse(grant: Grant, grants: readonly Grant[], { byRoute }: Standing): GrantInUse {
  const covered = [...byRoute].filter(([route]) => grantFor(route, grants) === grant)
  return { ...grant, today: covered.reduce((sum, [, spend]) => plus(sum, spend), NO_SPEND) }
}

/** A route that `routes` marks free has no use for a cap in dollars. */
function markedIfFree(grant: GrantInUse, { routes }: SpendSettings): GrantInUse {
  const route = parseRoute(grant.route)
  const isMarked = route && Object.keys(routes).length > 0 && isFree(pricingOf(route, routes).costClass)
  return isMarked ? { ...grant, free: true, dailyUsd: undefined } : grant
}

/** The grants that hold under any of these configs, with what each has used today. */
export function grantsInUse(standing: Standing, configs: readonly SpendSettings[]): GrantInUse[] {
  const all = configs.flatMap((config) => {
    const grants = grantsInForce(config.grants, standing.grants)
    return grants.map((grant) => markedIfFree(withUse(grant, grants, standing), config))
  })
  return [...new Map(all.map((grant) => [JSON.stringify(grant), grant])).values()]
}

/** Every limit of these configs and of the home's grants. Those of a session are there if `standing` has one. */
export const limitsOf = (standing: Standing, configs: readonly SpendSettings[]): Limit[] =>
  limitsInForce(grantsInUse(standing, configs), configs, standing)

/** Throws a `FileFault` if the grants or the ledger cannot be read. */
export const limitsNow = (stateDir: string, configs: readonly SpendSettings[]): Limit[] =>
  limitsOf(readStanding(openSpendFiles(stateDir)), configs)

export interface RouteStanding extends RouteRuling {
  route: string
  pricing: Pricing
  grant?: GrantInUse | undefined
}

/** Whether a request on a route may leave. An error in reading the standing refuses it. */
export function admitRoute(
  route: Route,
  config: SpendSettings,
  read: () => Standing & { ledgerFault: FileFault | undefined },
): RouteStanding {
  const name = routeName(route)
  let pricing: Pricing = { costClass: 'UNKNOWN', price: undefined }
  try {
    pricing = pricingOf(route, config.routes)
    const standing = read()
    const grants = grantsInForce(config.grants, standing.grants)
    const covering = grantFor(name, grants)
    const grant = covering && withUse(covering, grants, standing)
    if (grant?.free && pricing.costClass === 'UNKNOWN') pricing = FREE
    const line = standing.suspended.get(name)
    const suspendedBy = line === undefined ? undefined : { file: grantsFile(standing.stateDir), line }
    return { route: name, pricing, grant, ...admit({ ...standing, pricing, grant, suspendedBy }, config) }
  } catch (error) {
    const refusal = { rule: 'policy_error', fault: messageOf(error) } as const
    return { route: name, pricing, rule: refusal.rule, refusal, limits: [] }
  }
}

/** What the policy would say of a new session's first request. It writes nothing. */
export function admitNow(stateDir: string, route: Route, config: SpendSettings): RouteStanding {
  const files = openSpendFiles(stateDir)
  const session = { id: 'new', spend: () => NO_SPEND }
  return admitRoute(route, config, () => ({
    ...readStanding(files),
    session,
    ledgerFault: files.ledger.accessFault(Date.now()),
  }))
}
