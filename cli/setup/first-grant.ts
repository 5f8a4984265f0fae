import { RouteMap } from '../../lib/dsh/routes.ts'
import { type Caps, grantRoute, hasGrantHistory, startingCaps } from '../../lib/spend/grants.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import type { Booted } from '../health/boot.ts'
import { policyOf } from '../profile/policy.ts'

export interface Grant extends Caps {
  route: string
}

/** The stock model is paid, so a first setup grants the route that each profile booted with, unless it is free. */
export function grantDefaultRoutes(home: string, profiles: Booted[]): Grant[] {
  // With grants in config, a new home must end up as an older one does.
  const hasConfigured = profiles.some(({ profile }) => Object.keys(policyOf(profile)?.grants ?? {}).length > 0)
  if (hasConfigured || hasGrantHistory(supremeDir(home))) return []
  const refused = new RouteMap<Caps>()
  for (const { name, admission } of profiles.flatMap(({ evidence }) => evidence.route ?? [])) {
    if (admission && !admission.admitted && !refused.has(name)) refused.set(name, startingCaps(admission))
  }
  return [...refused].map(([route, caps]) => {
    grantRoute(supremeDir(home), route, caps)
    return { route, ...caps }
  })
}
