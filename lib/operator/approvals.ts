import { type Language, type Localized, say } from '../stop-message.ts'
import { type Approval, approvalStore } from '../store/approvals.ts'
import { readStops, type StopRecord } from '../store/stops.ts'
import { DAY_MS } from '../values.ts'
import { callText, stopSummary } from './stops.ts'

/** A token waits for a day, and its approval holds for at most another. */
const LONGEST_OPEN_MS = 2 * DAY_MS

const STATUSES: Record<Approval['status'], Localized> = {
  pending: { en: 'pending', 'zh-CN': '待批准' },
  approved: { en: 'approved', 'zh-CN': '已批准' },
  used: { en: 'used', 'zh-CN': '已使用' },
  revoked: { en: 'revoked', 'zh-CN': '已撤销' },
  expired: { en: 'expired', 'zh-CN': '已过期' },
}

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
    const call = stop ? stopSummary(stop, language) : `${tool} (${rule})`
    return {
      en: `${token}: ${status}; ${call} in ${cwd}.`,
      'zh-CN': `${token}：${STATUSES[status]['zh-CN']}；${call}，位于 ${cwd}。`,
    }[language]
  }
  return {
    json: approvals.map((approval) => approvalJson(approval, stops.get(approval.token))),
    lines: approvals.map(line),
  }
}

interface ApprovalRequest {
  stateDir: string
  language?: Language
  /** How the person would type a further command. */
  command(...words: string[]): string
}

/** `allow once TOKEN` and `allow revoke TOKEN`. */
export function changeApproval(action: 'approve' | 'revoke', token: string, request: ApprovalRequest) {
  const { stateDir, command } = request
  const approval = approvalStore(stateDir)[action](token)
  if (!approval)
    return {
      problem: say(request, {
        en: `This home never issued the token "${token}".`,
        'zh-CN': `此主目录从未签发令牌“${token}”。`,
      }),
      fix: say(request, {
        en: `See the open ones: ${command('allow', 'list')}`,
        'zh-CN': `查看有效的令牌：${command('allow', 'list')}`,
      }),
    }
  if (approval.status !== (action === 'approve' ? 'approved' : 'revoked')) {
    return {
      problem: say(request, {
        en: `${token} is already ${approval.status}.`,
        'zh-CN': `${token} ${STATUSES[approval.status]['zh-CN']}。`,
      }),
      fix: say(request, {
        en: 'Have the agent make the call again, for a new token.',
        'zh-CN': '请让智能体重新发起该调用，以获得新令牌。',
      }),
    }
  }
  const json = approvalJson(approval, stopsByToken(stateDir).get(token))
  const call = callText({ tool: json.tool, call: json.call ?? '' })
  if (action === 'revoke')
    return {
      text: say(request, { en: `Revoked ${token}, for ${call}`, 'zh-CN': `已撤销 ${token}，对应 ${call}` }),
      json: { approval: json },
    }
  const text = say(request, {
    en: `Allowed once: ${call}\nRule ${json.rule} stopped it in ${json.cwd}. Have the agent run it again before ${json.expiresAt}.`,
    'zh-CN': `已放行一次：${call}\n规则 ${json.rule} 曾在 ${json.cwd} 拦截它。请在 ${json.expiresAt} 之前让智能体重新运行。`,
  })
  return { text, json: { approval: json } }
}
