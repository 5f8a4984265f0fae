import { routeName } from '../../lib/dsh/model.ts'
import { grantRoute, readGrants } from '../../lib/spend/grants.ts'
import { SCRIPTED_ROUTE } from './in-dsh/scripted-model.ts'

export const grantScripted = (state: string): void =>
  grantRoute(state, routeName(SCRIPTED_ROUTE), { dailyTokens: Number.MAX_SAFE_INTEGER })

/** The user's grants decide whether their default route is admitted. Their spend and records stay where they are. */
export function copyGrants(from: string, to: string): void {
  for (const [route, caps] of readGrants(from)) grantRoute(to, route, caps)
}
