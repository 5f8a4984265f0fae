import type { Context } from '@deepseek-ai/cordis'
import { DEFAULT_LIMITS, type RunawayLimits } from '../../../lib/runaways/limits.ts'
import { languageOf } from '../../../lib/stop-message.ts'
import { type Audit, refuse } from '../../shared/audit.ts'
import type { PolicyConfig } from '../config.ts'
import { limitChildren } from './children.ts'
import { endLoops, type Refuse } from './loops.ts'

/** Returns the function that puts other limits in force, until the function that it returns is called. */
export function stopRunaways(ctx: Context, { lang, maxDelegationDepth }: PolicyConfig, audit: Audit) {
  const language = languageOf(lang)
  let limits = { ...DEFAULT_LIMITS, maxDepth: maxDelegationDepth ?? DEFAULT_LIMITS.maxDepth }
  const stop: Refuse = ({ rule, reason }, where) => refuse(audit, { rule, reason: reason[language], language }, where)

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
