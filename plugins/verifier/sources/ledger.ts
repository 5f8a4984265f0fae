import * as v from 'valibot'
import { optional, required } from '../../../lib/fields.ts'
import { readRecords } from '../../../lib/store/jsonl.ts'
import { sha256 } from '../../../lib/values.ts'
import { VERIFICATION_STATUSES, type VerificationStatus } from '../../../lib/vocabulary.ts'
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

const SourceCheck = v.object({
  ...common,
  event: v.literal('verify'),
  status: required('PASS only when the source was there and unchanged.', v.picklist(VERIFICATION_STATUSES)),
  reasonCode: required('Why.', v.string()),
  note: optional('A remark from the model.', v.string()),
})

export const SourceRecord = v.variant('event', [Assertion, SourceCheck])

export type SourceRecord = v.InferOutput<typeof SourceRecord>

export type Assertion = v.InferOutput<typeof Assertion>

export interface Claim extends Assertion {
  lastCheck?: VerificationStatus
}

/** The claims of one workspace by id, oldest first. */
export function readClaims(file: string, workspace: string): Map<string, Claim> {
  const claims = new Map<string, Claim>()
  readRecords(file, (record) => {
    if (record.workspace !== workspace || !v.is(SourceRecord, record)) return
    const known = claims.get(record.id)
    if (record.event === 'assert') claims.set(record.id, known ?? record)
    else if (known) known.lastCheck = record.status
  })
  return claims
}

export const hasPointer = ({ sourceType }: Claim): boolean => sourceType !== 'weak' && sourceType !== 'none'

const wordingOf = ({ claim }: Claim) => claim.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim()

/** One claim for each wording: the latest that has a pointer, else the latest. */
export function uniqueClaims(claims: Iterable<Claim>): Claim[] {
  const byWording = new Map<string, Claim>()
  for (const claim of claims) {
    const earlier = byWording.get(wordingOf(claim))
    if (!earlier || hasPointer(claim) || !hasPointer(earlier)) byWording.set(wordingOf(claim), claim)
  }
  return [...byWording.values()]
}

/** Depends on the seed and the wordings alone, so anyone with the same claims draws the same sample. */
export const sampleOf = (claims: readonly Claim[], size: number, seed: number): Claim[] =>
  claims
    .map((claim) => ({ claim, draw: sha256(`${seed}\0${wordingOf(claim)}`) }))
    .sort((a, b) => (a.draw < b.draw ? -1 : 1))
    .slice(0, size)
    .map(({ claim }) => claim)

export function tally(unique: readonly Claim[], references: number) {
  const count = (test: (claim: Claim) => boolean) => unique.filter(test).length
  const withPointer = count(hasPointer)
  return {
    totalUniqueClaims: unique.length,
    references,
    duplicates: references - unique.length,
    withPointer,
    weakSource: count(({ sourceType }) => sourceType === 'weak'),
    missingSource: count(({ sourceType }) => sourceType === 'none'),
    verified: count(({ lastCheck }) => lastCheck === 'PASS'),
    sourceRate: unique.length > 0 ? Number((withPointer / unique.length).toFixed(3)) : null,
  }
}
