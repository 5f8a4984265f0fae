import * as v from 'valibot'
import { optional, required } from '../../../lib/fields.ts'
import { VERIFICATION_STATUSES } from '../../../lib/vocabulary.ts'
import { POINTER_TYPES } from '../config.ts'

const common = {
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  id: required('The claim.', v.string()),
  workspace: required('The real path of the workspace.', v.string()),
  sessionId: required('The session that wrote the line.', v.string()),
}

const Assertion = v.object({
  ...common,
  event: v.literal('assert'),
  claim: required('What is claimed.', v.string()),
  source: optional('Where it comes from.', v.string()),
  sourceType: required('The kind of pointer; `weak` for other text.', v.picklist([...POINTER_TYPES, 'weak', 'none'])),
  sourceHash: optional('The SHA-256 of the source, if it could be read when the claim was made.', v.string()),
  owner: optional('Who answers for the claim.', v.string()),
  recompute: optional('How to work it out again. Never run.', v.string()),
})

const Check = v.object({
  ...common,
  event: v.literal('verify'),
  status: required('PASS only when the source was there and unchanged.', v.picklist(VERIFICATION_STATUSES)),
  reasonCode: required('Why.', v.string()),
  note: optional('A remark from the model.', v.string()),
})

export const SourceRecord = v.variant('event', [Assertion, Check])

export type SourceRecord = v.InferOutput<typeof SourceRecord>

export type Assertion = v.InferOutput<typeof Assertion>
