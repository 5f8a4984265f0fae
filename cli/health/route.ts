/** The route of the next turn, and whether dsh and the policy would let a request go to it. */
import { appRoute } from '../../lib/dsh/launch.ts'
import { parseRoute, type Route, routeName } from '../../lib/dsh/model.ts'
import { MODEL_ROW, providerOf } from '../../lib/dsh/providers.ts'
import { isSameRoute } from '../../lib/dsh/routes.ts'
import { explainRefusal, FILE_ADVICE, limitText } from '../../lib/operator/limits.ts'
import { policyIn } from '../../lib/repository/effective.ts'
import { capsText } from '../../lib/spend/grants.ts'
import { admitNow, type RouteStanding } from '../../lib/spend/standing.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { getOrSet } from '../../lib/values.ts'
import { isFree, POLICY_ROW } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import { Config as RouterSchema } from '../../plugins/router/public.ts'
import { valueAt } from '../profile/keys.ts'
import { disabledBy } from '../profile/layers.ts'
import { configOf, pluginSettings } from '../profile/plugin-configs.ts'
import { policyOf } from '../profile/policy.ts'
import { type Answer, fail, listed, pass, stopping, warn } from '../terminal/findings.ts'
import type { Check, TurnSubject } from './check.ts'
import { judgeKey, providerSettings, whyUnserved } from './providers.ts'
import { repositoryHere } from './repository.ts'
import { settingsOf } from './settings.ts'

interface Choice {
  route: Route
  /** Where it was chosen, in words. */
  source: string
  /** The name of its key, where the router's config gives one. */
  reference?: string
}

/** All that stands between a route and its next request. */
interface Outlook extends Choice {
  unserved?: Answer
  key?: Answer
  /** Undefined where no policy runs. */
  standing?: RouteStanding
  /** Why the router, which has no candidate left, would not fall back to this route. */
  noCandidate?: Answer
}

function defaultChoice({ profile, probe }: TurnSubject): Choice | undefined {
  const ofApp = appRoute(profile.rows.filter((row) => !disabledBy(row)).map(({ entry }) => entry))
  if (ofApp) return { route: ofApp, source: `the ${profile.app ?? "profile's"} app` }
  const settings = settingsOf(profile, MODEL_ROW)
  const [provider, model] = ['provider', 'model'].map((key) => valueAt(settings?.config, [key]))
  const written = typeof provider === 'string' && typeof model === 'string' ? { provider, model } : undefined
  const route = parseRoute(probe?.evidence?.route?.name ?? '') ?? written
  return route && { route, source: settings?.sourceOf('model') ?? 'a plugin' }
}

function outlookOn(subject: TurnSubject, choice: Choice): Outlook {
  const { home, profile, probe } = subject
  const { route, source, reference } = choice
  // Only a boot knows the value of a `!!js` key.
  const policy = (probe?.evidence?.configs[POLICY_ROW] as PolicyConfig | undefined) ?? policyOf(profile)
  const unserved = whyUnserved(subject, route, source)
  if (unserved) return { ...choice, unserved }
  return {
    ...choice,
    key: judgeKey(subject, route, reference),
    standing: policy && admitNow(supremeDir(home), route, policyIn(policy, repositoryHere(home))),
  }
}

function obstacleOf({ unserved, key, standing }: Outlook): string | undefined {
  if (unserved) return 'dsh does not serve it'
  return key?.stopsTurn ? 'it has no key' : standing?.refusal && `the policy refuses it (${standing.rule})`
}

