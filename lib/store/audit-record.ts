import * as v from 'valibot'
import { COST_CLASSES, DECISIONS, RISKS, VERIFICATION_STATUSES } from '../vocabulary.ts'

const label = (description: string) => v.optional(v.pipe(v.string(), v.maxLength(256), v.description(description)))
const quantity = (description: string) => v.optional(v.pipe(v.number(), v.minValue(0), v.description(description)))
const choice = <const Options extends readonly string[]>(description: string, options: Options) =>
  v.optional(v.pipe(v.picklist(options), v.description(description)))

/** The allow-list: a field that is not named here never reaches the log. None may hold arguments or message text. */
export const AUDIT_FIELDS = {
  sessionId: label('The session.'),
  rootSessionId: label('The session that a person started, when this one is its child.'),
  childSessionId: label('The session that a delegation started.'),
  turn: quantity('The turn within the session.'),
  step: quantity('The step within the turn.'),
  plugin: label('The row that decided.'),
  provider: label('The model provider, or the subagent provider of a delegation.'),
  model: label('The model.'),
  purpose: label('Why a model was called outside the agent loop.'),
  costClass: choice('The cost class of the route.', COST_CLASSES),
  latencyMs: quantity('How long it took.'),
  ttftMs: quantity('Time to the first chunk of a model response.'),
  usageIn: quantity('Input tokens, cached ones included.'),
  usageCached: quantity('Input tokens read from the cache.'),
  usageOut: quantity('Output tokens.'),
  costUsd: quantity('The cost, where the route has a known price.'),
  tool: label('The tool.'),
  callId: label('The tool call.'),
  risk: choice('The risk class of the tool.', RISKS),
  decision: choice('What was decided.', DECISIONS),
  rule: label('The rule that decided.'),
  monitored: v.optional(v.pipe(v.boolean(), v.description('True when the decision was recorded but not enforced.'))),
  outcome: label('How it ended.'),
  errorClass: label('The code of a failure.'),
  findings: v.optional(v.pipe(v.record(v.string(), v.number()), v.description('Sensitive matches, counted by kind.'))),
  count: quantity('How many, for an event that counts something.'),
  verificationId: label('The validator.'),
  verificationStatus: choice('The result of the validator.', VERIFICATION_STATUSES),
  detail: label('Reason codes and labels from config.'),
}

export const AuditRecord = v.strictObject({
  v: v.pipe(v.literal(1), v.description('The format version.')),
  ts: v.pipe(v.number(), v.description('Milliseconds since the Unix epoch.')),
  pid: v.pipe(v.number(), v.description('The dsh process.')),
  seq: v.pipe(v.number(), v.description('The order within that process.')),
  event: v.pipe(v.string(), v.description('What happened.')),
  ...AUDIT_FIELDS,
})

export type AuditRecord = v.InferOutput<typeof AuditRecord>

export type AuditEvent = Omit<AuditRecord, 'v' | 'ts' | 'pid' | 'seq'>
