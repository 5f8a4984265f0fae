import picomatch from 'picomatch'
import { toolKind } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'

/** The word `shell` matches every shell tool, so that one rule serves Linux and Windows. */
export function toolMatcher(globs: string[]): (call: ToolCall) => boolean {
  const anyShell = globs.includes('shell')
  let matches: ((name: string) => boolean) | undefined
  return (call) => {
    matches ??= picomatch(globs)
    return (anyShell && toolKind(call) === 'shell') || matches(call.name)
  }
}
