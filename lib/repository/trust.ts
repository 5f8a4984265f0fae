import { join } from 'node:path'
import * as v from 'valibot'
import { optional, required } from '../fields.ts'
import { appendRecord, readRecords } from '../store/jsonl.ts'

/** One line of `projects.jsonl`. A project's latest line decides. */
export const TrustRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  project: required("The root of the project's repository, or else its workspace.", v.string()),
  sha256: optional('The hash of the file that is trusted. Absent where trust was revoked.', v.string()),
})

export const trustFile = (stateDir: string): string => join(stateDir, 'projects.jsonl')

/** The hash of the file that was last trusted, by project. Nothing is trusted while the record cannot be read. */
export function trustedProjects(stateDir: string): Map<string, string> {
  const trusted = new Map<string, string>()
  try {
    readRecords(trustFile(stateDir), (record) => {
      if (!v.is(TrustRecord, record)) return
      if (record.sha256) trusted.set(record.project, record.sha256)
      else trusted.delete(record.project)
    })
  } catch {
    trusted.clear()
  }
  return trusted
}

/** Trusts the file with this hash in this project and nowhere else. Without a hash, trusts none there. */
export const setTrust = (stateDir: string, project: string, sha256?: string): void =>
  appendRecord(trustFile(stateDir), { v: 1, ts: Date.now(), project, sha256 })
