import z from '@deepseek-ai/schemastery'
import {
  amount,
  type ConfigOf,
  checked,
  fraction,
  hostGlobs,
  mapping,
  optional,
  pathGlobs,
  required,
  rowConfig,
  section,
  setting,
  text,
  toolGlob,
  toolGlobs,
  wholeNumber,
} from '../../lib/config.ts'
import { customPatterns, guardRules, refuseConflicts, rules, selector } from '../../lib/config-entries.ts'
import type { RepositoryLimits } from '../../lib/repository/effective.ts'
import { PII_KINDS } from '../../lib/secrets/detector.ts'
import { COST_CLASSES, DECISIONS, EXECUTION_CLASSES, RISKS } from '../../lib/vocabulary.ts'

const price = mapping({
  input: required('US dollars per million input tokens.', amount),
  cachedInput: optional('The same for tokens read from the cache. Default: `input`.', amount),
  cacheWrite: optional('The same for tokens written to the cache. Default: `input`.', amount),
  output: required('US dollars per million output tokens.', amount),
})

const route = mapping({
  costClass: optional('Default: PAID where a price is known, else UNKNOWN.', z.union(COST_CLASSES)),
  price: optional('Overrides the built-in prices.', price),
})

const routePattern = checked(z.string().pattern(/^[^\s/]+\/\S+$/u), 'name a route as PROVIDER/MODEL or PROVIDER/*.')

const grant = checked(
  mapping({
    dailyUsd: optional('The cap in US dollars a UTC day.', amount),
    dailyTokens: optional('The cap in tokens a UTC day. A route with no price needs one.', wholeNumber()),
  }),
  'needs dailyUsd or dailyTokens.',
  (caps) => Object.keys(caps).length > 0,
)

const secureUrl = z.string().pattern(/^https:|^http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/u)
const endpoint = checked(secureUrl.role('uri'), 'must be an https URL, unless it is on this machine.', URL.canParse)

const costKeys = {
  allowPaid: setting('Admit every PAID route without a grant. LAB only.', z.boolean(), false),
  allowTrial: setting('Admit every TRIAL route without a grant. LAB only.', z.boolean(), false),
  allowUnknownCost: setting(
    'Always false: a route of unknown cost needs a grant.',
    checked(z.const(false), 'must be false. Grant the route a token cap instead.'),
    false,
  ),
  routes: setting('Cost classes and prices, by `PROVIDER/MODEL` or `PROVIDER/*`.', z.dict(route, routePattern), {}),
  grants: setting(
    'Grants as code, by `PROVIDER/MODEL`, or by `PROVIDER/*` for one cap that its models share.',
    z.dict(grant, routePattern),
    {},
  ),
  searchUsd: optional(
    'US dollars for each search query, and each fetch through DeepSeek, in place of our estimate. At 0, they need no grant.',
    amount,
  ),
  budget: section('Limits across all routes. A limit that is left out is off.', {
    dailyUsd: optional('US dollars a UTC day, across every dsh process of the home.', amount),
    dailyTokens: optional('Tokens a UTC day, cached ones included.', wholeNumber()),
    monthlyUsd: optional('US dollars a calendar month in UTC, across every dsh process of the home.', amount),
    sessionUsd: optional('US dollars for a session with all its children.', amount),
    sessionTokens: optional('Tokens for a session with all its children.', wholeNumber()),
    maxStepsPerTurn: setting('Model requests in one turn.', wholeNumber(1), 500),
    toolStorm: section('A limit on bursts of tool calls, for a session with all its children.', {
      windowMs: setting('The length of the window.', wholeNumber(1), 60_000),
      maxCalls: setting('Calls allowed within it; 0 is off.', wholeNumber(), 0),
    }),
    warnAt: setting('The share of a limit at which to warn.', fraction, 0.8),
    mode: setting(
      "`monitor` only records. A grant's cap is enforced in both modes.",
      z.union(['enforce', 'monitor']),
      'enforce',
    ),
  }),
  alerts: section('Whom to tell when a limit nears or is reached.', {
    webhook: optional('A URL that gets one JSON POST each time, with a `text` field. It is a secret.', endpoint),
  }),
}

const GATE_MODES = ['OFF', 'AUDIT', 'ENFORCE'] as const

const texts = z.array(text)

const COMMAND_ARGS = ['command', 'commands', 'cmd', 'shell', 'script']
const PATH_ARGS = ['path', 'paths', 'file_path', 'filepath', 'filename', 'file', 'dir', 'directory', 'target']
const OUTBOUND_TOOLS = 'shell http* fetch* web* send* mail* email* upload* request* post*'

const OFFENSIVE_PROGRAMS = '^(nmap|masscan|sqlmap|hydra|nikto|hashcat|msfconsole|msfvenom|mimikatz|aircrack-ng)( |$)'

