import type { Language } from '../stop-message.ts'
import { type Approval, approvalStore } from '../store/approvals.ts'
import { readStops, type StopRecord } from '../store/stops.ts'
import { DAY_MS } from '../values.ts'
import { callText, stopSummary } from './stops.ts'

/** A token waits for a day, and its approval holds for at most another. */
const LONGEST_OPEN_MS = 2 * DAY_MS

/** The latest stop that each open token can belong to. A token works without it, so a failure to read is no error. */
function stopsByToken(stateDir: string): Map<string | undefined, StopRecord> {
  try {
    const { stops } = readStops(stateDir, { since: Date.now() - LONGEST_OPEN_MS })
    return new Map(stops.map((stop) => [stop.token, stop]))
  } catch {
    return new Map()
  }
}

const approvalJson = ({ token, status, tool, rule, cwd, expiresAt }: Approval, stop: StopRecord | undefined) => ({
  token,
  status,
  tool,
  call: stop?.call ?? null,
  rule,
  reason: stop?.reason ?? null,
  outcome: stop?.outcome ?? null,
  cwd,
  expiresAt: new Date(expiresAt).toISOString(),
})

/** The tokens that wait for a person or for their call, oldest first: as data, and as a line each. */
export function openApprovals(stateDir: string, language: Language = 'en') {
  const approvals = approvalStore(stateDir).list()
  const stops = approvals.length > 0 ? stopsByToken(stateDir) : new Map<string, StopRecord>()
  approvals.sort((a, b) => (stops.get(a.token)?.ts ?? 0) - (stops.get(b.token)?.ts ?? 0))
  function line({ token, status, tool, rule, cwd }: Approval): string {
    const stop = stops.get(token)
    return `${token}: ${status}; ${stop ? stopSummary(stop, language) : `${tool} (${rule})`} in ${cwd}.`
  }
  return {
    json: approvals.map((approval) => approvalJson(approval, stops.get(approval.token))),
    lines: approvals.map(line),
  }
}

interface ApprovalRequest {
  stateDir: string
  /** How the person would type a further command. */
  command(...words: string[]): string
}

/** `allow once TOKEN` and `allow revoke TOKEN`. */
export function changeApproval(action: 'approve' | 'revoke', token: string, { stateDir, command }: ApprovalRequest) {
  const approval = approvalStore(stateDir)[action](token)
  if (!approval)
    return {
      problem: `This home never issued the token "${token}".`,
      fix: `See the open ones: ${command('allow', 'list')}`,
    }
  if (approval.status !== (action === 'approve' ? 'approved' : 'revoked')) {
    return {
      problem: `${token} is already ${approval.status}.`,
      fix: 'Have the agent make the call again, for a new token.',
    }
  }
  const json = approvalJson(approval, stopsByToken(stateDir).get(token))
  const call = callText({ tool: json.tool, call: json.call ?? '' })
  if (action === 'revoke') return { text: `Revoked ${token}, for ${call}`, json: { approval: json } }
  const text = `Allowed once: ${call}\nRule ${json.rule} stopped it in ${json.cwd}. Have the agent run it again before ${json.expiresAt}.`
  return { text, json: { approval: json } }
}
