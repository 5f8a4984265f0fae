import type { ToolConfig } from '../config.ts'
import type { Check } from '../facts.ts'

const RECORDED_PAST = 3

export function delegationCheck({ maxDelegationDepth }: ToolConfig): Check {
  const limit = maxDelegationDepth ?? RECORDED_PAST
  const reason = {
    en: `A child would sit below the limit of ${limit} level(s) of delegation (\`maxDelegationDepth\`). Do the work in this session.`,
    'zh-CN': `子代理将超出 ${limit} 层的委派上限（\`maxDelegationDepth\`）。请在当前会话中完成这项工作。`,
  }
  return ({ kind }, { depth = 0 }) =>
    kind === 'delegate' && depth >= limit
      ? [{ decision: 'deny', rule: 'delegation_depth', reason, monitored: maxDelegationDepth === undefined }]
      : []
}
