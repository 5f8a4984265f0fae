import type { Context } from '@deepseek-ai/cordis'
import { type DelegationTool, delegationTools } from '../../lib/dsh/delegation.ts'
import { type Audit, refuse } from '../shared/audit.ts'
import { Config } from './config.ts'

/** What to fall back on when each kind is refused. */
export const INSTEAD_OF: Record<DelegationTool['kind'], string> = {
  workflow: 'Instead of a workflow, use one subagent at a time, or do the work directly.',
  subagent: 'Do the work directly.',
}

export function limitProviders(ctx: Context, allowed: readonly string[], audit: Audit): void {
  const delegationOf = delegationTools(ctx)
  ctx.tools.guard((call) => {
    const tool = delegationOf(call)
    const other = tool?.providers.find((provider) => !allowed.includes(provider))
    if (!tool || !other) return undefined
    const reason = `the provider "${other}" is not allowed (${Config.row}.allowedSubagentProviders). ${INSTEAD_OF[tool.kind]}`
    return refuse(audit, { rule: 'subagent_provider', reason }, { call })
  })
}
