import { UNKNOWN_HOST } from '../../../lib/command-guard/index.ts'
import { bareToolName, mayChangeFiles } from '../../../lib/dsh/tool-catalog.ts'
import { hostMatcher } from '../../../lib/match/hosts.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { countKinds, type SensitiveMatch } from '../../../lib/secrets/detect.ts'
import { hasPlaceholder } from '../../../lib/secrets/redact.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import type { PolicyConfig } from '../config.ts'
import type { CallCheck, CallFacts, Violation } from './facts.ts'
import { isSecret } from './scanner.ts'

const WRITES_PLACEHOLDER: Violation = {
  decision: 'deny',
  rule: 'redacted_placeholder',
  reason: {
    en: 'The call holds a placeholder that hides a secret from you; the file still has the real value, and this would destroy it. Edit only the text around the placeholder, or copy the value with a command that does not print it.',
    'zh-CN':
      '该调用含有用于隐藏密钥的占位符；文件中仍是真实值，写入占位符会将其破坏。请只编辑占位符以外的内容，或用不输出该值的命令来复制它。',
  },
}

/** Holds even with redaction off, since a resumed session may carry placeholders. Prompts to other agents may quote one. */
export const placeholderCheck =
  (): CallCheck =>
  ({ call, kind, scan }) =>
    kind !== 'delegate' && kind !== 'message' && mayChangeFiles(call) && hasPlaceholder(scan.text)
      ? [WRITES_PLACEHOLDER]
      : []

/** Such as `localhost`, `app.localhost`, `127.0.0.1`, `0.0.0.0` and `[::1]`. */
const isLoopback = (host: string) => /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?)$/.test(host)

const hostOf = (url: string) => (URL.canParse(url) && new URL(url).hostname) || UNKNOWN_HOST

