import * as v from 'valibot'
import { optional, required } from '../../lib/fields.ts'
import type { Finding } from '../terminal/findings.ts'

const CheckEntry = v.object({
  id: required('The gate. Ids are stable.', v.string()),
  status: required('A skip is never counted as a pass.', v.picklist(['pass', 'warn', 'fail', 'skip'])),
  detail: required('The evidence, or the reason for a skip.', v.string()),
  fix: optional('The next step.', v.string()),
  profile: optional('Left out of a gate that covers the whole run.', v.string()),
  ms: optional('How long the gate took, without its control.', v.number()),
  stopsTurn: optional('True where the next real turn would fail over it.', v.boolean()),
  mechanismOnly: optional('True of a pass that shows the mechanism at work, and not your own setting.', v.boolean()),
})

const SurfaceFinding = v.object({
  gate: required('The surface that it was found on.', v.string()),
  rule: required('What kind of danger it is.', v.string()),
  severity: required('Only real dangers fail.', v.picklist(['warn', 'fail'])),
  file: required('An absolute path, or the name of an environment variable.', v.string()),
  line: optional('Counted from 1.', v.number()),
  message: required('What was found. It never quotes the file.', v.string()),
  fix: required('The next step.', v.string()),
})

const count = (status: string) => required(`The number of checks with status ${status}.`, v.number())

const VerifyReport = v.object({
  verdict: required(
    'COMPLETE: every gate that applies passed. PARTIAL: nothing failed, but not every gate was asked for.',
    v.picklist(['COMPLETE', 'PARTIAL', 'FAILED']),
  ),
  generatedAt: required('When the run ended, in ISO 8601.', v.string()),
  ms: required('How long the run took.', v.number()),
  strict: required('Whether warnings were counted as failures.', v.boolean()),
  versions: required(
    'What this is evidence for. `dsh` and `node`, which ran it, are left out if none was found.',
    v.object({ supreme: v.string(), dsh: v.optional(v.string()), node: v.optional(v.string()), platform: v.string() }),
  ),
  pin: required(
    'The upstream release that this package pins.',
    v.object({ version: v.string(), tag: v.string(), commit: v.string(), treeSha256: v.string() }),
  ),
  profiles: v.array(
    v.object({
      name: v.string(),
      composition: v.optional(v.string()),
      configHash: required("SHA-256 of the profile's rows after every layer.", v.string()),
    }),
  ),
  summary: v.object({ pass: count('pass'), warn: count('warn'), fail: count('fail'), skip: count('skip') }),
  mechanismOnly: required('How many of the passes are no proof of your own settings.', v.number()),
  checks: v.array(CheckEntry),
  findings: v.array(SurfaceFinding),
})

/** What `supreme verify --json` prints. A run that could not start has only `checks`, which then says why. */
export const VerifyDocument = v.object({
  schema: v.literal('supreme/v1'),
  command: v.literal('verify'),
  ok: required('False if any check failed.', v.boolean()),
  ...v.partial(VerifyReport).entries,
  checks: VerifyReport.entries.checks,
})

/** `turnedOff` marks the skip of a protection that is on by default. */
export type GateFinding = Finding & { turnedOff?: boolean }

export type VerifyReport = Omit<v.InferOutput<typeof VerifyReport>, 'checks'> & { checks: GateFinding[] }
export type SurfaceFinding = v.InferOutput<typeof SurfaceFinding>
