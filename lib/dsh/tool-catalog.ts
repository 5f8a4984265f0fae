import { isRecord } from '../values.ts'
import type { ToolCall, ToolResult } from './tool-pipeline.ts'

export type Shell = 'bash' | 'pwsh'

export type ToolKind = 'shell' | 'code' | 'read' | 'write' | 'web' | 'delegate' | 'message' | 'plugin' | 'session'

const TOOLS_BY_KIND: Record<ToolKind, string> = {
  shell: 'bash pwsh terminal_send',
  code: 'run_code',
  read: 'read read_image glob grep lsp',
  write: 'write edit str_replace_editor apply_patch',
  web: 'web_search web_fetch',
  delegate: 'subagent subagent_fork workflow ralph',
  message: 'send_message interrupt_agent',
  plugin: 'cordis_run',
  // These touch only the session's own bookkeeping, or ours.
  session:
    'skill todo_write exit_plan_mode ask_user_question report list_agents wait_agent job_list job_output job_kill ' +
    'get_goal create_goal update_goal cordis_define cordis_inspect_list cordis_inspect_query cordis_inspect_self ' +
    'source_assert source_verify source_audit source_list memory_add',
}

const KINDS = new Map(
  Object.entries(TOOLS_BY_KIND).flatMap(([kind, names]) => names.split(' ').map((name) => [name, kind as ToolKind])),
)

/** Sends its own model request, which the `llm/stream` seam never sees. */
export const SEARCH_TOOL = 'web_search'

export function textArgument(call: ToolCall, key: string): string | undefined {
  const value = isRecord(call.arguments) ? call.arguments[key] : undefined
  return typeof value === 'string' ? value : undefined
}

/** Undefined for a tool that dsh does not ship, such as one from an MCP server. */
export function toolKind(call: ToolCall): ToolKind | undefined {
  if (call.name === 'str_replace_editor' && textArgument(call, 'command') === 'view') return 'read'
  return KINDS.get(call.name)
}

export interface ShellCommand {
  shell: Shell
  command: string
  workdir: string | undefined
}

export function shellCommandOf(call: ToolCall): ShellCommand | undefined {
  if (toolKind(call) !== 'shell') return undefined
  const isTerminal = call.name === 'terminal_send'
  return {
    shell: call.name === 'pwsh' || (isTerminal && process.platform === 'win32') ? 'pwsh' : 'bash',
    command: textArgument(call, isTerminal ? 'text' : 'command') ?? '',
    workdir: textArgument(call, 'workdir'),
  }
}

export const shellCall = (shell: Shell, command: string): ToolCall => ({
  name: shell,
  arguments: { command, description: 'Run a command' },
})

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm

/** The paths that a file tool names, as the model wrote them. */
export function filePathsOf(call: ToolCall): string[] {
  const kind = toolKind(call)
  if (kind !== 'read' && kind !== 'write') return []
  const patch = textArgument(call, 'patch') ?? textArgument(call, 'input') ?? ''
  const patched = [...patch.matchAll(PATCHED_FILE)].map(([, path]) => path?.trim())
  return [textArgument(call, 'file_path'), textArgument(call, 'path'), ...patched].filter((path) => path !== undefined)
}

/** The program of a Code Mode call. */
export const programOf = (call: ToolCall): string | undefined =>
  toolKind(call) === 'code' ? textArgument(call, 'code') : undefined

/** A call's arguments without those that only explain it, which a model words anew each time. */
export function operativeArguments(call: ToolCall): unknown {
  if (!toolKind(call) || !isRecord(call.arguments)) return call.arguments
  const { description: _description, justification: _justification, ...operative } = call.arguments
  return operative
}

/** The files in which a shell tool keeps output too long for its result. */
export function spillFilesOf(call: ToolCall, result: ToolResult): string[] {
  if (result.isError || toolKind(call) !== 'shell' || !isRecord(result.value)) return []
  return [result.value.stdout, result.value.stderr].flatMap((stream) =>
    isRecord(stream) && typeof stream.spillPath === 'string' ? [stream.spillPath] : [],
  )
}

/** The tool's own name, without the MCP server that it comes from. */
export const bareToolName = (name: string): string => name.replace(/^mcp__.+?__/, '')

export function mayChangeFiles(call: ToolCall): boolean {
  const kind = toolKind(call)
  return kind !== 'read' && kind !== 'web' && kind !== 'session'
}

/** Why a call failed, if it did. dsh reports a command's bad exit, timeout or sandbox denial as a success. */
export function failureOf(call: ToolCall, result: ToolResult): string | undefined {
  if (result.isError) return result.error.info?.code ?? 'TOOL_ERROR'
  if (toolKind(call) !== 'shell') return undefined
  const { value } = result
  if (typeof value === 'string') return /\[exit code: -?[1-9]\d*\]\s*$/.test(value.slice(-40)) ? 'EXIT_CODE' : undefined
  if (!isRecord(value)) return undefined
  if (value.timedOut) return 'TIMEOUT'
  if (isRecord(value.sandbox) && value.sandbox.denied) return 'SANDBOX_DENIED'
  return value.exitCode ? 'EXIT_CODE' : undefined
}
