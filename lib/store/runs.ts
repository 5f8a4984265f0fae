import { join } from 'node:path'
import * as v from 'valibot'
import { FAILURE_CLASSES } from '../dsh/model-failure.ts'
import { amount, fraction, optional, required, wholeNumber } from '../fields.ts'
import { VERIFICATION_STATUSES } from '../vocabulary.ts'
import { readRecords } from './jsonl.ts'

/** One turn of one agent. A child's turns are runs of their own, so a sum over runs counts nothing twice. */
export const RunRecord = v.object({
  v: required('The format version.', v.literal(1)),
  runId: required('The session and the turn.', v.string()),
  sessionId: required('The session.', v.string()),
  rootSessionId: optional('The session that a person started, when this one is its child.', v.string()),
  taskCategory: required('The task class.', v.string()),
  continuation: optional("True for a turn that dsh started to go on with the session's last prompt.", v.boolean()),
  provider: required("The provider of the turn's last model call.", v.string()),
  model: required('The model of that call.', v.string()),
  profile: optional('The dsh profile.', v.string()),
  commitHash: optional("The workspace's git commit when the turn began.", v.string()),
  supremeVersion: required('The version of dsh-supreme.', v.string()),
  dshVersion: optional('The version of dsh.', v.string()),
  startedAt: required('Milliseconds since the Unix epoch.', amount()),
  latencyMs: required('How long the whole turn took.', amount()),
  callLatencyMs: optional('The mean time of the calls that this route answered.', amount()),
  ttftMs: optional('Time to the first chunk of the first answer on this route.', amount()),
  usageIn: required('Input tokens, cached ones included.', amount()),
  usageCached: required('Input tokens read from the cache.', amount()),
  usageOut: required('Output tokens.', amount()),
  costUsd: optional('Absent when a route that was used has no known price.', amount()),
  toolCount: required('Tool calls.', wholeNumber()),
  subagentCount: required('Children started, by any means.', wholeNumber()),
  workflowCount: required('Workflows started.', wholeNumber()),
  outcome: required('How dsh ended the turn, such as `completed`, `error` or `aborted`.', v.string()),
  success: required('The turn completed, and every validator that ran passed.', v.boolean()),
  qualityScore: optional('Absent when the end says nothing about the model, as with an outage.', fraction()),
  evidenceBacked: required('False flags a score with no verifier PASS behind it.', v.boolean()),
  failureClass: optional('Why the run was no success. Absent when a person stopped it.', v.picklist(FAILURE_CLASSES)),
  verification: optional(
    'The first validator that did not pass, or else the last that did.',
    v.object({ validatorId: v.string(), status: v.picklist(VERIFICATION_STATUSES), reasonCode: v.string() }),
  ),
})

export type RunRecord = v.InferOutput<typeof RunRecord>

/** Holds one file for each UTC day. */
export const runsFolder = (stateDir: string): string => join(stateDir, 'runs')

/** Visits the runs of one file from byte `start` on, and counts the lines that held none. */
export function readRuns(file: string, visit: (run: RunRecord) => void, start = 0): { damaged: number } {
  let invalid = 0
  const { damaged } = readRecords(file, (record) => (v.is(RunRecord, record) ? visit(record) : invalid++), start)
  return { damaged: damaged + invalid }
}