/** With candidates, the router takes one that can be used, and only else the default route. */
function findOutlook(subject: TurnSubject): Outlook | undefined {
  const choice = defaultChoice(subject)
  const byDefault = choice && outlookOn(subject, choice)
  const router = configOf(pluginSettings(subject.profile), RouterSchema)
  if (!byDefault || !router || router.candidates.length === 0) return byDefault
  const candidates = router.candidates.flatMap(({ provider, models, credentialRef }) =>
    models.map(({ model }) =>
      outlookOn(subject, { route: { provider, model }, source: 'the router', reference: credentialRef }),
    ),
  )
  const usable = candidates.find((candidate) => !obstacleOf(candidate))
  if (usable) return usable
  const isListed = candidates.some(({ route }) => isSameRoute(routeName(route), routeName(byDefault.route)))
  const isPaid = byDefault.standing && !isFree(byDefault.standing.pricing.costClass)
  if (isListed || !isPaid || router.allowPaidFailover || obstacleOf(byDefault)) return byDefault
  const reasons = listed(candidates.map((each) => `${routeName(each.route)}: ${obstacleOf(each)}`))
  const fix = 'Repair one of them, or set supreme-router.allowPaidFailover to true.'
  return { ...byDefault, noCandidate: warn(`The router can use none of its candidates:\n${reasons}`, fix) }
}

/** Three checks ask. */
const outlooks = new WeakMap<TurnSubject, Outlook | undefined>()

const outlookOf = (subject: TurnSubject) => getOrSet(outlooks, subject, () => findOutlook(subject))

/** The policy's own words for a refusal, with the command that lifts it. */
function refusalOf({ profile, command }: TurnSubject, { route, standing }: Outlook): Answer {
  const { isLocal } = providerOf(route.provider, providerSettings(profile, route.provider))
  const { cause, remedy } = (standing && explainRefusal(standing, isLocal)) ?? {}
  const fix = remedy
    ? `${remedy.aim.en}, run: ${command(...remedy.words)}`
    : 'Change that with "supreme compose --set".'
  return stopping(warn(`The policy refuses the next turn. ${cause?.en}`, fix))
}

const isUngranted = ({ rule }: RouteStanding) => rule === 'route_cost_denied' || rule === 'grant_needs_token_cap'

/** A route that nothing serves fails, and one that has no grant warns. */
export const defaultRoute: Check<TurnSubject> = {
  id: 'default-route',
  proves: 'The default model is served, and may be used',
  run(subject) {
    const outlook = outlookOf(subject)
    if (!outlook) return []
    const { route, source, unserved, noCandidate, standing } = outlook
    if (unserved) return unserved
    if (noCandidate) return stopping(noCandidate)
    const name = routeName(route)
    if (!standing) return pass(`The default model is ${name}.`)
    if (isUngranted(standing)) {
      const refusal = refusalOf(subject, outlook)
      return { ...refusal, detail: `${refusal.detail} It is the default model, from ${source}.` }
    }
    if (isFree(standing.pricing.costClass)) return pass(`${name} is free.`)
    if (standing.grant) return pass(`${name} is granted ${capsText(standing.grant)}.`)
    // The `spend` check reports every other refusal.
    return standing.refusal ? [] : pass(`${name} may be used without a grant (${standing.rule}).`)
  },
}

export const apiKey: Check<TurnSubject> = {
  id: 'api-key',
  proves: 'The default model has its key',
  run: (subject) => outlookOf(subject)?.key ?? [],
}

/** A cap that is used up is a state, and only warns. Spend that cannot be recorded is a fault. */
export const spend: Check<TurnSubject> = {
  id: 'spend',
  proves: 'Spend can be recorded, and no limit is used up',
  run(subject) {
    const outlook = outlookOf(subject)
    const standing = outlook?.standing
    if (!outlook || !standing) return []
    const { refusal, limits } = standing
    if (refusal && 'fault' in refusal) {
      return stopping(fail(`The policy refuses every turn, as it cannot count spend: ${refusal.fault}`, FILE_ADVICE.en))
    }
    if (refusal) return isUngranted(standing) ? [] : refusalOf(subject, outlook)
    const lasting = limits.filter(({ period }) => period === 'day' || period === 'month')
    return pass(lasting.map((limit) => limitText(limit).en).join('\n') || 'No daily or monthly limit applies.')
  },
}
