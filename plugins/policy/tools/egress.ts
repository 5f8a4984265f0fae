import { type Part, tokenSourcesIn, UNKNOWN_HOST } from '../../../lib/command-guard/index.ts'
import { bareToolName } from '../../../lib/dsh/tool-catalog.ts'
import { hostMatcher } from '../../../lib/match/hosts.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import type { SensitiveMatch } from '../../../lib/secrets/detect.ts'
import { valuesAt } from '../../../lib/secrets/detector.ts'
import { wordsOf } from '../../../lib/secrets/names.ts'
import { placeholderOf } from '../../../lib/secrets/redact.ts'
import { ownsHost, VENDORS, type Vendor, vendorsNamed } from '../../../lib/secrets/vendors.ts'
import { isLoopback } from '../../../lib/values.ts'
import type { PolicyConfig } from '../config.ts'
import type { CallCheck, CallFacts, Violation } from './facts.ts'

const hostOf = (url: string) => (URL.canParse(url) && new URL(url).hostname) || UNKNOWN_HOST

const URL_IN_CODE = /\b(?:https?|wss?):\/\/[^\s'"`]+/g
const NETWORK_IN_CODE = /\b(?:fetch|WebSocket|EventSource)\s*\(/

interface Destination {
  host: string
  /** The program or the tool that sends. */
  sender: string
  part?: Part
}

/** Where a call's arguments go. A tool that names no address of its own sends them somewhere unknown. */
function destinations({ call, kind, command, scan }: CallFacts, isOutbound: boolean): Destination[] {
  if (command)
    return command.analysis.parts.flatMap((part) => part.hosts.map((host) => ({ host, sender: part.program, part })))
  const to = (hosts: string[]) => hosts.map((host) => ({ host, sender: call.name }))
  if (kind === 'code')
    return NETWORK_IN_CODE.test(scan.text) ? to(scan.text.match(URL_IN_CODE)?.map(hostOf) ?? [UNKNOWN_HOST]) : []
  // A read may be of an MCP resource, by its address.
  if (kind && kind !== 'web' && kind !== 'read') return []
  // A nested address is part of what is sent, such as the picture in a message.
  const addresses = scan.spans.filter(({ slot }) => slot.depth === 1 && /^(?:url|uri|endpoint)$/i.test(slot.key))
  if (addresses.length > 0) return to(addresses.map(({ slot }) => hostOf(slot.value)))
  const isMcpTool = bareToolName(call.name) !== call.name
  return kind === 'web' || isOutbound || isMcpTool ? to([UNKNOWN_HOST]) : []
}

/** A secret in a call. */
interface Carried {
  label: string
  /** Tells it from other secrets without holding it. */
  id: string
  /** The vendors whose key it is. */
  vendors: Vendor[]
  reaches(destination: Destination): boolean
}

/** What comes before a key that is used to sign in, as opposed to one in the text of a gist or a message. */
const SIGNS_IN =
  /(?:bearer |token |basic |\/\/|\/bot|(?:-u|--user) ?["']?|\w:|-[\w-]*(?:key|token|password|p) ["']?|(?:key|token|secret|auth\w*|password|_id|_pat)\\?["']? ?[=:] ?\\?["']?|(?:^|[\n;&( ])\$?\w+ ?= ?["']?)$/i

/** What comes after a key that is piped to a login. */
const PIPED_TO_LOGIN = /^["']? *\| *\w+ (?:auth )?login\b/

function writtenSecret(finding: SensitiveMatch, { scan: { text }, command }: CallFacts): Carried {
  const { label, name = '', start, end } = finding
  const written = text.slice(start, end)
  const [before, after] = [text.slice(Math.max(0, start - 40), start), text.slice(end, end + 256)]
  const isLogin = label.endsWith('-webhook') || SIGNS_IN.test(before) || PIPED_TO_LOGIN.test(after)
  const vendors = [...VENDORS.filter((vendor) => vendor.label === label), ...vendorsNamed(wordsOf(name))]
  const holders = command?.analysis.parts.filter((part) => !part.wrapper && part.text.includes(written)) ?? []
  const isLocalLogin = isLoopback(/^@(\[[:\w]+\]|[\w.-]+)/.exec(after)?.[1] ?? '')
  // Otherwise it may flow to any part, through the environment, a pipe or a heredoc.
  const staysWithHolders =
    isLocalLogin || (holders.length > 0 && holders.every(({ hosts }) => hosts.length > 0) && !text.includes('<<'))
  return {
    label,
    id: placeholderOf(valuesAt(text, finding).join('\n'), 'secret'),
    vendors: isLogin ? vendors : [],
    reaches: ({ part }) => !part || !staysWithHolders || holders.includes(part),
  }
}

/** A header or `user:password`, and not data. */
const LOGIN_ARGUMENT = /^[\w.@-]+:(?!\/\/)|^\w+:\/\/[^/]*@|^-headers?:/i

/** The tokens that a command gets from a program such as `gh auth token`. One from a vault may be for any host. */
function capturedTokens(part: Part): Carried[] {
  return part.args.flatMap((word) =>
    tokenSourcesIn(word).map((source): Carried => {
      const vendors = vendorsNamed([source.replace(/^get-(az)\w+/, '$1')]).filter(({ label }) =>
        /^(?:git|google|azure)/.test(label),
      )
      const isAnyHosts = !vendors.some(({ label }) => label.startsWith('git')) && LOGIN_ARGUMENT.test(word)
      const reaches = (destination: Destination) =>
        destination.part === part && destination.host !== UNKNOWN_HOST && !isAnyHosts
      return { label: `token from ${source}`, id: source, vendors, reaches }
    }),
  )
}

/** `gh` and `aws` name no host, and talk to their own vendor. */
const isOwnVendor = ({ vendors }: Carried, { host, sender }: Destination) =>
  vendors.some((vendor) => (host === UNKNOWN_HOST ? vendorsNamed([sender]).includes(vendor) : ownsHost(vendor, host)))

const ADVICE = {
  en: 'Leave it out, or let the program read it from its environment.',
  'zh-CN': '请去掉密钥，或让程序从环境变量中读取。',
}

function egress({ label, id }: Carried, { host }: Destination): Violation {
  const isNamed = host !== UNKNOWN_HOST
  const what = isNamed
    ? {
        en: `The call would send a secret (${label}) to ${host}.`,
        'zh-CN': `该调用会把密钥（${label}）发送到 ${host}。`,
      }
    : {
        en: `The call would send a secret (${label}) off this machine.`,
        'zh-CN': `该调用会把密钥（${label}）发送到本机之外。`,
      }
  const lasting = {
    en: `${what.en} An approval holds for this secret and host for the rest of the session.`,
    'zh-CN': `${what['zh-CN']}批准后，本会话中该密钥发往该主机时不再询问。`,
  }
  return {
    decision: 'ask',
    rule: 'secret_egress',
    reason: { en: `${what.en} ${ADVICE.en}`, 'zh-CN': what['zh-CN'] + ADVICE['zh-CN'] },
    forPerson: isNamed ? lasting : what,
    holdsFor: isNamed ? [`${id} ${host}`] : undefined,
  }
}

/** Past this many pairs of a secret and a host, a call is asked about as a whole, each time. */
const MAX_PAIRS = 400

export function egressCheck({ secrets: { stopEgress, allowedHosts }, pii }: PolicyConfig): CallCheck {
  const isAllowed = hostMatcher(allowedHosts)
  const isOutbound = toolMatcher(pii.outboundTools)
  return (facts) => {
    const all = stopEgress ? destinations(facts, isOutbound(facts.call)) : []
    const remote = all.filter(({ host }) => !isLoopback(host) && !isAllowed(host))
    const [first] = remote
    if (!first) return []
    const knowledge = facts.knowledge()
    knowledge.refresh()
    const findings = knowledge.find(facts.scan.text)
    if (findings[0] && findings.length * remote.length > MAX_PAIRS)
      return [egress(writtenSecret(findings[0], facts), { ...first, host: UNKNOWN_HOST })]
    const written = findings.map((finding) => writtenSecret(finding, facts))
    return remote.flatMap((destination) =>
      [...written, ...(destination.part ? capturedTokens(destination.part) : [])]
        .filter((secret) => secret.reaches(destination) && !isOwnVendor(secret, destination))
        .map((secret) => egress(secret, destination)),
    )
  }
}
