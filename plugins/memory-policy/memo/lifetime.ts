import picomatch from 'picomatch'
import { toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { VERIFY_TOOL } from '../../../lib/vocabulary.ts'
import type { MemoryPolicyConfig } from '../config.ts'

export type MemoSettings = MemoryPolicyConfig['toolMemo']

const matcherOf = (globs: string[]): ((name: string) => boolean) => (globs.length > 0 ? picomatch(globs) : () => false)

/** How long a call's result may be reused, 0 for never. No setting makes a tool that is known to act reusable. */
export function lifetimes({ includeTools, excludeTools, perToolTtl, defaultTtlMs }: MemoSettings) {
  const isIncluded = matcherOf(includeTools)
  const isExcluded = matcherOf(excludeTools)
  const exceptions = perToolTtl.map(({ tool, ttlMs }) => ({ matches: matcherOf([tool]), ttlMs }))
  return (call: ToolCall): number => {
    const kind = toolKind(call)
    const mayBeReadOnly = kind === 'read' || (kind === undefined && call.name !== VERIFY_TOOL)
    const isReusable = kind === 'web' || (mayBeReadOnly && isIncluded(call.name))
    if (!isReusable || isExcluded(call.name)) return 0
    return exceptions.find(({ matches }) => matches(call.name))?.ttlMs ?? defaultTtlMs
  }
}
