import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathsIn } from '../../lib/paths.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { warn } from '../terminal/findings.ts'
import type { Check, HomeSubject } from './check.ts'

export const interrupted: Check<HomeSubject> = {
  id: 'interrupted',
  async run({ home, command }) {
    // Looking for a journal first saves most runs from loading the code that reads one.
    const states = pathsIn(join(supremeDir(home), 'profiles'))
    if (!states.some((folder) => existsSync(join(folder, 'journal.json')))) return []
    const { interruptedProfiles } = await import('../profile/journal.ts')
    return interruptedProfiles(home).map((profile) => ({
      ...warn(
        `A change to profile ${profile} was cut short, and may be half done.`,
        `Run that command again, which first undoes it. To only undo it, run: ${command('doctor', '--fix')}`,
      ),
      profile,
    }))
  },
}
