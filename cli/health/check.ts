import type { Repair } from '../doctor/repair/repair.ts'
import type { Verdict } from '../probe/evidence.ts'

export { fail, pass, skip } from '../probe/evidence.ts'

export interface Finding extends Verdict {
  /** Left out where no change is safe without a person's judgement. */
  repair?: Repair
  /** A boot would only run into the same fault, so none is tried. */
  blocksBoot?: boolean
}

/** A finding under the id of the check that made it. */
export interface Result extends Finding {
  id: string
  profile?: string
}

/** One entry in a table of checks. It finds nothing where it does not apply. */
export interface Examination<Subject> {
  /** Stable across releases. */
  id: string
  run(subject: Subject): Finding | Finding[] | Promise<Finding | Finding[]>
}

export const warn = (detail: string, fix: string, repair?: Repair): Finding => ({ status: 'warn', detail, fix, repair })

export const blocker = (detail: string, fix: string, repair?: Repair): Finding => ({
  ...warn(detail, fix, repair),
  status: 'fail',
  blocksBoot: true,
})

export const orPass = (findings: Finding[], detail: string): Finding[] =>
  findings.length > 0 ? findings : [{ status: 'pass', detail }]