const toolKeys = {
  rules: setting('Tool rules. The first that matches decides.', rules, []),
  defaultDecision: setting('What happens to a call that no rule matches.', z.union(DECISIONS), 'allow'),
  commandArgs: setting('Arguments that hold a command, in tools that dsh does not ship.', texts, COMMAND_ARGS),
  pathArgs: setting('Arguments that hold paths, in tools that dsh does not ship.', texts, PATH_ARGS),
  commandGuard: setting('Stop calls that cannot be undone. Self-protection holds without it.', z.boolean(), true),
  guardRules: setting(
    'What a guard rule does, by its id or `*`. `monitor` only records. `*` leaves `self-protection` alone.',
    guardRules,
    {},
  ),
  approvalTtlMs: setting('How long `supreme allow once` holds.', wholeNumber(1, 86_400_000), 900_000),
  denyCircumventionGuard: setting('Refuse a reworded retry of a denied effect.', z.boolean(), true),
  secrets: section('Keys, tokens and passwords.', {
    redactResults: setting('Replace them in tool results with placeholders.', z.boolean(), true),
    stopEgress: setting('Ask before a call sends one off this machine.', z.boolean(), true),
    allowedHosts: setting('Globs on the hosts that may receive them, besides loopback.', hostGlobs, []),
    customPatterns: setting('Further secrets.', customPatterns, []),
    ignorePaths: setting('Globs on the files whose contents are not secret, such as fixtures.', pathGlobs, []),
    ignoreValues: setting('Values that are not secret; `*` stands for any text.', texts, []),
  }),
  pii: section('Personal data.', {
    mode: setting('`block` denies calls to outbound tools that hold any.', z.union(['off', 'audit', 'block']), 'audit'),
    minMatches: setting('How many matches in one call count.', wholeNumber(1), 1),
    scanResults: setting('Record what tool results hold, too.', z.boolean(), true),
    detectors: setting('The kinds to look for.', z.array(z.union(PII_KINDS)), [...PII_KINDS]),
    customPatterns: setting('Further kinds.', customPatterns, []),
    outboundTools: setting('Globs on the tools that can send data out.', toolGlobs, OUTBOUND_TOOLS.split(' ')),
    exemptTools: setting('Globs on the tools to leave alone.', toolGlobs, []),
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
  toolRisks: setting('Overrides of the risk class, by tool glob.', z.dict(z.union(RISKS), toolGlob), {}),
  capabilityClassGate: setting('For calls of a class that is not sanctioned.', z.union(GATE_MODES), 'OFF'),
  capabilityClasses: setting(
    'The calls that belong to each class. A `capabilityClass` argument adds one.',
    z.dict(selector, text),
    { CYBER_OFFENSIVE: { tools: [], commands: [OFFENSIVE_PROGRAMS], paths: [] } },
  ),
  sanctionedCapabilityClasses: setting('Classes that pass the gate.', texts, []),
  labCapabilityClassAllowlist: setting('Classes that also pass it in LAB.', texts, []),
  maxDelegationDepth: optional(
    "Levels of children below a session. Default: workflow-policy's `maxDepth`, or 3.",
    wholeNumber(1, 8),
  ),
}

// jev-guard calibrated 0.5 and 0.7 on a question in Chinese, and measured answers to English, as ours is, 0.04 lower.
const LOW_THRESHOLD = 0.46
const HIGH_THRESHOLD = 0.66

const secondOpinion = section('Ask the Jev API about commands that the guard can neither clear nor stop.', {
  enabled: setting('Send such commands, with secrets removed.', z.boolean(), false),
  endpoint: setting('Where to send them.', endpoint, 'https://api.typesafe.ai/v1/systemone'),
  credentialRef: setting("The name of the key in dsh's credentials or environment.", text, 'TYPESAFE_API_KEY'),
  model: setting('The model to ask.', text, 'jev-latest'),
  lowThreshold: setting('From this probability of data loss, the command must be revised.', fraction, LOW_THRESHOLD),
  highThreshold: setting('From this one, it is blocked.', fraction, HIGH_THRESHOLD),
  retryLimit: setting('Revisions in a row before a person is called on.', wholeNumber(), 2),
  reviseInAskMode: setting('Whether a person may approve a command to revise.', z.union(['ask', 'deny']), 'ask'),
  blockInAskMode: setting('Whether a person may approve a blocked command.', z.union(['ask', 'deny']), 'ask'),
  inlineScripts: setting('Also send the local scripts that a command runs.', z.boolean(), true),
  maxScriptBytes: setting('Larger scripts are left out.', wholeNumber(1, 65_536), 8192),
  timeoutMs: setting('How long to wait for an answer, at each of three tries.', wholeNumber(1, 60_000), 1800),
  cacheSize: setting('Answers kept, by command and script.', wholeNumber(1, 65_536), 256),
  notifyInSession: setting('Tell the session, as well as standard error, when there is no answer.', z.boolean(), true),
})

export const Config = rowConfig(
  'supreme-policy',
  {
    executionClass: setting(
      'Set by the composition. LAB unlocks the lab-only settings.',
      z.union(EXECUTION_CLASSES),
      'STANDARD',
    ),
    lang: setting(
      'The language of messages; `auto` follows the browser, or else the locale.',
      z.union(['auto', 'en', 'zh-CN']),
      'auto',
    ),
    ...costKeys,
    ...toolKeys,
    secondOpinion,
  },
  (config, refuse) => {
    for (const key of ['allowPaid', 'allowTrial'] as const) {
      if (config[key] && config.executionClass !== 'LAB')
        refuse([key], 'allowed only in the lab composition. Grant one route instead, with "supreme allow route".')
    }
    refuseConflicts(config, refuse)
    if (config.reasoningTracePolicy === 'ENFORCE' && config.executionClass === 'CORE')
      refuse(['reasoningTracePolicy'], 'ENFORCE is not allowed in the core composition. Use AUDIT.')
    const { lowThreshold, highThreshold } = config.secondOpinion
    // Below the low one nothing is stopped, so raising it alone raises both.
    if (lowThreshold > highThreshold && highThreshold !== HIGH_THRESHOLD)
      refuse(['secondOpinion', 'lowThreshold'], 'must not be above highThreshold.')
  },
)

/** In a project that has a policy file, it carries that file's limits too. */
export type PolicyConfig = ConfigOf<typeof Config> & RepositoryLimits
export type SecondOpinionConfig = ConfigOf<typeof secondOpinion>
export type { Rule, Selector } from '../../lib/config-entries.ts'
