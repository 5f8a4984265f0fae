import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { countKinds } from '../../../lib/secrets/detect.ts'
import { messageOf } from '../../../lib/values.ts'
import type { PolicyConfig } from '../config.ts'
import { piiCheck, taintCheck } from './content-checks.ts'
import { egressCheck } from './egress.ts'
import { type CallCheck, type CallContext, type CallFacts, riskClassifier, type Violation } from './facts.ts'
import { placeholderCheck } from './placeholders.ts'
import { reasoningCheck } from './reasoning.ts'
import { combinedRuleMatcher, repositoryCheck } from './repository.ts'
import { capabilityCheck, guardCheck, rulesCheck } from './rules.ts'
import { knowledgeByPlace, scanner, stringsIn } from './scanner.ts'
import { type CallSteps, readCall } from './steps.ts'

/** Among equally strict violations, the earlier check names the rule. */
const CHECKS: ((config: PolicyConfig) => CallCheck)[] = [
  repositoryCheck,
  rulesCheck,
  guardCheck,
  placeholderCheck,
  egressCheck,
  piiCheck,
  capabilityCheck,
  taintCheck,
  reasoningCheck,
]

const MAX_NESTING = 200

export const TOO_DEEP: Violation = {
  decision: 'deny',
  rule: 'arguments_too_deep',
  reason: {
    en: `The arguments nest more than ${MAX_NESTING} levels deep. Flatten them.`,
    'zh-CN': `参数嵌套超过 ${MAX_NESTING} 层。请将其展平。`,
  },
}

export const failedToJudge = (error: unknown): Violation => ({
  decision: 'deny',
  rule: 'policy_error',
  reason: {
    en: `The policy failed on this call, so it does not run: ${messageOf(error)}. The operator can run "supreme doctor".`,
    'zh-CN': `策略在判定该调用时出错，因此不予执行：${messageOf(error)}。操作者可运行 "supreme doctor"。`,
  },
})

export interface Judgment {
  violations: Violation[]
  /** Absent where the call could not be read. */
  facts?: CallFacts
}

/** `looked` is the call's steps as a look at the disk has revised them. Without it, the call's text is judged. */
export type Judge = (call: ToolCall, context: CallContext, looked?: CallSteps) => Judgment

/** The policy's view of one call, for the plugin and for `supreme check` alike. It runs nothing and never throws. */
export function createJudge(config: PolicyConfig): Judge {
  const checks = CHECKS.map((build) => build(config))
  const riskOf = riskClassifier(config.toolRisks)
  const scan = scanner(config, { withPii: config.pii.mode !== 'off' })
  const knowledgeAt = knowledgeByPlace(config)
  const matchRules = combinedRuleMatcher(config)

  return (call, context, looked) => {
    try {
      const { slots, depth } = stringsIn(call.arguments)
      if (depth > MAX_NESTING) return { violations: [TOO_DEEP] }
      const parsed = looked ?? readCall(call, context, config)
      const facts: CallFacts = {
        call,
        kind: toolKind(call),
        risk: riskOf(call),
        scan: scan(slots),
        knowledge: context.knowledge ?? (() => knowledgeAt(context.place)),
        steps: parsed.steps,
        command: parsed.command,
        ruleMatches: matchRules(call, parsed, context.place),
      }
      return { facts, violations: checks.flatMap((check) => check(facts, context)) }
    } catch (error) {
      return { violations: [failedToJudge(error)] }
    }
  }
}

/** How many of each kind of secret and personal data the call holds, if any. */
export const findingsOf = ({ facts }: Judgment): Record<string, number> | undefined =>
  facts?.scan.findings.length ? countKinds(facts.scan.findings) : undefined

/** The operator's rule that let a call through, if one did. */
export const allowingRule = ({ facts }: Judgment): string | undefined =>
  facts?.ruleMatches.find(({ rule }) => rule?.effect === 'allow')?.rule?.id
