import type { Route } from '../../../lib/dsh/model.ts'
import { type ToolKind, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { toolMatcher } from '../../../lib/match/tools.ts'
import { wordsOfTool } from '../../../lib/mcp/calls.ts'
import type { Knowledge } from '../../../lib/secrets/knowledge.ts'
import type { Localized } from '../../../lib/stop-message.ts'
import type { Risk } from '../../../lib/vocabulary.ts'
import type { Rule } from '../config.ts'
import type { StringScan } from './scanner.ts'
import type { CallStep, CallSteps, Site, ToolHints } from './steps.ts'

/** Where a session has shown reasoning. The text itself is never kept. */
export interface ReasoningTrace {
  route?: Route
  /** In the response that made the current calls. */
  inResponse: boolean
  /** Anywhere in this turn; a visible explanation counts too. */
  inTurn: boolean
  /** Ever, since the session took this route. */
  onRoute: boolean
}

/** Where a call is made. Outside a session there is only a place. */
export interface CallContext extends Site, ToolHints {
  trace?: ReasoningTrace
  /** The session's knowledge of secrets. Default: what the workspace's files tell. */
  knowledge?(): Knowledge
}

/** The rule that decides one step, or one of its paths. */
export interface RuleMatch {
  step: CallStep
  path: string | undefined
  /** Undefined where no rule matches. */
  rule: Rule | undefined
}

/** What is worked out once about a call, for every check to read. */
export interface CallFacts extends CallSteps {
  call: ToolCall
  kind: ToolKind | undefined
  risk: Risk
  /** Every string in the arguments, and what is sensitive in them. */
  scan: StringScan
  /** The workspace is searched only once a check asks. */
  knowledge(): Knowledge
  ruleMatches: RuleMatch[]
}

export type CallCheck = (facts: CallFacts, context: CallContext) => Violation[]

/** What one check finds wrong with a call. */
export interface Violation {
  decision: 'ask' | 'deny'
  rule: string
  /** What is wrong, and what to do instead. */
  reason: Localized
  /** For a prompt and the record of stops, where `reason` has advice that is meant for the model. */
  forPerson?: Localized
  /** Recorded, but not enforced. */
  monitored?: boolean
  /** Where nobody can be asked, the model should revise the call rather than be offered a token. */
  revisable?: boolean
  /** What the call would do, such as `delete /a/b`. It is the same however the call is worded. */
  effects?: string[]
  /** What an approval of this `ask` goes on covering, for the rest of the session. */
  holdsFor?: string[]
}

/** The first names the rule. */
export type DecidingViolations = [Violation, ...Violation[]]

/** The violations that decide the call, if any do: the enforced `deny` ones, else the enforced `ask` ones. */
export function deciding(violations: readonly Violation[]): DecidingViolations | undefined {
  const enforced = violations.filter(({ monitored }) => !monitored)
  const denials = enforced.filter(({ decision }) => decision === 'deny')
  const [first, ...others] = denials.length > 0 ? denials : enforced
  return first && [first, ...others]
}

const MAX_QUOTED = 200

/** Part of a call, short enough for a message. */
export const quoted = (text: string): string => `"${text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text}"`

const RISK_BY_KIND: Record<ToolKind, Risk> = {
  shell: 'HIGH',
  code: 'HIGH',
  write: 'HIGH',
  web: 'HIGH',
  plugin: 'HIGH',
  delegate: 'MEDIUM',
  message: 'MEDIUM',
  read: 'LOW',
  session: 'LOW',
}

const anyWord = (words: string) => new RegExp(`\\b(?:${words.replaceAll(' ', '|')})\\b`)

const RISKY_WORD = anyWord(
  'bash shell exec execute run command terminal spawn kill http fetch web curl request send mail email upload post ' +
    'publish deploy push merge write edit patch create update move delete remove drop',
)
const READING_WORD = anyWord('read get list search find view show describe status')

/** A tool that dsh does not ship can be classed only by the words in its name. */
function riskOfName(name: string): Risk {
  const words = wordsOfTool(name)
  if (RISKY_WORD.test(words)) return 'HIGH'
  return READING_WORD.test(words) ? 'LOW' : 'MEDIUM'
}

export function riskClassifier(overrides: Record<string, Risk>): (call: ToolCall) => Risk {
  const overridden = Object.entries(overrides).map(([glob, risk]) => ({ matches: toolMatcher([glob]), risk }))
  return (call) => {
    const override = overridden.find(({ matches }) => matches(call))
    if (override) return override.risk
    const kind = toolKind(call)
    return kind ? RISK_BY_KIND[kind] : riskOfName(call.name)
  }
}
