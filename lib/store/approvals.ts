import { rmSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import * as v from 'valibot'
import { required } from '../fields.ts'
import { DAY_MS } from '../values.ts'
import { appendRecord, readRecords, recordFiles } from './jsonl.ts'

/** One line of `approvals/<token>.jsonl`. The call itself is kept only as a hash. */
export const ApprovalRecord = v.object({
  v: required('The format version.', v.literal(1)),
  ts: required('Milliseconds since the Unix epoch.', v.number()),
  id: required('Tells apart the processes that race to use one approval.', v.string()),
  action: required('What happened.', v.picklist(['request', 'approve', 'use', 'revoke'])),
  call: required('The SHA-256 of the tool, its command and the working folder.', v.string()),
  tool: required('The tool.', v.string()),
  rule: required('The rule that stopped the call.', v.string()),
  cwd: required('The working folder.', v.string()),
  ttlMs: required('How long an approval holds.', v.number()),
})

type ApprovalRecord = v.InferOutput<typeof ApprovalRecord>

export type StoppedCall = Pick<ApprovalRecord, 'call' | 'tool' | 'rule' | 'cwd' | 'ttlMs'>

export interface Approval extends StoppedCall {
  token: string
  status: 'pending' | 'approved' | 'used' | 'revoked' | 'expired'
  expiresAt: number
  /** The `id` of the record that used it. */
  usedBy?: string
}

/** How long a token waits for a person. */
const REQUEST_TTL_MS = DAY_MS
const KEPT_MS = 7 * DAY_MS

const tokenOf = (call: string) => `ALLOW-${call.slice(0, 12)}`

export const isToken = (word: string): boolean => /^ALLOW-[0-9a-f]{12}$/.test(word)

export const isOpen = (approval: Approval | undefined): approval is Approval =>
  approval?.status === 'pending' || approval?.status === 'approved'

const asOf = (time: number, approval: Approval | undefined): Approval | undefined =>
  isOpen(approval) && time >= approval.expiresAt ? { ...approval, status: 'expired' } : approval

function advance(before: Approval | undefined, record: ApprovalRecord): Approval | undefined {
  const { action, ts, id, call, tool, rule, cwd, ttlMs } = record
  const current = asOf(ts, before)
  if (action === 'request' && current?.status !== 'approved') {
    const expiresAt = ts + REQUEST_TTL_MS
    return { ...current, token: tokenOf(call), call, tool, rule, cwd, ttlMs, status: 'pending', expiresAt }
  }
  if (!isOpen(current) || current.call !== call) return current
  if (action === 'approve') return { ...current, status: 'approved', expiresAt: ts + ttlMs }
  if (action === 'revoke') return { ...current, status: 'revoked' }
  if (action === 'use' && current.status === 'approved') return { ...current, status: 'used', usedBy: id }
  return current
}

/** Single-use approvals, in one append-only file a token, so that processes sharing a home need no lock. */
export function approvalStore(stateDir: string, now = Date.now) {
  const folder = join(stateDir, 'approvals')
  const fileOf = (token: string) => join(folder, `${token}.jsonl`)
  let sweptAt = 0

  function find(token: string): Approval | undefined {
    if (!isToken(token)) return undefined
    let approval: Approval | undefined
    readRecords(fileOf(token), (record) => {
      if (v.is(ApprovalRecord, record)) approval = advance(approval, record)
    })
    return asOf(now(), approval)
  }

  function append(action: ApprovalRecord['action'], { call, tool, rule, cwd, ttlMs }: StoppedCall): string {
    const id = crypto.randomUUID()
    appendRecord(fileOf(tokenOf(call)), { v: 1, ts: now(), id, action, call, tool, rule, cwd, ttlMs })
    return id
  }

  function change(action: 'approve' | 'revoke', token: string): Approval | undefined {
    const approval = find(token)
    if (isOpen(approval)) append(action, approval)
    return find(token)
  }

  function removeLongExpired(): void {
    for (const file of recordFiles(folder).map((name) => join(folder, name))) {
      const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? now()
      if (now() - changedAt > KEPT_MS) rmSync(file, { force: true })
    }
    sweptAt = now()
  }

  function isApproved(call: string): boolean {
    const approval = find(tokenOf(call))
    return approval?.status === 'approved' && approval.call === call
  }

  return {
    /** The token's state afterwards: `approved` unless it was already spent. Undefined for one never issued. */
    approve: (token: string) => change('approve', token),
    revoke: (token: string) => change('revoke', token),
    isApproved,
    find,

    /** Tokens that are waiting for a person or for their call. */
    list: (): Approval[] =>
      recordFiles(folder)
        .map((name) => find(basename(name, '.jsonl')))
        .filter(isOpen),

    /** The token that a person can approve. The same call always gets the same one. */
    request(stopped: StoppedCall): string {
      if (now() - sweptAt > DAY_MS) removeLongExpired()
      append('request', stopped)
      return tokenOf(stopped.call)
    },

    /** Spends the call's approval. Of several processes that try at once, the first to append wins. */
    use(stopped: StoppedCall): boolean {
      if (!isApproved(stopped.call)) return false
      const id = append('use', stopped)
      return find(tokenOf(stopped.call))?.usedBy === id
    },
  }
}

export type ApprovalStore = ReturnType<typeof approvalStore>
