import { existsSync } from 'node:fs'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { secretHider } from '../health/hide-secrets.ts'
import { unifiedDiff } from '../health/review.ts'
import type { Plan } from '../profile/plan.ts'
import { OVERRIDE } from '../profile/team-overrides.ts'
import { type Finding, hasFailure } from '../terminal/findings.ts'

export function dryRunFindings({ before, after, composition, warnings }: Plan): Finding[] {
  const isChange = before.patch.text !== after.patch.text
  const detail = isChange
    ? `${composition} is valid; nothing was written`
    : `${composition} is valid; nothing would change`
  return [{ id: 'composition', status: 'pass', detail, profile: before.name }, ...warnings]
}

/** Fails unless what was chosen is both written and in force. With `isStrict`, so must the `--with` files be. */
export function driftFindings(plan: Plan, isStrict = false): Finding[] {
  const { before, after, composition, choices, warnings, overridden } = plan
  const { home, name: profile, bundles, patch } = before
  const run = (...args: string[]) => `Run: ${supremeCommand(home, ...args, '--profile', profile)}`
  const drift = (detail: string, fix: string): Finding => ({ id: 'drift', status: 'fail', detail, fix, profile })
  const breaksBaseline = ({ id, status }: Finding) => status === 'warn' && [OVERRIDE, 'with'].includes(id)
  const fails = (finding: Finding) => overridden.includes(finding) || (isStrict && breaksBaseline(finding))
  const findings = warnings.map((each): Finding => (fails(each) ? { ...each, status: 'fail' } : each))
  const bundle = bundles.find(({ name }) => name === PACKAGE_NAME)
  if (!bundle || bundle.problems.length > 0) {
    findings.unshift(drift(`${PACKAGE_NAME} is not installed as one of its bundles.`, run('setup')))
  } else if (patch.text !== after.patch.text) {
    const detail = `${patch.file} does not hold the rows of ${composition} and your choices.`
    const files = choices.with.filter(({ file }) => existsSync(file)).flatMap(({ file }) => ['--with', file])
    findings.unshift(drift(detail, run('compose', composition, ...files)))
  }
  if (hasFailure(findings)) return findings
  return [{ id: 'drift', status: 'pass', detail: `${composition}, no drift`, profile }, ...findings]
}

export function summarise(home: string, plans: Plan[]) {
  const hide = secretHider(home)
  return plans.map(({ before, after, composition }) => ({
    name: before.name,
    composition,
    changed: before.patch.text !== after.patch.text,
    diff: unifiedDiff(before.patch.file, hide(before.patch.text ?? ''), hide(after.patch.text ?? '')),
  }))
}
