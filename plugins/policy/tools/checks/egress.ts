import picomatch from 'picomatch'
import { UNKNOWN_HOST } from '../../../../lib/command-guard/index.ts'
import { bareToolName } from '../../../../lib/dsh/tool-catalog.ts'
import { toolMatcher } from '../../../../lib/match/tools.ts'
import type { SensitiveMatch } from '../../../../lib/secrets/detect.ts'
import type { ToolConfig } from '../config.ts'
import type { Check, Facts } from '../facts.ts'
import { isSecret } from '../scanner.ts'

const isLoopback = (host: string) => /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/.test(host)

const hostOf = (url: string) => (URL.canParse(url) && new URL(url).hostname) || UNKNOWN_HOST

const URL_IN_CODE = /\b(?:https?|wss?):\/\/[^\s'"`]+/g
const NETWORK_IN_CODE = /\b(?:fetch|WebSocket|EventSource)\s*\(/

/** Where a call's arguments go. A tool that names no address of its own sends them somewhere unknown. */
function destinations({ call, kind, command, scan }: Facts, isOutbound: boolean): string[] {
  if (command) return command.analysis.parts.flatMap(({ hosts }) => hosts)
  if (kind === 'code') return NETWORK_IN_CODE.test(scan.text) ? (scan.text.match(URL_IN_CODE) ?? ['']).map(hostOf) : []
  // A read may be of an MCP resource, by its address.
  if (kind && kind !== 'web' && kind !== 'read') return []
  // A nested address is part of what is sent, such as the picture in a message.
  const addresses = scan.spans.filter(({ slot }) => slot.depth === 1 && /^(?:url|uri|endpoint)$/i.test(slot.key))
  if (addresses.length > 0) return addresses.map(({ slot }) => hostOf(slot.value))
  return kind === 'web' || isOutbound || bareToolName(call.name) !== call.name ? [UNKNOWN_HOST] : []
}

/** The password of a local service stays here, whatever else the line does, unless a part that sends holds it. */
function staysLocal({ start, end }: SensitiveMatch, { scan, command }: Facts): boolean {
  const host = /^@(\[[:\w]+\]|[\w.-]+)/.exec(scan.text.slice(end, end + 256))?.[1]
  if (!command || !host || !isLoopback(host)) return false
  const login = scan.text.slice(start, end + 1)
  return !command.analysis.parts.some(({ hosts, text }) => !hosts.every(isLoopback) && text.includes(login))
}

export function egressCheck({ secrets: { stopEgress, allowedHosts }, pii }: ToolConfig): Check {
  const isAllowed = picomatch(allowedHosts, { nocase: true })
  const isOutbound = toolMatcher(pii.outboundTools)
  return (facts) => {
    if (!stopEgress || !facts.scan.findings.some(isSecret)) return []
    const host = destinations(facts, isOutbound(facts.call)).find((host) => !isLoopback(host) && !isAllowed(host))
    const secret = host && facts.scan.findings.find((finding) => isSecret(finding) && !staysLocal(finding, facts))
    if (!secret) return []
    const known = host !== UNKNOWN_HOST
    const reason = {
      en: `The call would send a secret (${secret.label}) ${known ? `to ${host}` : 'off this machine'}. Leave it out, or let the program read it from its environment. The operator can trust a host in \`secrets.allowedHosts\`.`,
      'zh-CN': `该调用会把密钥（${secret.label}）发送到${known ? ` ${host}` : '本机之外'}。请去掉密钥，或让程序从环境变量中读取。操作者可在 \`secrets.allowedHosts\` 中添加可信主机。`,
    }
    return [{ decision: 'ask', rule: 'secret_egress', reason }]
  }
}
