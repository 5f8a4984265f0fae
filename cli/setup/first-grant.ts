import { isSameRoute, RouteMap } from '../../lib/dsh/routes.ts'
import { type Caps, grantRoute, hasGrantHistory, startingCaps } from '../../lib/spend/grants.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import type { Booted } from '../health/boot.ts'
import { defaultRoute } from '../health/change.ts'
import { runChecks } from '../health/check.ts'
import { policyOf } from '../profile/policy.ts'
import type { Finding } from '../terminal/findings.ts'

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

/** Whether each profile can reach its model now. Its boot came before the grants that this run made. */
export async function routeFindings(profiles: Booted[], granted: Grant[]): Promise<Finding[]> {
  const findings = profiles.map((subject) => {
    const evidence = structuredClone(subject.evidence)
    const { name = '', admission } = evidence.route ?? {}
    if (admission && granted.some(({ route }) => isSameRoute(route, name))) admission.admitted = true
    return runChecks([defaultRoute], { ...subject, evidence })
  })
  return (await Promise.all(findings)).flat()
}
