import type { Context } from '@deepseek-ai/cordis'
import { parseRoute, type Route, routeName, STOCK_ROUTE } from '../../../lib/dsh/model.ts'
import { isSameRoute } from '../../../lib/dsh/routes.ts'
import { rootSession, rootSessionId, type Session, type StepPosition } from '../../../lib/dsh/session.ts'
import { webPayerOf } from '../../../lib/dsh/web-billing.ts'
import { Ledger, type SpendRecord } from '../../../lib/spend/ledger.ts'
import {
  admit,
  type Budget,
  type GrantInUse,
  isEnforced,
  isReached,
  type Limit,
  type RouteRuling,
  readSpending,
} from '../../../lib/spend/limits.ts'
import { pricingOf } from '../../../lib/spend/prices.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../../lib/store/locations.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, getOrSet, messageOf, utcDay } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import type { Admission } from '../service.ts'
import { limitWarning, refusalMessage } from './messages.ts'

/** What live sessions are doing: the step each is on, and each tree's recent tool calls. */
function trackActivity(ctx: Context, { windowMs, maxCalls }: Budget['toolStorm']) {
  const positions = new WeakMap<Session, StepPosition>()
  const callTimes = new BoundedMap<string, number[]>(256)

  ctx.on('session/event', (session, event) => {
    if (event.type === 'step/start') positions.set(session, event.data)
  })

  function recentCalls(session: Session): number[] {
    const times = getOrSet(callTimes, rootSessionId(ctx, session), () => [])
    const cutoff = performance.now() - windowMs
    while (times.length > maxCalls + 1 || (times[0] ?? cutoff) < cutoff) times.shift()
    return times
  }

  return {
    positionOf: (session: Session) => positions.get(session),
    recentToolCalls: (session: Session) => (maxCalls > 0 ? recentCalls(session).length : undefined),
    /** Counts one more call, and says whether it is one too many. */
    overflows: (session: Session) => maxCalls > 0 && recentCalls(session).push(performance.now()) > maxCalls,
  }
}

interface Requester {
  session?: Session | undefined
  /** Steps already taken in this turn, for a request of the agent loop. */
  steps?: number | undefined
  /** The tool that would spend. */
  tool?: string
}

/** Gathers the facts that `admit` decides by, and records what is spent. */
export function openAccounts(ctx: Context, config: PolicyConfig) {
  const language = languageOf(config.lang)
  const audit = auditor(ctx, Config.row)
  const state = stateDir()
  const ledger = new Ledger(state)
  const activity = trackActivity(ctx, config.budget.toolStorm)
  const announced = new BoundedMap<string, true>(1024)
  let cached: ReturnType<typeof readState> | undefined
  const dropSnapshot = () => {
    cached = undefined
  }

  const sessionSpend = (session: Session) =>
    ledger.session(rootSessionId(ctx, session), rootSession(ctx, session).header.createdAt)

  const readState = () => ({ ledgerFault: ledger.writeFault(Date.now()), ...readSpending(state, ledger) })

  /** The router evaluates many routes in one go, so the files are read once a tick. */
  function snapshot() {
    if (!cached) queueMicrotask(dropSnapshot)
    cached ??= readState()
    return cached
  }

  function evaluate(route: Route, { session, steps }: Requester): Admission & RouteRuling {
    const name = routeName(route)
    const pricing = pricingOf(route, config.routes)
    let grant: GrantInUse | undefined
    let ruling: RouteRuling
    try {
      const { grants, ledgerFault, today } = snapshot()
      grant = grants.find((granted) => isSameRoute(granted.route, name))
      const facts = {
        pricing,
        grant,
        ledgerFault,
        steps,
        today,
        session: session && (() => sessionSpend(session)),
        recentToolCalls: session && activity.recentToolCalls(session),
      }
      ruling = admit(facts, config)
    } catch (error) {
      ruling = { rule: 'policy_error', refusal: { rule: 'policy_error', fault: messageOf(error) }, limits: [] }
    }
    const { refusal, rule, limits } = ruling
    return {
      rule,
      limits,
      admitted: !refusal,
      costClass: pricing.costClass,
      price: pricing.price,
      get reason() {
        return refusal ? refusalMessage(refusal, { home: dshHome(), route: name, pricing, grant }, language) : rule
      },
    }
  }

  /** Says once that a limit is near, and once more if it is passed while only being monitored. */
  function announce(limit: Limit, route: Route, session: Session | undefined): void {
    const passed = isReached(limit) && !isEnforced(limit, config)
    const root = session && rootSessionId(ctx, session)
    const period = limit.period === 'day' ? utcDay(Date.now()) : root
    const key = [limit.rule, limit.cap, limit.route, period, passed].join()
    if (announced.has(key)) return
    announced.set(key, true)
    const event = passed
      ? ({ event: 'decision', decision: 'deny', monitored: true } as const)
      : { event: 'budget_warning' }
    audit({ ...event, rule: limit.rule, sessionId: session?.id, provider: route.provider, model: route.model })
    notify(limitWarning(limit)[language])
  }

  return {
    activity,
    ledger,
    evaluate,
    sessionSpend,

    /** Evaluates a request that is about to leave, and records a refusal or a warning. */
    decide(route: Route, requester: Requester): Admission {
      dropSnapshot()
      const ruling = evaluate(route, requester)
      const { admitted, rule, costClass, limits } = ruling
      const { session, tool } = requester
      const { provider, model } = route
      if (admitted) {
        const near = limits.filter(({ used, cap }) => used >= cap * config.budget.warnAt)
        for (const limit of near) announce(limit, route, session)
      } else {
        audit({ event: 'decision', decision: 'deny', rule, sessionId: session?.id, provider, model, costClass, tool })
      }
      return ruling
    },

    charge(route: Route, session: Session | undefined, spent: Omit<SpendRecord, 'v' | 'ts' | 'route'>): void {
      const payer = session && { sessionId: session.id, rootSessionId: rootSessionId(ctx, session) }
      ledger.add({ v: 1, ts: Date.now(), route: routeName(route), ...payer, ...spent })
    },

    /** The route that search and fetch are charged to: a granted one of the provider that bills them, flash first. */
    webRoute(session: Session | undefined): Route {
      const flash = { ...STOCK_ROUTE, provider: webPayerOf(session) }
      const granted = snapshot()
        .grants.map(({ route }) => route)
        .filter((name) => name.startsWith(`${flash.provider}/`))
      const payer = granted.find((name) => isSameRoute(name, routeName(flash))) ?? granted[0]
      return parseRoute(payer ?? '') ?? flash
    },
  }
}

export type Accounts = ReturnType<typeof openAccounts>
