import { DAY_MS } from '../values.ts'
import { isFree } from '../vocabulary.ts'
import type { FileFault } from './file-fault.ts'
import type { Caps, Grant } from './grants.ts'
import type { Pricing, RouteSettings } from './prices.ts'
import { NO_SPEND, type Spend } from './record.ts'

export const STORM_RULE = 'budget.toolStorm.maxCalls'

/** The policy's `budget` section. */
export interface Budget extends Caps {
  monthlyUsd?: number | undefined
  sessionUsd?: number | undefined
  sessionTokens?: number | undefined
  maxStepsPerTurn: number
  toolStorm: { windowMs: number; maxCalls: number }
  warnAt: number
  mode: 'enforce' | 'monitor'
}

/** A repository's own limits. Those of a day and a month count what is spent in that project. */
export interface ProjectBudget extends Partial<Omit<Budget, 'toolStorm' | 'warnAt' | 'mode'>> {
  project: string
}

/** The policy's keys on spend. */
export interface SpendSettings {
  allowPaid: boolean
  allowTrial: boolean
  routes: RouteSettings
  grants: Record<string, Caps>
  budget: Budget
  projectBudget?: ProjectBudget
}

export const UNITS = ['usd', 'tokens', 'steps', 'calls'] as const
export type Unit = (typeof UNITS)[number]

export const PERIODS = ['day', 'month', 'session', 'turn', 'window'] as const

/** What tells one limit from another. */
export interface LimitName {
  /** `grant.dailyUsd`, or the path of the setting, such as `budget.dailyTokens`. */
  rule: string
  /** The route of a grant. Absent for a budget, which covers all routes. */
  route?: string | undefined
  /** The root session, for a limit that each session has of its own. */
  sessionId?: string | undefined
  /** The project whose file sets it. */
  project?: string | undefined
}

export const isSameLimit = (a: LimitName, b: LimitName): boolean =>
  a.rule === b.rule && a.route === b.route && a.sessionId === b.sessionId && a.project === b.project

/** A limit that is set, and how much of it is used. */
export interface Limit extends LimitName {
  unit: Unit
  /** What it is counted over. */
  period: (typeof PERIODS)[number]
  used: number
  /** With what `allow today` added. */
  cap: number
  added: number
  /** False for a budget under `mode: monitor`. */
  isEnforced: boolean
}

export const leftOf = ({ used, cap }: Limit): number => Math.max(0, cap - used)

/** When a daily or monthly limit starts again. */
export function resetOf({ period }: Limit, now: number): number | undefined {
  const date = new Date(now)
  if (period === 'month') return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1)
  return period === 'day' ? now - (now % DAY_MS) + DAY_MS : undefined
}

/** Tool calls are counted as they are tried, so making exactly the allowed number is fine. */
export const isReached = ({ unit, used, cap }: Limit): boolean => (unit === 'calls' ? used > cap : used >= cap)

export const isStopping = (limit: Limit): boolean => limit.isEnforced && isReached(limit)

/** What has been used so far. A limit on something that is left out here is left out too. */
export interface UsageSoFar {
  today: Spend
  /** These three are functions, because adding them up is work that only a limit on them needs. */
  month?: (() => Spend) | undefined
  session?: { id: string; spend(): Spend } | undefined
  inProject?: ((project: string, period: 'day' | 'month') => Spend) | undefined
  steps?: number | undefined
  recentToolCalls?: number | undefined
  /** What `allow today` added to a limit. */
  addedTo?: ((limit: LimitName) => number) | undefined
}

export interface GrantInUse extends Grant {
  /** What the routes that it covers have used. */
  today: Spend
}

type Kind = [rule: string, Unit, Limit['period'], cap: number | undefined, used: () => number | undefined]

const kindsOfGrant = ({ dailyUsd, dailyTokens, today }: GrantInUse): Kind[] => [
  ['grant.dailyUsd', 'usd', 'day', dailyUsd, () => today.usd],
  ['grant.dailyTokens', 'tokens', 'day', dailyTokens, () => today.tokens],
]

const kindsOfBudget = (budget: Partial<Budget>, usage: UsageSoFar): Kind[] => [
  ['budget.dailyUsd', 'usd', 'day', budget.dailyUsd, () => usage.today.usd],
  ['budget.dailyTokens', 'tokens', 'day', budget.dailyTokens, () => usage.today.tokens],
  ['budget.monthlyUsd', 'usd', 'month', budget.monthlyUsd, () => usage.month?.().usd],
  ['budget.sessionUsd', 'usd', 'session', budget.sessionUsd, () => usage.session?.spend().usd],
  ['budget.sessionTokens', 'tokens', 'session', budget.sessionTokens, () => usage.session?.spend().tokens],
  ['budget.maxStepsPerTurn', 'steps', 'turn', budget.maxStepsPerTurn, () => usage.steps],
  [STORM_RULE, 'calls', 'window', budget.toolStorm?.maxCalls || undefined, () => usage.recentToolCalls],
]

