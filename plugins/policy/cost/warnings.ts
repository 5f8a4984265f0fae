import type { Context } from '@deepseek-ai/cordis'
import { profileNameOf } from '../../../lib/dsh/line.ts'
import { type Route, routeName } from '../../../lib/dsh/model.ts'
import type { Session } from '../../../lib/dsh/session.ts'
import { limitWarning } from '../../../lib/operator/limits.ts'
import { isReached, type Limit } from '../../../lib/spend/limits.ts'
import type { SpendFiles } from '../../../lib/spend/standing.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { isProbe } from '../../../lib/store/locations.ts'
import { notify } from '../../../lib/text.ts'
import { BoundedMap, utcDay } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'

export type Alerts = typeof import('../../../lib/spend/alert.ts')

interface Request {
  route: Route
  session: Session | undefined
  /** A refusal speaks for itself. */
  isRefused?: boolean
}

/** Tells of each limit that is near or reached: stderr and the audit log once a process, the webhook once a home. */
export function limitWarner(ctx: Context, { stateDir, log }: SpendFiles, alerts: Alerts | undefined) {
  const audit = auditor(ctx, Config.row)
  const told = new BoundedMap<string, true>(1024)

  function isNew(...parts: unknown[]): boolean {
    const key = [utcDay(Date.now()), ...parts].join()
    const wasTold = told.has(key)
    told.set(key, true)
    return !wasTold
  }

  function warn(limit: Limit, { route, session, isRefused }: Request, config: PolicyConfig): void {
    const { rule, cap, isEnforced } = limit
    const name = [rule, limit.route, limit.sessionId, limit.project, cap]
    if (!isNew('crossing', ...name, isReached(limit))) return
    const warning = limitWarning(limit, routeName(route))[languageOf(config.lang)]
    const isPassed = isReached(limit) && !isEnforced
    if (!isRefused && isNew('warning', ...name, isPassed)) {
      const where = { rule, sessionId: session?.id, provider: route.provider, model: route.model }
      const stop = { rule, reason: warning, outcome: 'monitored' } as const
      if (isPassed) audit({ event: 'decision', decision: 'deny', monitored: true, ...where }, stop)
      else audit({ event: 'budget_warning', ...where })
      notify(warning)
    }
    const url = isProbe() ? undefined : config.alerts.webhook
    const isFirst = log.noteCrossing(limit, cap * config.budget.warnAt, url !== undefined, Date.now())
    if (!isFirst || !url || !alerts) return
    const body = alerts.alertBody(limit, warning, { route: routeName(route), profile: profileNameOf(ctx) })
    alerts.sendAlert({ url, stateDir, body })
  }

  return (limits: readonly Limit[], request: Request, config: PolicyConfig): void => {
    for (const limit of limits) if (limit.used >= limit.cap * config.budget.warnAt) warn(limit, request, config)
  }
}
