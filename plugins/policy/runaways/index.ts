import type { Context } from '@deepseek-ai/cordis'
import { sessionById } from '../../../lib/dsh/session.ts'
import { DEFAULT_LIMITS, type RunawayLimits } from '../../../lib/runaways/limits.ts'
import { type Audit, refuse } from '../../shared/audit.ts'
import type { PolicyConfig } from '../config.ts'
import { languageIn } from '../language.ts'
import { limitChildren } from './children.ts'
import { endLoops, type Refuse } from './loops.ts'

/** Returns the function that puts other limits in force, until the function that it returns is called. */
export function stopRunaways(ctx: Context, config: PolicyConfig, audit: Audit) {
  const { maxDelegationDepth } = config
  let limits = { ...DEFAULT_LIMITS, maxDepth: maxDelegationDepth ?? DEFAULT_LIMITS.maxDepth }
  const stop: Refuse = ({ rule, reason }, where) => {
    const language = languageIn(ctx, config, where.call?.agent?.session ?? sessionById(ctx, where.sessionId))
    return refuse(audit, { rule, reason: reason[language], language }, where)
  }

  limitChildren(ctx, () => limits, maxDelegationDepth, stop)
  endLoops(ctx, () => limits.circuit, stop)

  return (others: RunawayLimits) => {
    const before = limits
    limits = others
    return () => {
      if (limits === others) limits = before
    }
  }
}
