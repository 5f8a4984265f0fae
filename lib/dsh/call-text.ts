import { filePathsOf, operativeArguments, programOf, shellCommandOf } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'

const MAX_DEPTH = 6

/** Like JSON, but strings are not escaped, which would hide a secret from the scanner. */
function flatten(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `"${value}"`
  if (typeof value !== 'object' || value === null) return String(value)
  if (depth === MAX_DEPTH) return '…'
  if (Array.isArray(value)) return `[${value.map((item) => flatten(item, depth + 1)).join(', ')}]`
  const fields = Object.entries(value).map(([key, field]) => `"${key}": ${flatten(field, depth + 1)}`)
  return `{${fields.join(', ')}}`
}

/** What a person would call the call: its command, its program, the files that it names, or else its arguments. */
export function textOfCall(call: ToolCall): string {
  const shell = shellCommandOf(call)
  if (shell?.command) return shell.workdir ? `(in ${shell.workdir}) ${shell.command}` : shell.command
  return programOf(call) || filePathsOf(call).join(', ') || flatten(operativeArguments(call) ?? {})
}
