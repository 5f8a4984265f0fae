/** What `status` shows, as data. */
import { isDeepStrictEqual } from 'node:util'
import { policyIn } from '../../lib/repository/effective.ts'
import { FileFault } from '../../lib/spend/file-fault.ts'
import type { Limit } from '../../lib/spend/limits.ts'
import type { Spend } from '../../lib/spend/record.ts'
import { limitsOf, openSpendFiles, readStanding } from '../../lib/spend/standing.ts'
import { supremeDir } from '../../lib/store/locations.ts'
import { readStops, type StopRecord } from '../../lib/store/stops.ts'
import { codeOf } from '../../lib/values.ts'
import { type Check, type ProfileSubject, profileSubject, runChecks, runFor } from '../health/check.ts'
import { NEXT_TURN_IDS } from '../health/next-turn.ts'
import { repositoryHere } from '../health/repository.ts'
import { readChoices } from '../profile/choices.ts'
import { compositionOf } from '../profile/compositions.ts'
import { editsInBlock, overrides } from '../profile/drift.ts'
import { wasSetUp } from '../profile/locations.ts'
import { policyOf } from '../profile/policy.ts'
import type { Profile } from '../profile/read.ts'
import { teamOverrides } from '../profile/team-overrides.ts'
import { type Finding, isFault, orPass, warn } from '../terminal/findings.ts'

const LATEST_STOPS = 3

export interface Status {
  home: string
  dshVersion?: string
  /** Every profile that was looked at. `canRun` is left out of one that is neither governed nor asked about. */
  profiles: { name: string; governed: boolean; composition?: string; canRun?: boolean }[]
  canRun: boolean
  /** Left out where the ledger or the grants cannot be read. A finding then says why. */
  spend?: { today: Spend; limits: Limit[] }
  stops: StopRecord[]
  findings: Finding[]
}

/** The cheap part of `compose --check`: it compares the files with what was last written, and plans nothing. */
const drift: Check<ProfileSubject> = {
  id: 'drift',
  run(subject) {
    const { profile } = subject
    const choices = readChoices(profile)
    const { written } = choices
    const isGone = (row: Record<string, unknown>) =>
      !profile.patch.patches.some((patch) => (row.id ? patch.id === row.id : isDeepStrictEqual(patch, row)))
    const bundles = profile.layers.filter(({ layer }) => layer === 'bundle')
    const faults = [
      ...editsInBlock(profile, written),
      ...overrides(profile, bundles, written).filter(({ id }) => id !== 'picked'),
      ...teamOverrides(profile, choices).filter(isFault),
    ].map(({ detail, fix }) => warn(detail, fix))
    if (written.some(isGone)) {
      faults.push(
        warn(`Some of our rows are gone from ${profile.patch.file}.`, runFor(subject, 'compose', choices.composition)),
      )
    }
    return orPass(faults, 'What was chosen is in force.')
  },
}

/** The checks on the next turn report a file that cannot be read, if it matters to them. */
function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof FileFault || codeOf(error)) return undefined
    throw error
  }
}

function spendOf(home: string, profiles: readonly Profile[]): Status['spend'] {
  const standing = readStanding(openSpendFiles(supremeDir(home)))
  const policies = profiles.flatMap((profile) => policyOf(profile) ?? [])
  const limits = limitsOf(
    standing,
    policies.map((policy) => policyIn(policy, repositoryHere(home))),
  )
  return { today: standing.today, limits }
}

interface Looked {
  home: string
  dshVersion?: string
  profiles: readonly Profile[]
  /** What doctor finds in the files. */
  findings: readonly Finding[]
  /** Whether the profiles were named, and so all count. */
  areNamed: boolean
}

/** Of doctor's other findings, these bear on whether the agent is governed as was chosen. */
const ALSO_SHOWN = [...NEXT_TURN_IDS, 'governance', 'restart', 'interrupted', 'choices', 'with', 'repository']

export async function statusOf({ home, dshVersion, profiles, areNamed, ...looked }: Looked): Promise<Status> {
  const ours = profiles.filter(({ name, governed }) => governed || wasSetUp(home, name))
  const counting = areNamed || ours.length === 0 ? profiles : ours
  const counts = ({ profile }: Finding) => !profile || counting.some(({ name }) => name === profile)
  const findings = looked.findings.filter((each) => counts(each) && (each.stopsTurn || ALSO_SHOWN.includes(each.id)))
  const hasFault = (id: string, name: string) =>
    findings.some((each) => each.id === id && each.profile === name && isFault(each))
  const comparable = profiles.filter(
    ({ name, governed, complete }) => governed && complete && !hasFault('choices', name),
  )
  const drifts = await Promise.all(comparable.map((profile) => runChecks([drift], profileSubject(profile))))
  const stopping = findings.filter(({ stopsTurn }) => stopsTurn)
  return {
    home,
    dshVersion,
    profiles: profiles.map((profile) => ({
      name: profile.name,
      governed: profile.governed,
      composition: profile.governed ? compositionOf(profile) : undefined,
      canRun: counting.includes(profile)
        ? stopping.every((each) => (each.profile ?? profile.name) !== profile.name)
        : undefined,
    })),
    canRun: stopping.length === 0,
    spend: unlessUnreadable(() => spendOf(home, profiles)),
    stops: unlessUnreadable(() => readStops(supremeDir(home), { latest: LATEST_STOPS }).stops) ?? [],
    findings: [...findings, ...drifts.flat()],
  }
}
