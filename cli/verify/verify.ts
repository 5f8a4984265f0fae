import { hashValue } from '../../lib/values.ts'
import { VERSION } from '../../lib/vocabulary.ts'
import { isFailure } from '../os/failure.ts'
import { compositionOf } from '../profile/compositions.ts'
import { type Profile, readProfile } from '../profile/read.ts'
import { findDsh } from '../runtime/dsh.ts'
import { lineToInstall, releaseLine } from '../runtime/install.ts'
import { pinHash, pinOf } from '../runtime/lock.ts'
import { fail, hasFailure, summarize } from '../terminal/findings.ts'
import { checkProfile, checkSurfaces, checkUpstream, type DshOrReason, VERIFY_CHECKS } from './checks.ts'
import type { VerifyReport } from './report.ts'

export interface VerifyRequest {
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
  const [ofProfiles, surfaces, upstream] = await Promise.all([
    Promise.all(profiles.map((profile) => checkProfile(profile, dsh, gates))),
    checkSurfaces({ home, workspace: process.cwd(), profiles }, gates),
    checkUpstream(home, dsh, gates),
  ])
  const checks = [...upstream, ...ofProfiles.flat(), ...surfaces.checks]
  for (const check of checks) if (strict && check.status === 'warn') check.status = 'fail'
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
    checks,
    findings: surfaces.findings,
  }
}
