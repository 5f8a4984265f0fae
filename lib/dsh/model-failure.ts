import type { ModelFailure } from './model.ts'
import type { TurnEnd } from './session.ts'

export const FAILURE_CLASSES = [
  'AUTH',
  'RATE_LIMIT',
  'QUOTA',
  'TIMEOUT',
  'NETWORK',
  'SERVER',
  'INVALID_MODEL',
  'INVALID_SCHEMA',
  'FORMAT',
  'CONTEXT',
  'COST_POLICY',
  'BLOCKED',
  'VERIFICATION',
  'NO_PROGRESS',
  'UNKNOWN',
] as const
export type FailureClass = (typeof FAILURE_CLASSES)[number]

/** The failures that are the route's own. The others come from the request, and would follow it anywhere. */
export const ROUTE_FAULTS: readonly FailureClass[] = [
  'RATE_LIMIT',
  'QUOTA',
  'TIMEOUT',
  'NETWORK',
  'SERVER',
  'AUTH',
  'INVALID_MODEL',
]

const CLASS_BY_CODE: Record<string, FailureClass> = {
  AUTH: 'AUTH',
  MISSING_CREDENTIAL: 'AUTH',
  INVALID_CREDENTIAL: 'AUTH',
  ACCOUNT_SIGN_IN_REQUIRED: 'AUTH',
  ACCOUNT_TOKEN_INVALID: 'AUTH',
  RATE_LIMIT: 'RATE_LIMIT',
  ACCOUNT_QUOTA: 'QUOTA',
  QUOTA: 'QUOTA',
  TIMEOUT: 'TIMEOUT',
  TRANSPORT: 'NETWORK',
  STREAM_CLOSED: 'NETWORK',
  SERVER: 'SERVER',
  EMPTY_RESPONSE: 'SERVER',
  NO_ADAPTER: 'INVALID_MODEL',
  UNKNOWN_MODEL: 'INVALID_MODEL',
  MODEL_UNSUPPORTED: 'INVALID_MODEL',
  CLIENT_UPGRADE_REQUIRED: 'INVALID_MODEL',
  INVALID_REQUEST: 'INVALID_SCHEMA',
  MALFORMED_RESPONSE: 'FORMAT',
  CONTEXT_WINDOW_EXCEEDED: 'CONTEXT',
}

/** For the statuses that dsh gives no code of their own. */
const CLASS_BY_STATUS: Record<number, FailureClass> = { 402: 'QUOTA', 404: 'INVALID_MODEL', 408: 'TIMEOUT' }

/** The code of a response that the policy cut off because it repeated itself. */
export const LOOP_CODE = 'SUPREME_LOOP'

/** Whether a request failed because the policy refused it. */
export const isRefusal = (failure: ModelFailure): boolean => failure.code.startsWith('SUPREME_')

export function failureClassOf(failure: ModelFailure): FailureClass {
  const { code, status = 0 } = failure
  if (isRefusal(failure)) return code === LOOP_CODE ? 'NO_PROGRESS' : 'COST_POLICY'
  return CLASS_BY_CODE[code] ?? CLASS_BY_STATUS[status] ?? 'UNKNOWN'
}

/** A failed request ended the turn before its work could be judged. An error that a plugin throws has no code. */
export const wasCutShort = (end: TurnEnd): boolean => end.kind === 'error' && end.error.code !== 'UNKNOWN'
