import type { Localized } from '../../../../lib/stop-message.ts'
import type { Rule, ToolConfig } from '../config.ts'
import type { Check } from '../facts.ts'
import type { Ruling } from '../rule-book.ts'
import { effectKey } from '../steps.ts'
import { quoted, type Violation } from '../violation.ts'

function reasonFor(subject: string, rule: Rule | undefined): Localized {
  if (!rule)
    return {
      en: `No rule allows ${subject}, so \`defaultDecision\` applies. Use what is allowed, or ask the operator for a rule.`,
      'zh-CN': `没有规则允许 ${subject}，因此按 \`defaultDecision\` 处理。请改用已允许的操作，或请操作者添加规则。`,
    }
  const given = rule.reason ? `${rule.reason.replace(/(?<![.!?。！？])$/, '.')} ` : ''
  return {
    en: `${given}The operator's rule matches ${subject}. Go on without it, or ask them to change \`rules\`.`,
    'zh-CN': `${given}操作者设定的规则匹配了 ${subject}。请跳过此操作，或请操作者修改 \`rules\`。`,
  }
}

/** A rule on paths is about what happens to them. Of any other, only deletions are surely what it meant to stop. */
function deniedEffects({ step, path, rule }: Ruling): string[] {
  const onPaths = rule !== undefined && rule.paths.length > 0
  return step.effects
    .filter((effect) => (onPaths ? effect.path === path : rule !== undefined && effect.access === 'delete'))
    .map(effectKey)
}

export const rulesCheck =
  ({ defaultDecision }: ToolConfig): Check =>
  ({ call, rulings }) =>
    rulings.flatMap((ruling): Violation[] => {
      const { step, path, rule } = ruling
      const decision = rule?.effect ?? defaultDecision
      if (decision === 'allow') return []
      const subject = quoted((rule?.paths.length ? path : step.text) ?? path ?? call.name)
      return [
        { decision, rule: rule?.id ?? 'default', reason: reasonFor(subject, rule), effects: deniedEffects(ruling) },
      ]
    })
