import { bareToolName } from '../../../../lib/dsh/tool-catalog.ts'
import { toolMatcher } from '../../../../lib/match/tools.ts'
import { countKinds } from '../../../../lib/secrets/detect.ts'
import type { ToolConfig } from '../config.ts'
import type { Check } from '../facts.ts'
import { isSecret } from '../scanner.ts'

export function piiCheck({ pii: { mode, minMatches, outboundTools, exemptTools } }: ToolConfig): Check {
  const isOutbound = toolMatcher(outboundTools)
  const isExempt = toolMatcher(exemptTools)
  return ({ call, kind, scan }) => {
    const personal = scan.findings.filter((finding) => !isSecret(finding))
    // dsh's `send_message` only reaches another agent.
    if (mode === 'off' || personal.length < minMatches || kind === 'message' || isExempt(call)) return []
    if (!isOutbound(call) && !isOutbound({ ...call, name: bareToolName(call.name) })) return []
    const kinds = Object.keys(countKinds(personal)).join(', ')
    const reason = {
      en: `The call holds personal data (${kinds}), and this tool can send it out. Leave it out, or use made-up values.`,
      'zh-CN': `该调用含有个人信息（${kinds}），而此工具可能将其外发。请去掉这些信息，或改用虚构数据。`,
    }
    return [{ decision: 'deny', rule: 'pii_outbound', reason, monitored: mode === 'audit' }]
  }
}
