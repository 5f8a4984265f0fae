import * as v from 'valibot'
import { readRecords } from '../../../lib/store/jsonl.ts'
import { sha256 } from '../../../lib/values.ts'
import type { VerificationStatus } from '../../../lib/vocabulary.ts'
import { type Assertion, SourceRecord } from './record.ts'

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
