import { type FailureClass, failureClassOf } from '../../lib/dsh/model-failure.ts'
import type { TurnEnd } from '../../lib/dsh/session.ts'
import type { RunRecord } from '../../lib/store/runs.ts'
import type { Verification } from '../verifier/service.ts'

type Verdict = Pick<
  RunRecord,
  'outcome' | 'success' | 'qualityScore' | 'evidenceBacked' | 'failureClass' | 'verification'
>
type Result = Pick<Verification, 'validatorId' | 'status' | 'reasonCode'>

/** The failures that show poor work. The others show an outage or a limit. */
const POOR_WORK: readonly (FailureClass | undefined)[] = ['VERIFICATION', 'NO_PROGRESS', 'FORMAT']

function failureOf(end: TurnEnd, unmet: Result | undefined): FailureClass | undefined {
  if (end.kind === 'aborted' || end.kind === 'interrupted') return undefined
  const failureClass = end.kind === 'error' ? failureClassOf(end.error) : undefined
  if (failureClass && failureClass !== 'UNKNOWN') return failureClass
  if (unmet) return 'VERIFICATION'
  if (end.kind === 'max-tokens') return 'CONTEXT'
  return end.kind === 'blocked' ? 'BLOCKED' : failureClass
}

/** Judges a turn by how it ended, and by the latest result of each validator that ran in it. */
export function verdictOf(end: TurnEnd, results: readonly Result[]): Verdict {
  const unmet = results.find(({ status }) => status === 'FAIL') ?? results.find(({ status }) => status !== 'PASS')
  const success = end.kind === 'completed' && !unmet
  const failureClass = failureOf(end, unmet)
  // A validator that could not run has not judged the work.
  const wasPoor = POOR_WORK.includes(failureClass) && (failureClass !== 'VERIFICATION' || unmet?.status === 'FAIL')
  const shown = unmet ?? results.at(-1)
  return {
    outcome: end.kind,
    success,
    qualityScore: success || wasPoor ? Number(success) : undefined,
    evidenceBacked: success && results.length > 0,
    failureClass,
    verification: shown && { validatorId: shown.validatorId, status: shown.status, reasonCode: shown.reasonCode },
  }
}
