import { existsSync } from 'node:fs'
import { judgeBundle } from '../health/bundle.ts'
import { profileSubject, runFor } from '../health/check.ts'
import { secretHider } from '../health/hide-secrets.ts'
import { unifiedDiff } from '../health/review.ts'
import { readChoices } from '../profile/choices.ts'
import type { Plan } from '../profile/plan.ts'
import { changedFiles, lagWarning } from '../profile/team-files.ts'
import { OVERRIDE } from '../profile/team-overrides.ts'
import { type Answer, type Finding, fail, hasFailure } from '../terminal/findings.ts'

export function dryRunFindings({ before, after, composition, warnings }: Plan): Finding[] {
  const isChange = before.patch.text !== after.patch.text
  const detail = isChange
    ? `${composition} is valid; nothing was written`
    : `${composition} is valid; nothing would change`
  return [{ id: 'composition', status: 'pass', detail, profile: before.name }, ...warnings]
}

/** Why the profile's files are not what the plan would make them. */
function driftIn({ before, after, composition, choices }: Plan): Answer[] {
  const subject = profileSubject(before)
  const bundle = judgeBundle(subject)
  if (bundle.status === 'fail') return [bundle]
  if (before.patch.text === after.patch.text) return []
  const changed = changedFiles(readChoices(before)).filter(({ now }) => !now.problem)
  if (changed.length > 0) return changed.map(({ last, now }) => lagWarning(before, last, now))
  const files = choices.with.filter(({ file }) => existsSync(file)).flatMap(({ file }) => ['--with', file])
  const detail = `${before.patch.file} differs from what ${composition} and your choices would write.`
  return [fail(detail, runFor(subject, 'compose', composition, ...files))]
}

/** Fails unless what was chosen is both written and in force. With `isStrict`, so must the `--with` files be. */
export function driftFindings(plan: Plan, isStrict = false): Finding[] {
  const { before, composition, warnings, overridden } = plan
  const profile = before.name
  const drifts = driftIn(plan).map(({ detail, fix }): Finding => ({ id: 'drift', ...fail(detail, fix), profile }))
  const breaksBaseline = ({ id, status }: Finding) => status === 'warn' && [OVERRIDE, 'with'].includes(id)
  const fails = (finding: Finding) => overridden.includes(finding) || (isStrict && breaksBaseline(finding))
  // The plan notes each change that it would apply as a pass, which beside the drift would mislead.
  const others = warnings.filter(({ id, status }) => drifts.length === 0 || id !== 'with' || status !== 'pass')
  const findings = [...drifts, ...others.map((each): Finding => (fails(each) ? { ...each, status: 'fail' } : each))]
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
