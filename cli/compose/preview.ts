import { createPatch, OMIT_HEADERS } from 'diff'
import { supremeCommand } from '../../lib/operator/command-line.ts'
import { PACKAGE_NAME } from '../../lib/vocabulary.ts'
import { secretHider } from '../health/hide-secrets.ts'
import type { Plan } from '../profile/plan.ts'
import { type Finding, hasFailure } from '../terminal/findings.ts'

/** A unified diff. Empty when the texts have the same lines. */
export function unifiedDiff(file: string, before: string, after: string): string {
  const options = { context: 2, stripTrailingCr: true, headerOptions: OMIT_HEADERS }
  // The library's own headers would escape a Windows path.
  const hunks = createPatch(file, before, after, undefined, undefined, options).replace(/\n$/, '')
  return hunks && `--- ${file}\n+++ ${file}\n${hunks}`
}

export function dryRunFindings({ before, after, composition, warnings }: Plan): Finding[] {
  const isChange = before.patch.text !== after.patch.text
  const detail = isChange
    ? `${composition} is valid; nothing was written`
    : `${composition} is valid; nothing would change`
  return [{ id: 'composition', status: 'pass', detail, profile: before.name }, ...warnings]
}

/** Fails unless what was chosen is both written and in force. */
export function driftFindings({ before, after, composition, warnings, overridden }: Plan): Finding[] {
  const { home, name: profile, bundles, patch } = before
  const run = (...args: string[]) => `Run: ${supremeCommand(home, ...args, '--profile', profile)}`
  const drift = (detail: string, fix: string): Finding => ({ id: 'drift', status: 'fail', detail, fix, profile })
  const findings = warnings.map((each): Finding => (overridden.includes(each) ? { ...each, status: 'fail' } : each))
  const bundle = bundles.find(({ name }) => name === PACKAGE_NAME)
  if (!bundle || bundle.problems.length > 0) {
    findings.unshift(drift(`${PACKAGE_NAME} is not installed as one of its bundles.`, run('setup')))
  } else if (patch.text !== after.patch.text) {
    const detail = `${patch.file} does not hold the rows of ${composition} and your choices.`
    findings.unshift(drift(detail, run('compose', composition)))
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
