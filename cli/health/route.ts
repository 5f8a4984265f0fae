import { settingsFile } from '../../lib/dsh/boot-rows.ts'
import { appRoute } from '../../lib/dsh/launch.ts'
import { parseRoute, type Route, routeName } from '../../lib/dsh/model.ts'
import { capsText, grantArguments, readGrants, startingCaps } from '../../lib/spend/grants.ts'
import { admitNow } from '../../lib/spend/standing.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import type { Admission } from '../../plugins/policy/public.ts'
import type { BootEvidence } from '../probe/evidence.ts'
import { merge, valueAt } from '../profile/keys.ts'
import { disabledBy } from '../profile/layers.ts'
import { policyOf } from '../profile/policy.ts'
import { fileLineText } from '../profile/problem.ts'
import type { Profile } from '../profile/read.ts'
import { readDocument } from '../profile/read-file.ts'
import { type Answer, fail, pass, warn } from '../terminal/findings.ts'
import type { ProfileSubject } from './check.ts'

const MODEL_ROW = 'agent-default-model'

/** With the evidence of a boot, if there was one. */
type RouteSubject = ProfileSubject & { evidence?: BootEvidence }

/** On 0.1 the web app's model picker writes `settings.yaml`, which outranks every patch. */
function configuredRoute({ home, profile }: ProfileSubject): { route?: Route; source: string } {
  const ofApp = appRoute(profile.rows.filter((row) => !disabledBy(row)).map(({ entry }) => entry))
  if (ofApp) return { route: ofApp, source: `the ${profile.app ?? "profile's"} app` }
  const picked = profile.line === '0.2' ? undefined : readDocument(settingsFile(home)).values[MODEL_ROW]
  const row = profile.byId.get(MODEL_ROW)
  const config = merge(row?.entry.config, picked ?? {})
  const [provider, model] = [valueAt(config, ['provider']), valueAt(config, ['model'])]
  const route = typeof provider === 'string' && typeof model === 'string' ? { provider, model } : undefined
  const origin = row?.origins.config
  if (picked || !origin) return { route, source: settingsFile(home) }
  return { route, source: origin.bundle ? `the bundle ${origin.bundle}` : fileLineText(origin) }
}

/** What the policy would say of a route, going by the files alone. Undefined where no policy would run. */
function admissionFromFiles(home: string, profile: Profile, route: Route): Omit<Admission, 'reason'> | undefined {
  const config = policyOf(profile)
  if (!config) return undefined
  const { pricing, rule, refusal } = admitNow(supremeDir(home), route, config)
  return { ...pricing, admitted: !refusal, rule }
}

/** Can a new session use its default route? One that nothing serves fails, and one that the policy refuses warns. */
export function judgeRoute(subject: RouteSubject): Answer | [] {
  const { home, profile, command } = subject
  const seen = subject.evidence?.route
  const { route: written, source } = configuredRoute(subject)
  const route = seen ? parseRoute(seen.name) : written
  if (!route) return []
  const name = routeName(route)
  if (seen && !seen.served) {
    const detail = `This dsh has no provider for ${name} (from ${source}), so every turn fails.`
    return fail(detail, 'Correct the provider there, or choose another model.')
  }
  if (!profile.governed) return []

  const grant = readGrants(supremeDir(home)).get(name)
  const admission = seen?.admission ?? admissionFromFiles(home, profile, route)
  if (!admission) return []
  const { admitted, costClass, rule } = admission
  if (rule === 'route_granted' && grant) return pass(`${name} is granted ${capsText(grant)}.`)
  if (admitted) return pass(`${name} is ${costClass} and admitted (rule ${rule}).`)
  if (rule.startsWith('budget.')) {
    const detail = `The default route, ${name} (from ${source}), is refused by ${rule}, so no turn can run on it.`
    return warn(detail, 'Raise that limit with "supreme compose --set".')
  }
  return warn(
    `The default route, ${name} (from ${source}), is ${costClass} and has no usable grant, so the policy denies every turn on it.`,
    `Choose a free model, or run: ${command(...grantArguments(name, startingCaps(admission)))}`,
  )
}
