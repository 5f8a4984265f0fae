import type { Context } from '@deepseek-ai/cordis'
import { parseRoute, type Route, routeName, STOCK_ROUTE } from '../../../lib/dsh/model.ts'
import { isSameRoute } from '../../../lib/dsh/routes.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import { rootSessionId } from '../../../lib/dsh/session.ts'
import { webPayerOf } from '../../../lib/dsh/web-billing.ts'
import { type Caps, readGrants } from '../../../lib/spend/grants.ts'
import { Ledger, NO_SPEND, type SpendRecord } from '../../../lib/spend/ledger.ts'
import type { RouteRuling } from '../../../lib/spend/limits.ts'
import { admit, isEnforced, isGrantLimit, isReached, type Limit } from '../../../lib/spend/limits.ts'
import { pricingOf } from '../../../lib/spend/prices.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../../lib/store/locations.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, messageOf, utcDay } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'

import { trackActivity } from './activity.ts'
import type { Admission } from './api.ts'
import { limitWarning, refusalMessage } from './messages.ts'

export interface Asker {
  session?: Session | undefined
  /** Steps already taken in this turn, for a request of the agent loop. */
  steps?: number | undefined
  /** The tool that would spend. */
  tool?: string
}

/** Gathers the facts that `admit` rules on, and keeps the books. */
export function openAccounts(ctx: Context, config: PolicyConfig) {
  const language = languageOf(config.lang)
  const audit = auditor(ctx, Config.row)
  const state = stateDir()
  const ledger = new Ledger(state)
  const activity = trackActivity(ctx, config.budget.toolStorm)
  const announced = new BoundedMap<string, true>(1024)
  let snapshotNow: ReturnType<typeof readBooks> | undefined
  const closeBooks = () => {
    snapshotNow = undefined
  }

  function sessionSpend(session: Session) {
    const root = rootSessionId(ctx, session)
    return ledger.session(root, (ctx.get('sessions')?.get(root) ?? session).header.createdAt)
  }

  function readBooks() {
    const now = Date.now()
    const ledgerFault = ledger.writeFault(now)
    return { grants: readGrants(state), ledgerFault, ...ledger.today(now) }
  }

  /** The router weighs many routes in one go, so the files are read once a tick. */
  function snapshot() {
    if (!snapshotNow) queueMicrotask(closeBooks)
    snapshotNow ??= readBooks()
    return snapshotNow
  }

  function evaluate(route: Route, { session, steps }: Asker): Admission & RouteRuling {
    const [name, pricing] = [routeName(route), pricingOf(route, config.routes)]
    let grant: Caps | undefined
    let ruling: RouteRuling
    try {
      const { grants, ledgerFault, total, byRoute } = snapshot()
      grant = grants.get(name)
      const facts = {
        pricing,
        grant,
        ledgerFault,
        steps,
        today: total,
        routeToday: byRoute.get(name) ?? NO_SPEND,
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
    const key = [limit.rule, limit.cap, isGrantLimit(limit) && routeName(route), period, passed].join()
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
    decide(route: Route, asker: Asker): Admission {
      closeBooks()
      const ruling = evaluate(route, asker)
      const { admitted, rule, costClass, limits } = ruling
      const { session, tool } = asker
      const { provider, model } = route
      if (!admitted)
        audit({ event: 'decision', decision: 'deny', rule, sessionId: session?.id, provider, model, costClass, tool })
      else
        for (const limit of limits) if (limit.used >= limit.cap * config.budget.warnAt) announce(limit, route, session)
      return ruling
    },

    charge(route: Route, session: Session | undefined, spent: Omit<SpendRecord, 'v' | 'ts' | 'route'>): void {
      const payer = session && { sessionId: session.id, rootSessionId: rootSessionId(ctx, session) }
      ledger.add({ v: 1, ts: Date.now(), route: routeName(route), ...payer, ...spent })
    },

    /** Search and fetch bill DeepSeek's key or account, so any grant on that pays for them: flash's, if it has one. */
    webRoute(session: Session | undefined): Route {
      const flash = { ...STOCK_ROUTE, provider: webPayerOf(session) }
      const granted = [...snapshot().grants.keys()].filter((name) => name.startsWith(`${flash.provider}/`))
      const payer = granted.find((name) => isSameRoute(name, routeName(flash))) ?? granted[0]
      return parseRoute(payer ?? '') ?? flash
    },
  }
}

export type Accounts = ReturnType<typeof openAccounts>
