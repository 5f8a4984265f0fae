import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Check } from '../../health/check.ts'
import { profileStateDir } from '../../profile/locations.ts'
import { warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

export const interrupted: Check<DoctorContext> = {
  id: 'interrupted',
  async run({ home, profiles, command }) {
    // Looking first spares most runs the journal's code.
    if (!profiles.some(({ name }) => existsSync(join(profileStateDir(home, name), 'journal.json')))) return []
    const { interruptedProfiles } = await import('../../profile/journal.ts')
    return interruptedProfiles(home).map((name) =>
      warn(
        `A change to profile ${name} was cut short, and may be half done.`,
        `To undo it, run: ${command('doctor', '--fix')}`,
      ),
    )
  },
}
