import type { Place } from '../../lib/command-guard/index.ts'
import type { ToolCall } from '../../lib/dsh/tool-pipeline.ts'
import { languageOf } from '../../lib/stop-message.ts'
import { DECISIONS, type Decision } from '../../lib/vocabulary.ts'
import type { PolicyConfig } from '../../plugins/policy/public.ts'
import { allowingRule, createJudge, deciding, findingsOf } from '../../plugins/policy/public.ts'

export interface CallDecision {
  decision: Decision
  rule: string | null
  reason: string
  /** The kinds of secret and personal data in the call. */
  findings: string[]
  /** Rules that would record the call without stopping it. */
  monitored?: string[]
}

const ALLOWED = { en: 'Nothing stops this call.', 'zh-CN': '没有规则拦截该调用。' }

function resultUnder(policy: PolicyConfig, place: Place): (call: ToolCall) => CallDecision {
  const judge = createJudge(policy)
  const language = languageOf(policy.lang)
  return (call) => {
    const judgment = judge(call, { place })
    const violation = deciding(judgment.violations)?.[0]
    const monitored = judgment.violations.filter(({ monitored }) => monitored).map(({ rule }) => rule)
    return {
      decision: violation?.decision ?? 'allow',
      rule: violation?.rule ?? allowingRule(judgment) ?? null,
      reason: (violation?.reason ?? ALLOWED)[language],
      findings: Object.keys(findingsOf(judgment) ?? {}),
      ...(monitored.length > 0 && { monitored }),
    }
  }
}

const stricter = (a: CallDecision, b: CallDecision) =>
  DECISIONS.indexOf(b.decision) > DECISIONS.indexOf(a.decision) ? b : a

/** Where the profiles differ, the strictest answers. */
export function resultsUnder(policies: PolicyConfig[], place: Place): (call: ToolCall) => CallDecision {
  const judges = policies.map((policy) => resultUnder(policy, place))
  return (call) => judges.map((judge) => judge(call)).reduce(stricter)
}
