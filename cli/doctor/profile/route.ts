import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import { appRoute } from '../../../lib/dsh/launch.ts'
import { parseRoute, type Route, routeName } from '../../../lib/dsh/model.ts'
import { grantArguments, readGrants, startingCaps } from '../../../lib/spend/grants.ts'
import { permissionFor } from '../../../lib/spend/limits.ts'
import { pricingOf } from '../../../lib/spend/prices.ts'
import { supremeDir } from '../../../lib/store/locations.ts'
import { merge, valueAt } from '../../profile/keys.ts'
import { disabledBy } from '../../profile/layers.ts'
import { fileLineText } from '../../profile/problem.ts'
import { readDocument } from '../../profile/read-file.ts'
import { type Answer, fail, pass, warn } from '../../terminal/findings.ts'
import type { BootedContext } from '../context.ts'
import { policyOf } from './plugin-configs.ts'

const MODEL_ROW = 'agent-default-model'

/** On 0.1 the web app's model picker writes `settings.yaml`, which outranks every patch. */
function configuredRoute({ home, profile }: BootedContext): { route?: Route; source: string } {
  const ofApp = appRoute(profile.rows.filter((row) => !disabledBy(row)).map(({ entry }) => entry))
  if (ofApp) return { route: ofApp, source: `the ${profile.app ?? "profile's"} app` }
  const picked = profile.line === '0.2' ? undefined : readDocument(settingsFile(home)).values[MODEL_ROW]
  const row = profile.byId.get(MODEL_ROW)
  const [provider, model] = ['provider', 'model'].map((key) => valueAt(merge(row?.entry.config, picked ?? {}), [key]))
  const route = typeof provider === 'string' && typeof model === 'string' ? { provider, model } : undefined
  const origin = row?.origins.config
  if (picked || !origin) return { route, source: settingsFile(home) }
  return { route, source: origin.bundle ? `the bundle ${origin.bundle}` : fileLineText(origin) }
}

export function judgeRoute(subject: BootedContext): Answer | [] {
  const { profile, evidence, home, command } = subject
  const { route: configured, source } = configuredRoute(subject)
  const route = evidence?.route ? parseRoute(evidence.route.name) : configured
  if (!route) return []
  const name = routeName(route)
  const described = `The default route, ${name} (from ${source}),`
  if (evidence?.route?.served === false) {
    return fail(
      `${described} has a provider that no plugin serves, so every turn fails.`,
      'Correct the provider there.',
    )
  }
  const config = policyOf(profile)
  if (!config) return []
  const pricing = pricingOf(route, config.routes)
  const rule = permissionFor(pricing, readGrants(supremeDir(home)).get(name), config)
  if (rule) return pass(`${name} is admitted (${rule}).`)
  return warn(
    `${described} is ${pricing.costClass} and has no usable grant, so the policy denies every turn on it.`,
    `Choose a free model, or run: ${command(...grantArguments(name, startingCaps(pricing)))}`,
  )
}
