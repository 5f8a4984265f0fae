import { judgeBoot } from '../health/boot.ts'
import type { Check, HomeSubject } from '../health/check.ts'
import { homeSubject, runChecks, runFor } from '../health/check.ts'
import type { Booted } from '../health/plugins.ts'
import { answerIfOff, booted, type Configured } from '../health/plugins.ts'
import { type Probe, probeProfile } from '../probe/probe.ts'
import type { Profile } from '../profile/read.ts'
import type { Dsh } from '../runtime/dsh.ts'
import { checkUnmodified } from '../runtime/receipt.ts'
import { type Answer, type Finding, fail, skip } from '../terminal/findings.ts'
import { BOOTED_CHECKS, SCENARIO_CHECKS } from './boot-checks.ts'
import { FILE_CHECKS, strictlyConfigured } from './file-checks.ts'
import { auditSurfaces, SURFACE_CHECKS } from './surfaces/audit.ts'
import type { AuditScope } from './surfaces/sources.ts'

/** The probe stops a boot that hangs. This allows for hashing a whole install on a slow disk. */
const DEADLINE_MS = 600_000

/** A dsh, or why there is none to run. */
export type DshOrReason = Dsh | Answer

const upstream: Check<HomeSubject & { dsh: DshOrReason }> = {
  id: 'upstream',
  proves: 'dsh is the pinned release, unmodified',
  run: ({ dsh, home }) => ('entry' in dsh ? checkUnmodified(dsh, home) : dsh),
}

/** A profile after an attempt to boot it. `probe` is the reason where there was no dsh to try with. */
type Tried = Configured & { probe: Probe | Answer }

const boot: Check<Tried> = {
  id: 'boot',
  proves: 'The profile boots',
  run({ probe, ...subject }) {
    if (!('outcome' in probe)) return probe
    return { ...judgeBoot({ ...subject, probe }), ms: probe.bootMs ?? probe.ms }
  },
}

/** Runs a check if the boot got far enough for it, and otherwise says why not. */
const ifReached = (check: Check<Booted>): Check<Tried> => ({
  ...check,
  run(tried) {
    const subject = 'outcome' in tried.probe ? booted(tried, tried.probe) : undefined
    const off = answerIfOff(subject ?? tried, check.row)
    if (off && tried.profile.complete) return off
    if (!subject) return skip('Not run, because the profile did not boot.')
    const { probe, evidence } = subject
    if (check.row && !(check.row in evidence.configs)) {
      return fail(`${check.row} is on, but provides no service.`, runFor(subject, 'setup'))
    }
    // Resuming the stored sessions comes after the last scenario.
    if (probe.resumed || BOOTED_CHECKS.includes(check)) return check.run(subject)
    if (probe.outcome === 'booted') return skip('Not run, because no tool call works.')
    return skip('Not run, because dsh stopped early.')
  },
})

const AFTER_BOOT = [...BOOTED_CHECKS, ...SCENARIO_CHECKS].map(ifReached)

const listed = (needsBoot: boolean, checks: readonly Check<never>[]) =>
  checks.map(({ id, proves = '' }) => ({ id, proves, needsBoot }))

/** Every check, in the order of the report. */
export const VERIFY_CHECKS = [
  ...listed(false, [upstream, ...FILE_CHECKS]),
  ...listed(true, [boot, ...AFTER_BOOT]),
  ...listed(false, SURFACE_CHECKS),
]

/** Runs checks one at a time, so that each can be timed. */
async function runTimed<Subject extends HomeSubject>(table: Check<Subject>[], subject: Subject): Promise<Finding[]> {
  const timed: Finding[] = []
  for (const check of table) {
    const started = performance.now()
    const findings = await runChecks([check], subject, DEADLINE_MS)
    timed.push(...findings.map((finding) => ({ ms: Math.round(performance.now() - started), ...finding })))
  }
  return timed
}

const chosen = <Subject>(table: readonly Check<Subject>[], ids: ReadonlySet<string>) =>
  table.filter(({ id }) => ids.has(id))

export const checkUpstream = (home: string, dsh: DshOrReason, ids: ReadonlySet<string>): Promise<Finding[]> =>
  runTimed(chosen([upstream], ids), { ...homeSubject(home), dsh })

/** One boot serves all the checks of a profile that need one. */
export async function checkProfile(profile: Profile, dsh: DshOrReason, ids: ReadonlySet<string>): Promise<Finding[]> {
  const subject = strictlyConfigured(profile)
  const checkFiles = () => runTimed(chosen(FILE_CHECKS, ids), subject)
  if (chosen([boot, ...AFTER_BOOT], ids).length === 0) return checkFiles()
  const probe = 'entry' in dsh ? await probeProfile(dsh, profile, { gates: [...ids] }) : dsh
  const findings = await runTimed([boot, ...chosen(AFTER_BOOT, ids)], { ...subject, probe })
  // Asked for or not, a failed boot is shown: every other check only skips.
  return [...(await checkFiles()), ...findings.filter(({ id, status }) => ids.has(id) || status === 'fail')]
}

export async function checkSurfaces(scope: AuditScope, ids: ReadonlySet<string>) {
  const table = chosen(SURFACE_CHECKS, ids)
  if (table.length === 0) return { checks: [], findings: [] }
  const started = performance.now()
  const audit = auditSurfaces(scope)
  // One pass over the files serves every surface, so they share its time.
  const ms = Math.round((performance.now() - started) / table.length)
  const checks = await runChecks(table, { ...homeSubject(scope.home), audit })
  return {
    checks: checks.map((check) => ({ ...check, ms })),
    findings: audit.findings.filter(({ gate }) => ids.has(gate)),
  }
}
