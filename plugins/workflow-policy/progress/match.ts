import { shellCommandOf, toolKind } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import type { Match } from './config.ts'

/** A rule written for one shell must hold on the platform that has the other. */
const ANY_SHELL = ['shell', 'bash', 'pwsh']

export function matches({ tool, pattern }: Match, call: ToolCall): boolean {
  const shell = shellCommandOf(call)
  // A file, a plan or a program that mentions a command does not run it.
  const isCovered =
    tool === undefined ? shell || !toolKind(call) : tool === call.name || (shell && ANY_SHELL.includes(tool))
  if (!isCovered) return false
  return pattern === undefined || new RegExp(pattern).test(shell?.command ?? JSON.stringify(call.arguments) ?? '')
}
