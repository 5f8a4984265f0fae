import { runChecks } from '../health/check.ts'
import type { Probe } from '../probe/probe.ts'
import { type Answer, type Finding, skip } from '../terminal/findings.ts'
import {
  AFTER_BOOT_CHECKS,
  HOME_CHECKS,
  MACHINE_CHECKS,
  PROFILE_CHECKS,
  SLOW_HOME_CHECKS,
  SLOW_PROFILE_CHECKS,
} from './checks.ts'
import {
  type BootedContext,
  type DoctorContext,
  type DoctorRequest,
  gatherContext,
  type ProfileContext,
} from './context.ts'

export interface Diagnosis {
  context: DoctorContext
  findings: Finding[]
}

/** Boots a profile, or says why not. */
export type Boot = (subject: ProfileContext, known: Finding[]) => Promise<{ findings: Finding[]; probe?: Probe }>

export const bootFinding = ({ profile }: ProfileContext, answer: Answer) => ({
  findings: [{ id: 'boot', profile: profile.name, ...answer }],
})

async function checkProfile(subject: BootedContext, ofHome: Finding[], boot: Boot): Promise<Finding[]> {
  const files = await runChecks(PROFILE_CHECKS, subject)
  const [{ findings, probe }, slow] = await Promise.all([
    boot(subject, [...ofHome, ...files]),
    runChecks(SLOW_PROFILE_CHECKS, subject),
  ])
  const later = await runChecks(AFTER_BOOT_CHECKS, { ...subject, probe })
  // A folder that cannot be written is found for the home, and again for each thing that is kept in it.
  const isNews = ({ detail }: Finding) => !ofHome.some((known) => known.detail === detail)
  return [...files, ...slow, ...findings, ...later.filter(isNews)]
}

export async function runAll(request: DoctorRequest, boot: Boot, maxSessions?: number): Promise<Diagnosis> {
  const context = gatherContext(request)
  const shared = { ...context, maxSessions, scans: new Map() }
  const home = await runChecks(HOME_CHECKS, context)
  const [profiles, slow] = await Promise.all([
    Promise.all(context.profiles.map((profile) => checkProfile({ ...shared, profile }, home, boot))),
    runChecks(SLOW_HOME_CHECKS, context),
  ])
  const proven = profiles.flat().some(({ id, status }) => id === 'boot' && (status === 'pass' || status === 'warn'))
  const machine = await runChecks(MACHINE_CHECKS, { ...context, proven })
  return { context, findings: [...machine, ...home, ...slow, ...profiles.flat()] }
}

/** All that the files show. With `maxSessions`, a larger store of sessions is not opened. */
export const diagnoseFiles = (request: Omit<DoctorRequest, 'quick'>, maxSessions?: number): Promise<Diagnosis> =>
  runAll(
    { ...request, quick: true },
    async (subject) => bootFinding(subject, skip('Not booted: --quick.')),
    maxSessions,
  )
