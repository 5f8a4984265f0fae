import { join } from 'node:path'
import { writeAtomic } from '../../../cli/os/files.ts'
import { planProfile } from '../../../cli/profile/plan.ts'
import { readProfile } from '../../../cli/profile/read.ts'
import { runtime } from '../../rig/runtime.ts'
import { scratch } from '../../rig/scratch.ts'

export const POLICY = 'supreme-policy'

export function profile(patch: string | Uint8Array = '[]\n') {
  const home = scratch({ 'profiles/web/cordis.patch.yml': patch })
  const read = () => readProfile(home, 'web', { dshEntry: runtime().entry })
  const plan = (request = {}) => planProfile(read(), request)
  const apply = (request = {}) => {
    const planned = plan(request)
    for (const { file, text } of planned.writes) writeAtomic(file, text)
    return planned
  }
  return { home, read, plan, apply, file: join(home, 'profiles/web/cordis.patch.yml') }
}
export const configOf = (plan, id = POLICY) => plan.after.byId.get(id).entry.config
export const teamFile = (text) => join(scratch({ 'team.yml': text }), 'team.yml')
export const warningIds = (plan) => plan.warnings.map(({ id }) => id)
