import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import type { Plan } from '../profile/plan.ts'
import { type Finding, hasFailure } from '../terminal/findings.ts'

/** Fails unless what was chosen is both written and in force. */
export function driftFindings({ before, after, composition, warnings, overridden }: Plan): Finding[] {
  const { home, name: profile, bundles, patch } = before
  const run = (...args: string[]) => `Run: ${supremeCommand(home, ...args, '--profile', profile)}`
  const drift = (detail: string, fix: string): Finding => ({ id: 'drift', status: 'fail', detail, fix, profile })
  const checks = warnings.map((check): Finding => (overridden.includes(check) ? { ...check, status: 'fail' } : check))
  const bundle = bundles.find(({ name }) => name === PACKAGE_NAME)
  if (!bundle || bundle.problems.length > 0) {
    checks.unshift(drift(`${PACKAGE_NAME} is not installed as one of its bundles.`, run('setup')))
  } else if (patch.text !== after.patch.text) {
    const detail = `${patch.file} does not hold the rows of ${composition} and your choices.`
    checks.unshift(drift(detail, run('compose', composition)))
  }
  return hasFailure(checks)
    ? checks
    : [{ id: 'drift', status: 'pass', detail: `${composition}, no drift`, profile }, ...checks]
}