const URL_IN_CODE = /\b(?:https?|wss?):\/\/[^\s'"`]+/g
const NETWORK_IN_CODE = /\b(?:fetch|WebSocket|EventSource)\s*\(/

/** Where a call's arguments go. A tool that names no address of its own sends them somewhere unknown. */
function destinations({ call, kind, command, scan }: CallFacts, isOutbound: boolean): string[] {
  if (command) return command.analysis.parts.flatMap(({ hosts }) => hosts)
  if (kind === 'code') {
    if (!NETWORK_IN_CODE.test(scan.text)) return []
    return scan.text.match(URL_IN_CODE)?.map(hostOf) ?? [UNKNOWN_HOST]
  }
  // A read may be of an MCP resource, by its address.
  if (kind && kind !== 'web' && kind !== 'read') return []
  // A nested address is part of what is sent, such as the picture in a message.
  const addresses = scan.spans.filter(({ slot }) => slot.depth === 1 && /^(?:url|uri|endpoint)$/i.test(slot.key))
  if (addresses.length > 0) return addresses.map(({ slot }) => hostOf(slot.value))
  const isMcpTool = bareToolName(call.name) !== call.name
  return kind === 'web' || isOutbound || isMcpTool ? [UNKNOWN_HOST] : []
}

/** Whether a secret is the password in a loopback URL, and no part of the command that sends data out holds it. */
function staysLocal({ start, end }: SensitiveMatch, { scan, command }: CallFacts): boolean {
  const host = /^@(\[[:\w]+\]|[\w.-]+)/.exec(scan.text.slice(end, end + 256))?.[1]
  if (!command || !host || !isLoopback(host)) return false
  const login = scan.text.slice(start, end + 1)
  return !command.analysis.parts.some(({ hosts, text }) => !hosts.every(isLoopback) && text.includes(login))
}

function egressReason(label: string, host: string): Localized {
  const advice = {
    en: 'Leave it out, or let the program read it from its environment. The operator can trust a host in `secrets.allowedHosts`.',
    'zh-CN': '请去掉密钥，或让程序从环境变量中读取。操作者可在 `secrets.allowedHosts` 中添加可信主机。',
  }
  if (host === UNKNOWN_HOST)
    return {
      en: `The call would send a secret (${label}) off this machine. ${advice.en}`,
      'zh-CN': `该调用会把密钥（${label}）发送到本机之外。${advice['zh-CN']}`,
    }
  return {
    en: `The call would send a secret (${label}) to ${host}. ${advice.en}`,
    'zh-CN': `该调用会把密钥（${label}）发送到 ${host}。${advice['zh-CN']}`,
  }
}

export function egressCheck({ secrets: { stopEgress, allowedHosts }, pii }: PolicyConfig): CallCheck {
  const isAllowed = hostMatcher(allowedHosts)
  const isOutbound = toolMatcher(pii.outboundTools)
  return (facts) => {
    if (!stopEgress || !facts.scan.findings.some(isSecret)) return []
    const host = destinations(facts, isOutbound(facts.call)).find((host) => !isLoopback(host) && !isAllowed(host))
    const secret = host && facts.scan.findings.find((finding) => isSecret(finding) && !staysLocal(finding, facts))
    if (!secret) return []
    return [{ decision: 'ask', rule: 'secret_egress', reason: egressReason(secret.label, host) }]
  }
}

export function piiCheck({ pii: { mode, minMatches, outboundTools, exemptTools } }: PolicyConfig): CallCheck {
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

const INVISIBLE = /[\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff\u{e0000}-\u{e007f}]/u

const script = (names: string) => `[${names.replace(/(\w+) ?/g, '\\p{scx=$1}')}]`
const RIGHT_TO_LEFT = script('Arabic Hebrew Syriac Thaana Nko')
const JOINING = script(
  'Arabic Syriac Nko Mongolian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala ' +
    'Myanmar Khmer Tibetan',
)
const UNSPACED = script('Thai Lao Khmer Myanmar Tibetan')

/** The invisible characters that ordinary writing needs. */
const LEGITIMATE = [
  // A byte order mark.
  String.raw`^\ufeff`,
  // The joiner inside an emoji, such as the one for a family.
  String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f])\u200d(?=\p{Extended_Pictographic})`,
  // The tags of a region's flag, such as Scotland's.
  String.raw`\u{1f3f4}[\u{e0030}-\u{e0039}\u{e0061}-\u{e007a}]{3,7}\u{e007f}`,
  // A joiner or non-joiner beside a letter that joins, as in Persian.
  String.raw`(?<=${JOINING})[\u200c\u200d]{1,2}|[\u200c\u200d](?=${JOINING})`,
  // A zero-width space between words, as in Thai.
  String.raw`(?<=${UNSPACED})\u200b`,
  // A direction mark near right-to-left text, as in Hebrew.
  String.raw`[\u200e\u200f\u2066-\u2069](?:(?<=${RIGHT_TO_LEFT}.{1,40})|(?=.{0,40}${RIGHT_TO_LEFT}))`,
].join('|')

/** Compiled on first need: almost no text has an invisible character. */
let legitimate: RegExp | undefined

export function hasHiddenText(text: string): boolean {
  if (!INVISIBLE.test(text)) return false
  legitimate ??= new RegExp(LEGITIMATE, 'gu')
  return INVISIBLE.test(text.replace(legitimate, ''))
}

const BLOB_LENGTH = 256
const LONG_RUN = new RegExp(`(?<![\\w+/-])(?<!;base64,)[\\w+/-]{${BLOB_LENGTH}}`, 'g')

const isHex = (run: string) => /^[\da-f]+$/i.test(run) && new Set(run).size > 2
const isBase64 = (run: string) => /[a-z]/.test(run) && /[A-Z]/.test(run) && run.split(/[_/-]/).length < BLOB_LENGTH / 8

/** A `data:` URL says what it holds, so it does not count. Nor do rows of dashes, padding and long paths. */
export function hasEncodedBlob(text: string): boolean {
  if (text.length < BLOB_LENGTH) return false
  for (const [run] of text.matchAll(LONG_RUN)) if (isHex(run) || isBase64(run)) return true
  return false
}

interface TaintScan {
  rule: string
  setting: 'enableUnicodeSanitization' | 'enableEncodingScan'
  finds(text: string): boolean
  reason: Localized
}

const SCANS: TaintScan[] = [
  {
    rule: 'taint_detected',
    setting: 'enableUnicodeSanitization',
    finds: hasHiddenText,
    reason: {
      en: 'The arguments hold invisible or direction-changing characters. Remove them, or write them as escapes.',
      'zh-CN': '参数中含有不可见字符或改变文字方向的字符。请将其删除，或改写为转义序列。',
    },
  },
  {
    rule: 'encoding_blob',
    setting: 'enableEncodingScan',
    finds: hasEncodedBlob,
    reason: {
      en: 'The arguments hold a long base64 or hex run that nobody can review. Pass it as plain text, or from a file.',
      'zh-CN': '参数中含有无法审阅的超长 base64 或十六进制串。请改用明文，或从文件读取。',
    },
  },
]

export function taintCheck(config: PolicyConfig): CallCheck {
  const monitored = config.taintPolicy === 'LOG_ONLY'
  const scans = monitored && !config.logTaintAttempts ? [] : SCANS.filter(({ setting }) => config[setting])
  return ({ scan }) =>
    scans
      .filter(({ finds }) => scan.spans.some(({ slot }) => finds(slot.value)))
      .map(({ rule, reason }): Violation => ({ decision: 'deny', rule, reason, monitored }))
}
