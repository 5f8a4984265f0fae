import z from '@deepseek-ai/schemastery'
import {
  type ConfigIssue,
  type ConfigOf,
  checked,
  type MappingOf,
  mapping,
  optional,
  regexSource,
  required,
  section,
  setting,
  text,
  wholeNumber,
} from '../../../lib/config.ts'
import { PII_KINDS } from '../../../lib/secrets/detector.ts'
import { DECISIONS, type ExecutionClass, RISKS } from '../../../lib/vocabulary.ts'

const GATE_MODES = ['OFF', 'AUDIT', 'ENFORCE'] as const

const texts = z.array(text)

const selectorKeys = {
  tools: setting('Globs on the name of the tool; `shell` stands for every shell tool. Empty: any.', texts, []),
  commands: setting('Regular expressions, tried on each part of a command. Empty: any.', z.array(regexSource), []),
  paths: setting('Globs on resolved paths; relative ones start at the workspace. Empty: any.', texts, []),
}

const selector = mapping(selectorKeys)

const rule = mapping({
  id: required('Named in messages and in the audit log.', text),
  effect: required('What happens to a call that matches.', z.union(DECISIONS)),
  priority: setting('The highest is tried first; equals go in file order.', z.number().step(1), 0),
  ...selectorKeys,
  reason: optional('Shown when the rule stops a call.', text),
  overrideGuard: setting('On an `allow` rule: do not ask where the command guard would.', z.boolean(), false),
})

const customPattern = mapping({
  name: required('What messages and records call it.', checked(z.string().pattern(/^[\w-]+$/u), 'use one word.')),
  pattern: required('A regular expression.', regexSource),
})

const COMMAND_ARGS = ['command', 'cmd', 'shell', 'script']
const PATH_ARGS = ['path', 'paths', 'file_path', 'filepath', 'filename', 'file', 'dir', 'directory', 'target']
const OUTBOUND_TOOLS = 'shell http* fetch* web* send* mail* email* upload* request* post*'

const OFFENSIVE_PROGRAMS = '^(nmap|masscan|sqlmap|hydra|nikto|hashcat|msfconsole|msfvenom|mimikatz|aircrack-ng)( |$)'

export const toolSettings = {
  rules: setting('Tool rules. The first that matches decides.', z.array(rule), []),
  defaultDecision: setting('What happens to a call that no rule matches.', z.union(DECISIONS), 'allow'),
  commandArgs: setting('Arguments that hold a command, in tools that dsh does not ship.', texts, COMMAND_ARGS),
  pathArgs: setting('Arguments that hold paths, in tools that dsh does not ship.', texts, PATH_ARGS),
  commandGuard: setting('Stop commands and file calls that cannot be undone.', z.boolean(), true),
  approvalTtlMs: setting('How long `supreme allow once` holds.', wholeNumber(1, 86_400_000), 900_000),
  denyCircumventionGuard: setting('Refuse a reworded retry of a denied effect.', z.boolean(), true),
  secrets: section('Keys, tokens and passwords.', {
    redactResults: setting('Replace them in tool results with placeholders.', z.boolean(), true),
    stopEgress: setting('Ask before a call sends one off this machine.', z.boolean(), true),
    allowedHosts: setting('Globs on the hosts that may receive them, besides loopback.', texts, []),
    customPatterns: setting('Further secrets.', z.array(customPattern), []),
  }),
  pii: section('Personal data.', {
    mode: setting('`block` denies calls to outbound tools that hold any.', z.union(['off', 'audit', 'block']), 'audit'),
    minMatches: setting('How many matches in one call count.', wholeNumber(1), 1),
    scanResults: setting('Record what tool results hold, too.', z.boolean(), true),
    detectors: setting('The kinds to look for.', z.array(z.union(PII_KINDS)), [...PII_KINDS]),
    customPatterns: setting('Further kinds.', z.array(customPattern), []),
    outboundTools: setting('Globs on the tools that can send data out.', texts, OUTBOUND_TOOLS.split(' ')),
    exemptTools: setting('Globs on the tools to leave alone.', texts, []),
  }),
  enableUnicodeSanitization: setting('Scan arguments for invisible and direction-changing text.', z.boolean(), true),
  enableEncodingScan: setting('Scan arguments for base64 or hex runs of 256 characters.', z.boolean(), false),
  taintPolicy: setting('What a finding of either scan does.', z.union(['LOG_ONLY', 'DENY']), 'LOG_ONLY'),
  logTaintAttempts: setting('Record findings under LOG_ONLY.', z.boolean(), true),
  reasoningTracePolicy: setting(
    'For calls made with no reasoning trace. No ENFORCE in CORE.',
    z.union(GATE_MODES),
    'OFF',
  ),
  cotVisibilityProfiles: setting(
    'How much reasoning a route shows, by `PROVIDER/MODEL`, `PROVIDER/*` or `*`. Unlisted: `verbose`.',
    z.dict(z.union(['verbose', 'terse', 'none', 'auto']), text),
    {},
  ),
  riskGatedCoT: setting('Require a trace only for HIGH-risk tools.', z.boolean(), false),
  toolRisks: setting('Overrides of the risk class, by tool glob.', z.dict(z.union(RISKS), text), {}),
  capabilityClassGate: setting('For calls of a class that is not sanctioned.', z.union(GATE_MODES), 'OFF'),
  capabilityClasses: setting(
    'The calls that belong to each class. A `capabilityClass` argument adds one.',
    z.dict(selector, text),
    { CYBER_OFFENSIVE: { tools: [], commands: [OFFENSIVE_PROGRAMS], paths: [] } },
  ),
  sanctionedCapabilityClasses: setting('Classes that pass the gate.', texts, []),
  labCapabilityClassAllowlist: setting('Classes that also pass it in LAB.', texts, []),
  maxDelegationDepth: optional(
    'Levels of children below a session. Left out, going past 3 is only recorded.',
    wholeNumber(1, 8),
  ),
}

export type ToolConfig = MappingOf<typeof toolSettings> & {
  executionClass: ExecutionClass
}
export type Selector = ConfigOf<typeof selector>
export type Rule = ConfigOf<typeof rule>

export function toolConflicts({ rules, reasoningTracePolicy, executionClass }: ToolConfig): ConfigIssue[] {
  const issues: ConfigIssue[] = []
  const refuse = (path: ConfigIssue['path'], message: string) => issues.push({ path, message })
  const ids = new Set<string>()
  for (const [index, { id, effect, overrideGuard }] of rules.entries()) {
    if (ids.has(id)) refuse(['rules', index, 'id'], `"${id}" is taken by an earlier rule. Choose another.`)
    if (overrideGuard && effect !== 'allow') refuse(['rules', index, 'overrideGuard'], 'needs "effect: allow".')
    ids.add(id)
  }
  if (reasoningTracePolicy === 'ENFORCE' && executionClass === 'CORE')
    refuse(['reasoningTracePolicy'], 'ENFORCE is not allowed in the core composition. Use AUDIT.')
  return issues
}
