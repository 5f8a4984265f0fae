import { hashValue } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { answerIfOff, type Booted, booted, type Configured, judgeBoot } from '../health/boot.ts'
import { type Check, type HomeSubject, homeSubject, runChecks, runFor } from '../health/check.ts'
import { apiKey } from '../health/route.ts'
import { isFailure } from '../os/failure.ts'
import { type Probe, probeProfile } from '../probe/probe.ts'
import { compositionOf } from '../profile/compositions.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { type Dsh, findDsh } from '../runtime/dsh.ts'
import { lineToInstall, releaseLine } from '../runtime/install.ts'
import { pinHash, pinOf } from '../runtime/lock.ts'
import { checkUnmodified } from '../runtime/receipt.ts'
import { type Answer, type Finding, fail, hasFailure, skip, summarize } from '../terminal/findings.ts'
import { BOOTED_CHECKS, SCENARIO_CHECKS } from './boot-checks.ts'
import { FILE_CHECKS, strictlyConfigured } from './file-checks.ts'
import { GATES } from './gates/index.ts'
import { type Guarantee, guaranteeOfCheck } from './guarantees.ts'
import type { VerifyReport } from './report.ts'
import { auditSurfaces, SURFACE_CHECKS } from './surfaces/audit.ts'
import type { AuditScope } from './surfaces/sources.ts'

/** The probe stops a boot that hangs. This allows for hashing a whole install on a slow disk. */
const DEADLINE_MS = 600_000

/** A dsh, or why there is none to run. */
type DshOrReason = Dsh | Answer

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

export const guaranteeOf = (id: string): Guarantee =>
  GATES.find((gate) => gate.id === id)?.guarantee ?? guaranteeOfCheck(id)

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

/** One boot serves all the checks of a profile that need one. */
async function checkProfile(profile: Profile, dsh: DshOrReason, ids: ReadonlySet<string>): Promise<Finding[]> {
  const subject = strictlyConfigured(profile)
  const checkFiles = () => runTimed(chosen(FILE_CHECKS, ids), subject)
  if (chosen([boot, ...AFTER_BOOT], ids).length === 0) return checkFiles()
  const probe = 'entry' in dsh ? await probeProfile(dsh, profile, { gates: [...ids] }) : dsh
  const needed = chosen(SCENARIO_CHECKS, ids).length > 0 ? new Set([...ids, 'tool-call']) : ids
  const findings = await runTimed([boot, ...chosen(AFTER_BOOT, needed)], { ...subject, probe })
  // Asked for or not, a failed boot or tool call is shown: the checks that depend on it only skip.
  return [...(await checkFiles()), ...findings.filter(({ id, status }) => ids.has(id) || status === 'fail')]
}

async function checkSurfaces(scope: AuditScope, ids: ReadonlySet<string>) {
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

interface VerifyRequest {
  home: string
  profiles: string[]
  /** The value of `--dsh`. */
  dsh?: string
  gates: ReadonlySet<string>
  strict: boolean
}

/** A missing dsh fails the gates that need one, and leaves the rest of the report to be made. */
function dshOrReason(home: string, named?: string): DshOrReason {
  try {
    return findDsh(home, named)
  } catch (error) {
    if (isFailure(error)) return fail(error.message, error.fix)
    throw error
  }
}

const describe = (profile: Profile) => ({
  name: profile.name,
  composition: compositionOf(profile),
  configHash: hashValue(profile.rows.map(({ entry }) => entry)),
})

export async function verify({ home, gates, strict, ...request }: VerifyRequest): Promise<VerifyReport> {
  const started = performance.now()
  const dsh = dshOrReason(home, request.dsh)
  const found = 'entry' in dsh ? dsh : undefined
  const profiles = request.profiles.map((name) => readProfile(home, name, { dshEntry: found?.entry }))

  // The boots start first, and the files are read while they run.
  const [ofProfiles, surfaces, ofDsh] = await Promise.all([
    Promise.all(profiles.map((profile) => checkProfile(profile, dsh, gates))),
    checkSurfaces({ home, workspace: process.cwd(), profiles }, gates),
    runTimed(chosen([upstream], gates), { ...homeSubject(home), dsh }),
  ])
  const checks = [...ofDsh, ...ofProfiles.flat(), ...surfaces.checks]
  // No gate needs a key, and CI often has none.
  for (const check of checks) if (strict && check.status === 'warn' && check.id !== apiKey.id) check.status = 'fail'
  const passed = gates.size < VERIFY_CHECKS.length ? 'PARTIAL' : 'COMPLETE'
  const pin = pinOf(found ? releaseLine(found) : lineToInstall(home))
  return {
    verdict: hasFailure(checks) ? 'FAILED' : passed,
    generatedAt: new Date().toISOString(),
    ms: Math.round(performance.now() - started),
    strict,
    versions: { supreme: VERSION, dsh: found?.version, node: found?.nodeVersion, platform: process.platform },
    pin: { version: pin.version, tag: pin.tag, commit: pin.commit, treeSha256: pinHash(pin) },
    profiles: profiles.map(describe),
    summary: summarize(checks),
    mechanismOnly: checks.filter(({ mechanismOnly }) => mechanismOnly).length,
    checks,
    findings: surfaces.findings,
  }
}