const kindsOfProject = ({ project, ...budget }: ProjectBudget, usage: UsageSoFar): Kind[] => {
  const spent = (period: 'day' | 'month') => usage.inProject?.(project, period) ?? NO_SPEND
  return kindsOfBudget(budget, { ...usage, today: spent('day'), month: () => spent('month') })
}

type Budgets = Pick<SpendSettings, 'budget' | 'projectBudget'>

/** Every limit that grants and budgets set, with how much of it is used. */
export function limitsInForce(grants: readonly GrantInUse[], configs: readonly Budgets[], usage: UsageSoFar): Limit[] {
  const limits: Limit[] = []
  function add(
    [rule, unit, period, cap, measure]: Kind,
    isEnforced: boolean,
    owner?: Pick<LimitName, 'route' | 'project'>,
  ): void {
    const used = cap === undefined ? undefined : measure()
    if (cap === undefined || used === undefined) return
    const isShared = period === 'day' || period === 'month'
    const name = { rule, route: undefined, ...owner, sessionId: isShared ? undefined : usage.session?.id }
    const added = usage.addedTo?.(name) ?? 0
    const limit = { ...name, unit, period, used, cap: cap + added, added, isEnforced }
    // Profiles that set the same cap share one limit.
    const known = limits.find((other) => isSameLimit(other, limit) && other.cap === limit.cap)
    if (known) known.isEnforced ||= isEnforced
    else limits.push(limit)
  }
  for (const grant of grants) for (const kind of kindsOfGrant(grant)) add(kind, true, { route: grant.route })
  for (const { budget, projectBudget } of configs) {
    for (const kind of kindsOfBudget(budget, usage)) add(kind, budget.mode === 'enforce')
    if (!projectBudget) continue
    for (const kind of kindsOfProject(projectBudget, usage)) add(kind, true, { project: projectBudget.project })
  }
  return limits
}

interface RouteFacts extends UsageSoFar {
  pricing: Pricing
  grant: GrantInUse | undefined
  /** The damaged line of the grants file that took the route's grant away, if one did. */
  suspendedBy?: { file: string; line: number } | undefined
  /** Why spend cannot be recorded, while it cannot. */
  ledgerFault: FileFault | undefined
}

export type RouteRefusal =
  | { rule: 'route_cost_denied' | 'grant_needs_token_cap' }
  | { rule: 'grant_damaged'; file: string; line: number }
  | { rule: 'spend_unrecorded' | 'policy_error'; fault: string }
  /** `rule` is that of the first of these limits. */
  | { rule: string; reached: Limit[] }

export interface RouteRuling {
  /** The rule that refused the request, or else the one that admitted it. */
  rule: string
  refusal?: RouteRefusal
  limits: Limit[]
}

/** The rule that lets a route be called at all, if any does. */
function permissionFor({ pricing, grant }: RouteFacts, config: SpendSettings): string | undefined {
  const { costClass, price } = pricing
  if (isFree(costClass)) return 'route_free'
  if (grant && ((price && grant.dailyUsd !== undefined) || grant.dailyTokens !== undefined)) return 'route_granted'
  if (costClass === 'PAID' && config.allowPaid) return 'allowPaid'
  if (costClass === 'TRIAL' && config.allowTrial) return 'allowTrial'
  return undefined
}

function whyUngranted({ grant, suspendedBy }: RouteFacts): RouteRefusal {
  if (grant && !grant.free) return { rule: 'grant_needs_token_cap' }
  return suspendedBy ? { rule: 'grant_damaged', ...suspendedBy } : { rule: 'route_cost_denied' }
}

export function admit(facts: RouteFacts, config: SpendSettings): RouteRuling {
  const refuse = (refusal: RouteRefusal, limits: Limit[] = []) => ({ rule: refusal.rule, refusal, limits })
  const { pricing, grant, ledgerFault } = facts
  const rule = permissionFor(facts, config)
  if (!rule) return refuse(whyUngranted(facts))

  const free = isFree(pricing.costClass)
  if (!free && ledgerFault) return refuse({ rule: 'spend_unrecorded', fault: ledgerFault.message })

  // Running out of money is no reason to stop a route that costs none.
  const limits = limitsInForce(grant ? [grant] : [], [config], facts).filter(({ unit }) => !free || unit !== 'usd')
  const reached = limits.filter(isStopping)
  return reached[0] ? refuse({ rule: reached[0].rule, reached }, limits) : { rule, limits }
}
