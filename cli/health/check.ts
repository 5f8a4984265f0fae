import { supremeCommand } from '../../lib/operator/command-line.ts'
import { messageOf } from '../../lib/values.ts'
import { isFailure } from '../os/failure.ts'
import type { Probe } from '../probe/probe.ts'
import type { Profile } from '../profile/read.ts'
import { type Answer, type Finding, fail, type Status } from '../terminal/findings.ts'
import type { SessionScan } from './session-logs.ts'

/** The least that a check is given. A check that needs more, such as a boot, asks for a wider type. */
export interface HomeSubject {
  home: string
  profile?: Profile
  /** A `supreme` command line that acts on this home. */
  command(...args: string[]): string
}

export interface ProfileSubject extends HomeSubject {
  profile: Profile
}

/** What the checks on the next turn are given. They go by the files, and by a boot where there was one. */
export interface TurnSubject extends ProfileSubject {
  probe?: Probe
  /** With more stored sessions than this, none is opened. */
  maxSessions?: number
  /** Profiles share a folder of sessions, and through this they share one look at it. */
  scans?: Map<string, SessionScan>
}

/** One question. A command has a table of those that it asks, and may list a shared one under an id of its own. */
export interface Check<Subject> {
  /** Stable across releases. */
  id: string
  /** What a pass shows, for `verify --list`. */
  proves?: string
  /** The plugin of ours that it is about. */
  row?: string
  /** Gives no answer where the question does not apply. */
  run(subject: Subject): Answer | Answer[] | Promise<Answer | Answer[]>
}

export const homeSubject = (home: string): HomeSubject => ({
  home,
  command: (...args) => supremeCommand(home, ...args),
})

export const profileSubject = (profile: Profile): ProfileSubject => ({ ...homeSubject(profile.home), profile })

/** The fix line that runs a command on the subject's profile. */
export const runFor = ({ profile, command }: ProfileSubject, ...args: string[]): string =>
  `Run: ${command(...args, '--profile', profile.name)}`

/** Commands agree on an answer, but may differ on how serious it is. */
export const regrade = (answers: Answer | Answer[], from: Status, to: Status): Answer[] =>
  [answers].flat().map((answer) => (answer.status === from ? { ...answer, status: to } : answer))

/** Joins the failures into one answer, or else the warnings. Undefined when there are neither. */
export function worstOf(answers: readonly (Answer | undefined)[]): Answer | undefined {
  for (const status of ['fail', 'warn'] as const) {
    const found = answers.filter((answer): answer is Answer => answer?.status === status)
    if (found[0]) return { ...found[0], detail: found.map(({ detail }) => detail).join('\n') }
  }
  return undefined
}

export function answerOfError(error: unknown): Answer {
  if (!isFailure(error)) {
    return fail(`The check itself failed: ${messageOf(error)}`, 'Correct what it names, then run this again.')
  }
  if (error.step === 'interrupted') throw error
  return fail(error.message, error.fix)
}

/** Runs checks side by side. One that crashes or hangs fails, and the others still report. */
export async function runChecks<Subject extends HomeSubject>(
  table: readonly Check<Subject>[],
  subject: Subject,
  deadlineMs = 30_000,
): Promise<Finding[]> {
  let timer: NodeJS.Timeout | undefined
  const overdue = new Promise<Answer>((resolve) => {
    const detail = `The check did not finish in ${deadlineMs / 1000} s.`
    timer = setTimeout(resolve, deadlineMs, fail(detail, 'Look for a stalled disk or program, then run this again.'))
  })
  const findingsOf = async ({ id, run }: Check<Subject>) => {
    const attempt = async () => run(subject)
    const answers = await Promise.race([attempt().catch(answerOfError), overdue])
    return [answers].flat().map((answer) => ({ id, profile: subject.profile?.name, ...answer }))
  }
  try {
    return (await Promise.all(table.map(findingsOf))).flat()
  } finally {
    clearTimeout(timer)
  }
}
