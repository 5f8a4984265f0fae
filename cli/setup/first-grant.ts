import { isSameRoute, RouteMap } from '../../lib/dsh/routes.ts'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import {
  type Caps,
  capsText,
  grantArguments,
  grantRoute,
  hasGrantHistory,
  readGrants,
  startingCaps,
} from '../../lib/spend/grants.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import type { Finding } from '../terminal/findings.ts'
import type { Governed } from './govern.ts'

export interface Grant extends Caps {
  route: string
}

/** The stock model is paid, so a first setup grants the route that each profile booted with, unless it is free. */
export function grantDefaultRoutes(home: string, routes: Governed['routes']): Grant[] {
  if (hasGrantHistory(supremeDir(home))) return []
  const refused = new RouteMap<Caps>()
  for (const { name, admission } of routes.values()) {
    if (admission && !admission.admitted && !refused.has(name)) refused.set(name, startingCaps(admission))
  }
  return [...refused].map(([route, caps]) => {
    grantRoute(supremeDir(home), route, caps)
    return { route, ...caps }
  })
}

export const unservedCheck = (home: string, profile: string, route: string): Finding => ({
  id: 'default-route',
  status: 'warn',
  detail: `This dsh has no provider for ${route}, so every request to it fails.`,
  fix: `Choose another model, or run: ${supremeCommand(home, 'doctor')}`,
  profile,
})

/** Whether each profile can reach its model now. */
export function routeChecks(home: string, routes: Governed['routes'], fresh: Grant[]): Finding[] {
  const grants = readGrants(supremeDir(home))
  return [...routes].map(([profile, { name, served, admission }]) => {
    const check = { id: 'default-route', profile }
    if (!served) return unservedCheck(home, profile, name)
    const caps = grants.get(name)
    if (admission?.admitted || fresh.some(({ route }) => isSameRoute(route, name))) {
      return { ...check, status: 'pass', detail: `${name} is ${caps ? `granted ${capsText(caps)}` : 'allowed'}.` }
    }
    if (caps) return { ...check, status: 'warn', detail: admission?.reason ?? `${name} is refused.` }
    const grant = grantArguments(name, startingCaps({ price: admission?.price }))
    const fix = `Choose a free model, or run: ${supremeCommand(home, ...grant)}`
    return { ...check, status: 'warn', detail: `${name} has no grant, so every request to it is refused.`, fix }
  })
}
