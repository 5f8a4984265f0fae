import { existsSync } from 'node:fs'
import { settingsFile } from '../../../lib/dsh/boot-rows.ts'
import type { Check } from '../../health/check.ts'
import { needsMove } from '../../profile/move-state.ts'
import { problemText } from '../../profile/problem.ts'
import { readDocument } from '../../profile/read-file.ts'
import { blocker, fail, pass, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'

export const settings: Check<DoctorContext> = {
  id: 'settings',
  run({ home, line, profiles, command }) {
    const file = settingsFile(home)
    const { problem } = readDocument(file)
    if (problem && line !== '0.2') return blocker(problemText(problem), problem.fix)
    if (problem) return fail(`${problemText(problem)} At its next start dsh would set it aside unread.`, problem.fix)
    const carry = `To carry them into every profile, run: ${command('setup')}`
    if (line === '0.2' && existsSync(file)) {
      const detail = `This dsh does not use ${file}. Its next start would run without those settings, and then move them into that one profile.`
      return warn(detail, carry)
    }
    const names = profiles.map(({ name }) => name)
    if (line && needsMove(home, line, names)) {
      return warn(
        "Another of dsh's release lines has used this home, and its settings may not hold on this one.",
        carry,
      )
    }
    return existsSync(file) ? pass(`${file} parses.`) : []
  },
}
