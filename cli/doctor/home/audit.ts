import { existsSync } from 'node:fs'
import { supremeDir } from '../../../lib/store/locations.ts'
import type { Check } from '../../health/check.ts'
import { orPass, warn } from '../../terminal/findings.ts'
import type { DoctorContext } from '../context.ts'
import { unwritable } from './folder.ts'

export const audit: Check<DoctorContext> = {
  id: 'audit-writes',
  async run({ home }) {
    const state = supremeDir(home)
    if (!existsSync(state)) return []
    const { auditFailuresFile, auditFolder, readAuditFailures } = await import('../../../lib/store/audit.ts')
    const findings = unwritable(auditFolder(state)).map(({ detail, fix = '' }) =>
      warn(`Audit records cannot be written. ${detail}`, fix),
    )
    const failures = readAuditFailures(state)
    const last = failures.at(-1)
    if (last) {
      const lost = failures.reduce((sum, failure) => sum + failure.lost, 0)
      findings.push(
        warn(
          `${lost} audit records could not be written, last at ${new Date(last.ts).toISOString()}: ${last.error}`,
          `Make room in ${auditFolder(state)} or make it writable. Then delete ${auditFailuresFile(state)} to clear this.`,
        ),
      )
    }
    return orPass(findings, 'No audit write has failed.')
  },
}
