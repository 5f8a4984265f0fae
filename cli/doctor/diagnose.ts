import { availableParallelism } from 'node:os'
import { findingOfError, runChecks } from '../health/check.ts'
import type { Evidence } from '../probe/evidence.ts'
import type { Profile } from '../profile/read.ts'
import { type Finding, skip } from '../terminal/findings.ts'
import {
  HOME_CHECKS,
  MACHINE_CHECKS,
  POLICY_CHECKS,
  PROFILE_CHECKS,
  SLOW_HOME_CHECKS,
  SLOW_PROFILE_CHECKS,
} from './checks.ts'
import { type DoctorContext, gatherContext, type ProfileContext, type Request } from './context.ts'
import { policyDisabledBy } from './profile/governance.ts'

/** How far a profile gets. */
interface Health {
  passes: Stage[]
  policyOn: boolean
}

export interface Diagnosis {
  context: DoctorContext
  results: Finding[]
  health: Map<string, Health>
}

const STAGES = ['boot', 'tool-call', 'sandbox'] as const
export type Stage = (typeof STAGES)[number]

type Booted = { results: Finding[]; evidence?: Evidence }

/** Runs at most `width` pieces of work at a time, so that a home with many profiles does not starve its own boots. */
function lanes(width: number) {
  const tails: Promise<unknown>[] = Array.from({ length: width }, () => Promise.resolve())
  return <Value>(work: () => Promise<Value>): Promise<Value> => {
    const next = Promise.resolve(tails.shift()).then(work)
    tails.push(next.catch(() => {}))
    return next
  }
}

async function bootUnlessBlocked(subject: ProfileContext, known: Finding[]): Promise<Booted> {
  const { dsh, quick } = subject
  const notBooted = (why: string) => ({ results: [{ id: 'boot', ...skip(`Not booted: ${why}.`) }] })
  const blockers = new Set(known.flatMap(({ id, blocksBoot }) => (blocksBoot ? id : [])))
  if (quick) return notBooted('--quick')
  if (!dsh) return notBooted('there is no dsh, or no Node to run it')
  if (blockers.size > 0) return notBooted(`first fix ${[...blockers].join(', ')}`)
  const { checkBoot } = await import('./boot/index.ts')
  return checkBoot(subject, dsh).catch((error) => ({ results: [{ id: 'boot', ...findingOfError(error) }] }))
}

async function checkProfile(subject: ProfileContext, home: Finding[], inLane: ReturnType<typeof lanes>) {
  const { profile } = subject
  const files = await runChecks(PROFILE_CHECKS, subject)
  const [{ results: boot, evidence }, slow] = await Promise.all([
    inLane(() => bootUnlessBlocked(subject, [...home, ...files])),
    runChecks(SLOW_PROFILE_CHECKS, subject),
  ])
  const policy = await runChecks(POLICY_CHECKS, { ...subject, evidence })
  return [...files, ...slow, ...boot, ...policy].map((result) => ({ ...result, profile: profile.name }))
}

function healthOf(profile: Profile, results: Finding[]): Health {
  const passed = results.filter((result) => result.profile === profile.name && /pass|warn/.test(result.status))
  const passes = (stage: string) => passed.some(({ id }) => id === stage)
  return { passes: STAGES.filter(passes), policyOn: profile.governed && !policyDisabledBy(profile) }
}

export async function diagnose(request: Request): Promise<Diagnosis> {
  const context = gatherContext(request)
  const inLane = lanes(Math.max(2, availableParallelism()))
  const home = await runChecks(HOME_CHECKS, context)
  const [profiles, slow] = await Promise.all([
    Promise.all(context.profiles.map((profile) => checkProfile({ ...context, profile }, home, inLane))),
    runChecks(SLOW_HOME_CHECKS, context),
  ])
  const health = new Map(context.profiles.map((profile) => [profile.name, healthOf(profile, profiles.flat())]))
  const proven = [...health.values()].some(({ passes }) => passes.length > 0)
  const machine = await runChecks(MACHINE_CHECKS, { ...context, proven })
  return { context, health, results: [...machine, ...home, ...slow, ...profiles.flat()] }
}
