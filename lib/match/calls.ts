import { shellCommandOf, toolKind } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { getOrSet } from '../values.ts'
import { toolMatcher } from './tools.ts'

/** The `match` of a progress rule. */
export interface CallMatch {
  tool?: string | undefined
  pattern?: string | undefined
}

const toolMatchers = new Map<string, ReturnType<typeof toolMatcher>>()

function coversTool(tool: string | undefined, call: ToolCall): boolean {
  // A file, a plan or a program that mentions a command does not run it.
  if (tool === undefined) return [undefined, 'shell'].includes(toolKind(call))
  // A rule written for one shell must hold on the platform that has the other.
  const glob = tool === 'bash' || tool === 'pwsh' ? 'shell' : tool
  return getOrSet(toolMatchers, glob, () => toolMatcher([glob]))(call)
}

export function matchesCall({ tool, pattern }: CallMatch, call: ToolCall): boolean {
  if (!coversTool(tool, call)) return false
  if (pattern === undefined) return true
  return new RegExp(pattern).test(shellCommandOf(call)?.command ?? JSON.stringify(call.arguments) ?? '')
}
