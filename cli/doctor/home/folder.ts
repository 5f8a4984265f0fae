import { accessSync, constants, existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { supremeDir } from '../../../lib/store/locations.ts'
import { codeOf } from '../../../lib/values.ts'
import type { Check } from '../../health/check.ts'
import { ancestry, entriesOf } from '../../os/folders.ts'
import { type Answer, blocker, orPass, pass, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

/** Why dsh could not write in a folder, which it would first create if need be. Nothing is written to find out. */
export function unwritable(folder: string): Answer[] {
  const nearest = ancestry(folder).find(existsSync)
  if (!nearest) return [blocker(`The drive of ${folder} is not there.`, 'Connect it, or choose another home.')]
  if (!statSync(nearest).isDirectory())
    return [blocker(`${nearest} must be a folder, but is a file.`, 'Move it aside.')]
  try {
    accessSync(nearest, constants.R_OK | constants.W_OK | constants.X_OK)
    return []
  } catch (error) {
    const fix = 'Make it yours and writable. A dsh started with sudo leaves files that belong to root.'
    return [blocker(`You cannot write in ${nearest} (${codeOf(error)}).`, fix)]
  }
}

export const home: Check<DoctorContext> = {
  id: 'home',
  run({ home }) {
    const faults = unwritable(home)
    if (faults.length > 0) return faults
    if (!existsSync(home)) return pass(`${home} does not exist yet, and can be created.`)
    const folders = [join(home, 'profiles'), join(home, 'sessions'), supremeDir(home)]
    return orPass(folders.flatMap(unwritable), `${home} is writable.`)
  },
}

export const profiles: Check<DoctorContext> = {
  id: 'profiles',
  run({ home, existing, command }) {
    const root = join(home, 'profiles')
    const emptied = entriesOf(root)
      .filter((entry) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name))
      .filter(({ name }) => !existing.includes(name))
      .map(({ name }) =>
        warn(
          `${join(root, name)} has no package.json, so it is no profile.`,
          `Move it away, or make it one: ${command('setup', '--profile', name)}`,
        ),
      )
    const none = 'None yet. The stock ones are examined as dsh would create them.'
    return [pass(existing.length > 0 ? `${existing.join(', ')}.` : none), ...emptied]
  },
}
