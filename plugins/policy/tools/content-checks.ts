import { bareToolName } from '../../../lib/dsh/tool-catalog.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { countKinds } from '../../../lib/secrets/detect.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import type { PolicyConfig } from '../config.ts'
import type { CallCheck, Violation } from './facts.ts'
import { isSecret } from './scanner.ts'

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
