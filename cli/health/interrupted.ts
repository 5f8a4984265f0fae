import { interruptedProfiles } from '../profile/journal.ts'
import { warn } from '../terminal/findings.ts'
import type { Check, HomeSubject } from './check.ts'

export const interrupted: Check<HomeSubject> = {
  id: 'interrupted',
  run({ home, command }) {
    return interruptedProfiles(home).map((profile) => ({
      ...warn(
        `A change to profile ${profile} was cut short, and may be half done.`,
        `Run that command again, which first undoes it. To only undo it, run: ${command('doctor', '--fix')}`,
      ),
      profile,
    }))
  },
}
