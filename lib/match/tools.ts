import picomatch from 'picomatch'
import { shellCommandOf, toolKind } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'

/**
 * What a tool glob means in any config key. The word `shell` matches every shell tool, so that one entry serves Linux
 * and Windows. The globs are compiled at the first call, to keep dsh's start quick.
 */
export function toolMatcher(globs: string[]): (call: ToolCall) => boolean {
  const anyShell = globs.includes('shell')
  let matches: ((name: string) => boolean) | undefined
  return (call) => {
    matches ??= picomatch(globs)
    return (anyShell && toolKind(call) === 'shell') || matches(call.name)
  }
}

/** Tests a call's command against regular expressions. Case counts, except in PowerShell. */
export function commandMatcher(sources: readonly string[]): (command: string, call: ToolCall) => boolean {
  const exact = sources.map((source) => new RegExp(source))
  const caseless = sources.map((source) => new RegExp(source, 'i'))
  return (command, call) => {
    const patterns = shellCommandOf(call)?.shell === 'pwsh' ? caseless : exact
    return patterns.some((pattern) => pattern.test(command))
  }
}
