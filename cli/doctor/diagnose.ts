import { availableParallelism } from 'node:os'
import { answerOfError, runChecks } from '../health/check.ts'
import { limiter } from '../os/limiter.ts'
import type { Probe } from '../probe/probe.ts'
import type { Profile } from '../profile/read.ts'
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

/** Boots a profile, or says why not. */
type Boot = (subject: ProfileContext, known: Finding[]) => Promise<{ findings: Finding[]; probe?: Probe }>

const bootFinding = ({ profile }: ProfileContext, answer: Answer) => ({
  findings: [{ id: 'boot', profile: profile.name, ...answer }],
})

const bootUnlessBlocked: Boot = async (subject, known) => {
  const blockers = new Set(known.flatMap(({ id, blocksBoot }) => (blocksBoot ? id : [])))
  if (!subject.dsh) return bootFinding(subject, skip('Not booted: there is no dsh, or no Node to run it.'))
  if (blockers.size > 0) return bootFinding(subject, skip(`Not booted: first fix ${[...blockers].join(', ')}.`))
  const { checkBoot } = await import('./boot/index.ts')
  return checkBoot(subject, subject.dsh).catch((error) => bootFinding(subject, answerOfError(error)))
}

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

function healthOf(profile: Profile, findings: Finding[]): ProfileHealth {
  const working = findings.filter((each) => each.profile === profile.name && ['pass', 'warn'].includes(each.status))
  const reached = MILESTONES.filter((milestone) => working.some(({ id }) => id === milestone))
  return { reached, policyOn: profile.governed && !policyDisabledBy(profile) }
}

async function runAll(request: DoctorRequest, boot: Boot, maxSessions?: number): Promise<Diagnosis> {
  const context = gatherContext(request)
  const shared = { ...context, maxSessions, scans: new Map() }
  const home = await runChecks(HOME_CHECKS, context)
  const [profiles, slow] = await Promise.all([
    Promise.all(context.profiles.map((profile) => checkProfile({ ...shared, profile }, home, boot))),
    runChecks(SLOW_HOME_CHECKS, context),
  ])
  const health = new Map(context.profiles.map((profile) => [profile.name, healthOf(profile, profiles.flat())]))
  const proven = [...health.values()].some(({ reached }) => reached.length > 0)
  const machine = await runChecks(MACHINE_CHECKS, { ...context, proven })
  return { context, health, findings: [...machine, ...home, ...slow, ...profiles.flat()] }
}

/** All that the files show. With `maxSessions`, a larger store of sessions is not opened. */
export const diagnoseFiles = (request: Omit<DoctorRequest, 'quick'>, maxSessions?: number): Promise<Diagnosis> =>
  runAll(
    { ...request, quick: true },
    async (subject) => bootFinding(subject, skip('Not booted: --quick.')),
    maxSessions,
  )

/** More than this would add a fifth to the time of `--quick`. */
const QUICK_SESSIONS = 200

export function diagnose(request: DoctorRequest): Promise<Diagnosis> {
  if (request.quick) return diagnoseFiles(request, QUICK_SESSIONS)
  // Too many boots at once would starve one another, and look hung.
  const limited = limiter(Math.max(2, availableParallelism()))
  return runAll(request, (subject, known) => limited(() => bootUnlessBlocked(subject, known)))
}
