import { messageOf } from '../../lib/values.ts'
import type { VerificationStatus } from '../../lib/vocabulary.ts'

export interface CheckResult {
  status: VerificationStatus
  reasonCode: string
  detail: string
}

const result =
  (status: VerificationStatus) =>
  (reasonCode: string, detail: string): CheckResult => ({ status, reasonCode, detail })

export const pass = (detail: string): CheckResult => result('PASS')('OK', detail)

/** The check ran, and the work is wrong. */
export const fail = result('FAIL')

/** The check started and could not finish. */
export const error = result('ERROR')

/** The check cannot be made here, so it says nothing about the work. */
export const unavailable = result('UNAVAILABLE')

export const crashed = (cause: unknown): CheckResult => error('CHECK_FAILED', messageOf(cause))

export const isCheckResult = (value: object): value is CheckResult => 'reasonCode' in value

export const describeResult = (subject: string, { status, reasonCode, detail }: CheckResult): string =>
  `${status} ${subject}${status === 'PASS' ? '' : ` (${reasonCode})`}: ${detail}`

export const describeResults = (results: readonly (CheckResult & { validatorId: string })[]): string =>
  results.map((result) => describeResult(result.validatorId, result)).join('\n')
