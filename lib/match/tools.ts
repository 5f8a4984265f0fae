import { shellCommandOf, toolKind } from '../dsh/tool-catalog.ts'
import type { ToolCall } from '../dsh/tool-pipeline.ts'
import { listTest, nameTest, type Test } from './glob.ts'

/** `mcp__prod` is how other agents' settings name all the tools of a server. */
const MCP_SERVER = /^mcp__(?:(?!__)[^*?])+$/

function toolTest(glob: string): Test<ToolCall> {
  const matches = nameTest(MCP_SERVER.test(glob) ? `${glob}__*` : glob)
  return (call) => (glob === 'shell' && toolKind(call) === 'shell') || matches(call.name.toLowerCase())
}

/**
 * What a tool glob means in any config key. Case does not count. The word `shell` matches every shell tool, so that
 * one entry serves Linux and Windows.
 */
export const toolMatcher = (globs: readonly string[]): Test<ToolCall> =>
  listTest(globs, (glob) => toolTest(glob.toLowerCase()))

/** Tests a call's command against regular expressions. Case counts, except in PowerShell. */
export function commandMatcher(sources: readonly string[]): (command: string, call: ToolCall) => boolean {
  const exact = sources.map((source) => new RegExp(source))
  const caseless = sources.map((source) => new RegExp(source, 'i'))
  return (command, call) => {
    const patterns = shellCommandOf(call)?.shell === 'pwsh' ? caseless : exact
    return patterns.some((pattern) => pattern.test(command))
  }
}
