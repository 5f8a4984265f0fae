import { join } from 'node:path'
import * as v from 'valibot'
import { amount, optional, required } from '../fields.ts'

/** One line of `spend/<day>.jsonl`. */
export const SpendRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  route: required('PROVIDER/MODEL.', v.string()),
  sessionId: optional('The session that asked.', v.string()),
  rootSessionId: optional('The session that a person started.', v.string()),
  project: optional("The root of that session's repository, or else its workspace.", v.string()),
  profile: optional("dsh's profile.", v.string()),
  purpose: optional('`session-title`, `compaction`, `web-search` or `web-fetch`.', v.string()),
  usageIn: required('Input tokens, with those read from the cache and written to it.', amount()),
  usageCached: required('Input tokens read from the cache.', amount()),
  usageCacheWrite: optional('Input tokens written to the cache.', amount()),
  usageOut: required('Output tokens.', amount()),
  costUsd: optional('Absent where the route has no known price.', amount()),
  estimated: optional('True when any of the tokens are our estimate.', v.boolean()),
})

export type SpendRecord = v.InferOutput<typeof SpendRecord>

const isAmount = (figure: unknown) => typeof figure === 'number' && figure >= 0

/** Checks just what sums rely on: a report reads millions of these. */
export const isSpendRecord = (record: Record<string, unknown>): record is SpendRecord =>
  typeof record.route === 'string' &&
  isAmount(record.ts) &&
  isAmount(record.usageIn) &&
  isAmount(record.usageCached) &&
  isAmount(record.usageOut) &&
  isAmount(record.costUsd ?? 0)

export const spendFolder = (stateDir: string): string => join(stateDir, 'spend')

export interface Spend {
  usd: number
  tokens: number
}

export const NO_SPEND: Spend = { usd: 0, tokens: 0 }

export const spendOf = ({ costUsd, usageIn, usageOut }: SpendRecord): Spend => ({
  usd: costUsd ?? 0,
  tokens: usageIn + usageOut,
})

export const plus = (a: Spend = NO_SPEND, b: Spend = NO_SPEND): Spend => ({
  usd: a.usd + b.usd,
  tokens: a.tokens + b.tokens,
})
