import type { Context } from '@deepseek-ai/cordis'
import { profileNameOf } from '../../../lib/dsh/line.ts'
import { parseRoute, type Route, routeName, STOCK_ROUTE } from '../../../lib/dsh/model.ts'
import { runningProviders } from '../../../lib/dsh/model-choice.ts'
import { rootSession, rootSessionId, type Session, type StepPosition, workspaceOf } from '../../../lib/dsh/session.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { webAppPort } from '../../../lib/dsh/web-app.ts'
import { webPayerOf } from '../../../lib/dsh/web-billing.ts'
import { explainRefusal, refusalText } from '../../../lib/operator/limits.ts'
import { projectOf } from '../../../lib/project.ts'
import { grantFor, grantsInForce } from '../../../lib/spend/grants.ts'
import type { Budget } from '../../../lib/spend/limits.ts'
import type { SpendRecord } from '../../../lib/spend/record.ts'
import { admitRoute, openSpendFiles, type RouteStanding, readStanding } from '../../../lib/spend/standing.ts'
import { stopMessage } from '../../../lib/stop-message.ts'
import { dshHome, stateDir } from '../../../lib/store/locations.ts'
import { BoundedMap, getOrSet } from '../../../lib/values.ts'
import { auditor } from '../../shared/audit.ts'
import { Config, type PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import type { ConfigOf } from '../repositories.ts'
import type { Admission } from '../service.ts'
import { type Alerts, limitWarner } from './warnings.ts'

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
  /** Why a model is asked outside the agent loop. */
  purpose?: string | undefined
  /** The tool call that would spend. */
  call?: ToolCall
}

type Spent = Omit<SpendRecord, 'v' | 'ts' | 'route' | 'sessionId' | 'rootSessionId' | 'project' | 'profile'>

/** Gathers the facts that `admit` decides by, and records what is spent. */
export function openAccounts(ctx: Context, config: PolicyConfig, alerts: Alerts | undefined, configOf: ConfigOf) {
  const audit = auditor(ctx, Config.row)
  const files = openSpendFiles(stateDir())
  const activity = trackActivity(ctx, config.budget.toolStorm)
  const warnOf = limitWarner(ctx, files, alerts)
  const projects = new WeakMap<Session, string>()
  const profile = profileNameOf(ctx)
  let cached: ReturnType<typeof readFiles> | undefined
  const dropSnapshot = () => {
    cached = undefined
  }

  const readFiles = () => ({ ledgerFault: files.ledger.writeFault(Date.now()), ...readStanding(files) })

  /** The router evaluates many routes in one go, so the files are read once a tick. */
  function snapshot() {
    if (!cached) queueMicrotask(dropSnapshot)
    cached ??= readFiles()
    return cached
  }

  /** A chat that dsh shows but has not loaded is known only by its id. */
  function usageOf(session: Session | string | undefined) {
    if (!session) return undefined
    const isLoaded = typeof session !== 'string'
    const id = isLoaded ? rootSessionId(ctx, session) : session
    const startedAt = isLoaded ? rootSession(ctx, session).header.createdAt : 0
    return { id, spend: () => files.ledger.session(id, startedAt, Date.now()) }
  }

  const standingOf = (route: Route, { session, steps }: Requester) =>
    admitRoute(route, configOf(session), () => ({
      ...snapshot(),
      steps,
      session: usageOf(session),
      recentToolCalls: session && activity.recentToolCalls(session),
    }))

  function explain(route: Route, standing: RouteStanding) {
    const isLocal = runningProviders(ctx).some(({ id, isLocal }) => isLocal && id === route.provider)
    return explainRefusal(standing, isLocal)
  }

  function admissionOf(route: Route, standing: RouteStanding, session: Session | undefined): Admission {
    const { rule, refusal, pricing } = standing
    return {
      rule,
      admitted: !refusal,
      costClass: pricing.costClass,
      price: pricing.price,
      get reason() {
        const explanation = refusal && explain(route, standing)
        if (!explanation) return rule
        const text = refusalText(explanation, dshHome(), webAppPort(ctx) === undefined ? 'terminal' : 'chat')
        const language = languageIn(ctx, config, session)
        return stopMessage(rule, text[language], language)
      },
    }
  }

  return {
    activity,
    evaluate: (route: Route, requester: Requester) =>
      admissionOf(route, standingOf(route, requester), requester.session),
    refusalOf: (route: Route, session: Session | undefined) => explain(route, standingOf(route, { session })),
    standing: (session: Session | string | undefined) => ({ ...readStanding(files), session: usageOf(session) }),
    usageOf,
    lastDays: (count: number) => files.ledger.lastDays(count, Date.now()),

    /** Evaluates a request that is about to leave, and records a refusal or a warning. */
    decide(route: Route, requester: Requester) {
      dropSnapshot()
      const standing = standingOf(route, requester)
      const { rule, refusal, pricing, limits } = standing
      const { session, purpose, call } = requester
      warnOf(limits, { route, session, isRefused: refusal !== undefined }, config)
      const reason = refusal && explain(route, standing)?.cause[languageIn(ctx, config, session)]
      if (reason) {
        const { provider, model } = route
        const subject = { provider, model, costClass: pricing.costClass, purpose, tool: call?.name }
        audit({ event: 'decision', decision: 'deny', rule, sessionId: session?.id, ...subject }, { rule, reason, call })
      }
      return { ...admissionOf(route, standing, session), pricing }
    },

    /** Records spend, and warns at once of a limit that it crosses. */
    charge(route: Route, session: Session | undefined, spent: Spent): void {
      const root = session && rootSession(ctx, session)
      const payer = session && { sessionId: session.id, rootSessionId: rootSessionId(ctx, session) }
      const project = root && getOrSet(projects, root, () => projectOf(workspaceOf(root)))
      files.ledger.add({ v: 1, ts: Date.now(), route: routeName(route), ...payer, project, profile, ...spent })
      dropSnapshot()
      warnOf(standingOf(route, { session }).limits, { route, session }, config)
    },

    /** The route that search and fetch are charged to: a granted one of the provider that bills them, flash first. */
    webRoute(session: Session | undefined): Route {
      const flash = { ...STOCK_ROUTE, provider: webPayerOf(session) }
      const grants = grantsInForce(config.grants, snapshot().grants)
      const payer =
        grantFor(routeName(flash), grants) ?? grants.find(({ route }) => route.startsWith(`${flash.provider}/`))
      if (!payer || payer.route.endsWith('/*')) return flash
      return parseRoute(payer.route) ?? flash
    },
  }
}

export type Accounts = ReturnType<typeof openAccounts>
