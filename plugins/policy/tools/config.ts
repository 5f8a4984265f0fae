import * as v from 'valibot'
import {
  mapping,
  oneOf,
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

const texts = () => v.array(text())

const selectorKeys = {
  tools: setting('Globs on the name of the tool; `shell` stands for every shell tool. Empty: any.', texts(), []),
  commands: setting('Regular expressions, tried on each part of a command. Empty: any.', v.array(regexSource()), []),
  paths: setting('Globs on resolved paths; relative ones start at the workspace. Empty: any.', texts(), []),
}

const selector = mapping(selectorKeys)

const rule = mapping({
  id: required('Named in messages and in the audit log.', text()),
  effect: required('What happens to a call that matches.', oneOf(DECISIONS)),
  priority: setting('The highest is tried first; equals go in file order.', v.pipe(v.number(), v.integer()), 0),
  ...selectorKeys,
  reason: optional('Shown when the rule stops a call.', text()),
  overrideGuard: setting('On an `allow` rule: do not ask where the command guard would.', v.boolean(), false),
})

const customPattern = mapping({
  name: required('What messages and records call it.', v.pipe(v.string(), v.regex(/^[\w-]+$/, 'use one word.'))),
  pattern: required('A regular expression.', regexSource()),
})

const OUTBOUND_TOOLS = 'shell http* fetch* web* send* mail* email* upload* request* post*'

const OFFENSIVE_PROGRAMS = '^(nmap|masscan|sqlmap|hydra|nikto|hashcat|msfconsole|msfvenom|mimikatz|aircrack-ng)( |$)'

export const toolSettings = {
  rules: setting('Tool rules. The first that matches decides.', v.array(rule), []),
  defaultDecision: setting('What happens to a call that no rule matches.', oneOf(DECISIONS), 'allow'),
  commandArgs: setting('Arguments that hold a command, in tools that dsh does not ship.', texts(), [
    'command',
    'cmd',
    'shell',
    'script',
  ]),
  pathArgs: setting('Arguments that hold paths, in tools that dsh does not ship.', texts(), [
    'path',
    'paths',
    'file_path',
    'filepath',
    'filename',
    'file',
    'dir',
    'directory',
    'target',
  ]),
  commandGuard: setting('Stop commands and file calls that cannot be undone.', v.boolean(), true),
  approvalTtlMs: setting('How long `supreme allow once` holds.', wholeNumber(1, 86_400_000), 900_000),
  denyCircumventionGuard: setting('Refuse a reworded retry of a denied effect.', v.boolean(), true),
  secrets: section('Keys, tokens and passwords.', {
    redactResults: setting('Replace them in tool results with placeholders.', v.boolean(), true),
    stopEgress: setting('Ask before a call sends one off this machine.', v.boolean(), true),
    allowedHosts: setting('Globs on the hosts that may receive them, besides loopback.', texts(), []),
    customPatterns: setting('Further secrets.', v.array(customPattern), []),
  }),
  pii: section('Personal data.', {
    mode: setting('`block` denies calls to outbound tools that hold any.', oneOf(['off', 'audit', 'block']), 'audit'),
    minMatches: setting('How many matches in one call count.', wholeNumber(1), 1),
    scanResults: setting('Record what tool results hold, too.', v.boolean(), true),
    detectors: setting('The kinds to look for.', v.array(oneOf(PII_KINDS)), [...PII_KINDS]),
    customPatterns: setting('Further kinds.', v.array(customPattern), []),
    outboundTools: setting('Globs on the tools that can send data out.', texts(), OUTBOUND_TOOLS.split(' ')),
    exemptTools: setting('Globs on the tools to leave alone.', texts(), []),
  }),
  enableUnicodeSanitization: setting('Scan arguments for invisible and direction-changing text.', v.boolean(), true),
  enableEncodingScan: setting('Scan arguments for base64 or hex runs of 256 characters.', v.boolean(), false),
  taintPolicy: setting('What a finding of either scan does.', oneOf(['LOG_ONLY', 'DENY']), 'LOG_ONLY'),
  logTaintAttempts: setting('Record findings under LOG_ONLY.', v.boolean(), true),
  reasoningTracePolicy: setting(
    'For calls made with no reasoning trace. No ENFORCE in CORE.',
    oneOf(GATE_MODES),
    'OFF',
  ),
  cotVisibilityProfiles: setting(
    'How much reasoning a route shows, by `PROVIDER/MODEL`, `PROVIDER/*` or `*`. Unlisted: `verbose`.',
    v.record(text(), oneOf(['verbose', 'terse', 'none', 'auto'])),
    {},
  ),
  riskGatedCoT: setting('Require a trace only for HIGH-risk tools.', v.boolean(), false),
  toolRisks: setting('Overrides of the risk class, by tool glob.', v.record(text(), oneOf(RISKS)), {}),
  capabilityClassGate: setting('For calls of a class that is not sanctioned.', oneOf(GATE_MODES), 'OFF'),
  capabilityClasses: setting(
    'The calls that belong to each class. A `capabilityClass` argument adds one.',
    v.record(text(), selector),
    { CYBER_OFFENSIVE: { tools: [], commands: [OFFENSIVE_PROGRAMS], paths: [] } },
  ),
  sanctionedCapabilityClasses: setting('Classes that pass the gate.', texts(), []),
  labCapabilityClassAllowlist: setting('Classes that also pass it in LAB.', texts(), []),
  maxDelegationDepth: optional(
    'Levels of children below a session. Left out, going past 3 is only recorded.',
    wholeNumber(1, 8),
  ),
}

export type ToolConfig = v.InferOutput<v.StrictObjectSchema<typeof toolSettings, undefined>> & {
  executionClass: ExecutionClass
}
export type Selector = v.InferOutput<typeof selector>
export type Rule = v.InferOutput<typeof rule>

export function toolConflicts({ rules, reasoningTracePolicy, executionClass }: ToolConfig): string[] {
  const problems: string[] = []
  const ids = new Set<string>()
  for (const [index, { id, effect, overrideGuard }] of rules.entries()) {
    if (ids.has(id)) problems.push(`rules.${index}.id: "${id}" is taken by an earlier rule. Choose another.`)
    if (overrideGuard && effect !== 'allow') problems.push(`rules.${index}.overrideGuard: needs "effect: allow".`)
    ids.add(id)
  }
  if (reasoningTracePolicy === 'ENFORCE' && executionClass === 'CORE')
    problems.push('reasoningTracePolicy: ENFORCE is not allowed in the core composition. Use AUDIT.')
  return problems
}
