import { messageOf } from '../../lib/values.ts'
import type { VerificationStatus } from '../../lib/vocabulary.ts'

export interface Verdict {
  status: VerificationStatus
  reasonCode: string
  detail: string
}

const verdict =
  (status: VerificationStatus) =>
  (reasonCode: string, detail: string): Verdict => ({ status, reasonCode, detail })

export const pass = (detail: string): Verdict => verdict('PASS')('OK', detail)

/** The check ran, and the work is wrong. */
export const fail = verdict('FAIL')

/** The check started and could not finish. */
export const error = verdict('ERROR')

/** The check cannot be made here, so it says nothing about the work. */
export const unavailable = verdict('UNAVAILABLE')

export const crashed = (cause: unknown): Verdict => error('CHECK_FAILED', messageOf(cause))

export const isVerdict = (value: object): value is Verdict => 'reasonCode' in value

export const describeVerdict = (subject: string, { status, reasonCode, detail }: Verdict): string =>
  `${status} ${subject}${status === 'PASS' ? '' : ` (${reasonCode})`}: ${detail}`
