import { redact } from '../../lib/secrets/redact.ts'
import { hashValue } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { configurationOf } from '../health/configured.ts'
import { isFailure } from '../os/failure.ts'
import { compositionOf } from '../profile/compositions.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { findDsh } from '../runtime/dsh.ts'
import { lineToInstall, releaseLine } from '../runtime/install.ts'
import { pinHash, pinOf } from '../runtime/lock.ts'
import { type Finding, fail, hasFailure, type Status } from '../terminal/findings.ts'
import { bootedChecks, type DshOrReason, fileChecks, upstreamChecks, VERIFY_CHECKS } from './checks.ts'
import type { Report } from './report.ts'
import { auditSurfaces } from './surfaces/audit.ts'

export interface Request {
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

export async function verify({ home, gates, strict, ...request }: Request): Promise<Report> {
  const started = performance.now()
  const dsh = dshOrReason(home, request.dsh)
  const found = 'entry' in dsh ? dsh : undefined
  const profiles = request.profiles.map((name) => readProfile(home, name, { dshEntry: found?.entry }))

  const profileChecks = async (profile: Profile): Promise<Finding[]> => {
    const configured = configurationOf(profile)
    const booted = await bootedChecks(dsh, configured, gates)
    return [...fileChecks(configured, gates), ...booted].map((check) => ({ ...check, profile: profile.name }))
  }
  // The boots start first, and the files are read while they run.
  const [booted, surfaces, upstream] = await Promise.all([
    Promise.all(profiles.map(profileChecks)),
    auditSurfaces({ home, workspace: process.cwd(), profiles }, gates),
    upstreamChecks(dsh, home, gates),
  ])
  const checks = [...upstream, ...booted.flat(), ...surfaces.checks].map(
    (check): Finding => ({
      ...check,
      status: strict && check.status === 'warn' ? 'fail' : check.status,
      detail: redact(check.detail),
    }),
  )
  const count = (status: Status) => checks.filter((check) => check.status === status).length
  const pin = pinOf(found ? releaseLine(found) : lineToInstall(home))
  return {
    verdict: hasFailure(checks) ? 'FAILED' : gates.size < VERIFY_CHECKS.length ? 'PARTIAL' : 'COMPLETE',
    generatedAt: new Date().toISOString(),
    ms: Math.round(performance.now() - started),
    strict,
    versions: { supreme: VERSION, dsh: found?.version, node: found?.nodeVersion, platform: process.platform },
    pin: { version: pin.version, tag: pin.tag, commit: pin.commit, treeSha256: pinHash(pin) },
    profiles: profiles.map(describe),
    summary: { pass: count('pass'), warn: count('warn'), fail: count('fail'), skip: count('skip') },
    checks,
    findings: surfaces.findings,
  }
}
