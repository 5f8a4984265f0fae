import { availableParallelism } from 'node:os'
import { answerOfError, runChecks } from '../health/check.ts'
import { type Limiter, limiter } from '../os/limiter.ts'
import type { BootEvidence } from '../probe/evidence.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, type Finding, skip } from '../terminal/findings.ts'
import {
  HOME_CHECKS,
  MACHINE_CHECKS,
  POLICY_CHECKS,
  PROFILE_CHECKS,
  SLOW_HOME_CHECKS,
  SLOW_PROFILE_CHECKS,
} from './checks.ts'
import { type DoctorContext, type DoctorRequest, gatherContext, type ProfileContext } from './context.ts'
import { policyDisabledBy } from './profile/governance.ts'

/** The checks that show how far a profile gets, in order. */
const MILESTONES = ['boot', 'tool-call', 'sandbox'] as const
export type Milestone = (typeof MILESTONES)[number]

interface ProfileHealth {
  reached: Milestone[]
  policyOn: boolean
}

export interface Diagnosis {
  context: DoctorContext
  findings: Finding[]
  health: Map<string, ProfileHealth>
}

async function bootUnlessBlocked(
  subject: ProfileContext,
  known: Finding[],
): Promise<{ findings: Finding[]; evidence?: BootEvidence }> {
  const { dsh, quick, profile } = subject
  const only = (answer: Answer) => ({ findings: [{ id: 'boot', profile: profile.name, ...answer }] })
  const blockers = new Set(known.flatMap(({ id, blocksBoot }) => (blocksBoot ? id : [])))
  if (quick) return only(skip('Not booted: --quick.'))
  if (!dsh) return only(skip('Not booted: there is no dsh, or no Node to run it.'))
  if (blockers.size > 0) return only(skip(`Not booted: first fix ${[...blockers].join(', ')}.`))
  const { checkBoot } = await import('./boot/index.ts')
  return checkBoot(subject, dsh).catch((error) => only(answerOfError(error)))
}

async function checkProfile(subject: ProfileContext, ofHome: Finding[], limited: Limiter): Promise<Finding[]> {
  const files = await runChecks(PROFILE_CHECKS, subject)
  const [{ findings: boot, evidence }, slow] = await Promise.all([
    limited(() => bootUnlessBlocked(subject, [...ofHome, ...files])),
    runChecks(SLOW_PROFILE_CHECKS, subject),
  ])
  const policy = await runChecks(POLICY_CHECKS, { ...subject, evidence })
  return [...files, ...slow, ...boot, ...policy]
}

function healthOf(profile: Profile, findings: Finding[]): ProfileHealth {
  const working = findings.filter((each) => each.profile === profile.name && ['pass', 'warn'].includes(each.status))
  const reached = MILESTONES.filter((milestone) => working.some(({ id }) => id === milestone))
  return { reached, policyOn: profile.governed && !policyDisabledBy(profile) }
}

export async function diagnose(request: DoctorRequest): Promise<Diagnosis> {
  const context = gatherContext(request)
  // Too many boots at once would starve one another, and look hung.
  const limited = limiter(Math.max(2, availableParallelism()))
  const home = await runChecks(HOME_CHECKS, context)
  const [profiles, slow] = await Promise.all([
    Promise.all(context.profiles.map((profile) => checkProfile({ ...context, profile }, home, limited))),
    runChecks(SLOW_HOME_CHECKS, context),
  ])
  const health = new Map(context.profiles.map((profile) => [profile.name, healthOf(profile, profiles.flat())]))
  const proven = [...health.values()].some(({ reached }) => reached.length > 0)
  const machine = await runChecks(MACHINE_CHECKS, { ...context, proven })
  return { context, health, findings: [...machine, ...home, ...slow, ...profiles.flat()] }
}
