import { fileURLToPath } from 'node:url'
import { isRecord } from '../values.ts'
import type { ToolCall } from './tool-pipeline.ts'

export type Shell = 'bash' | 'pwsh'

/** A `plugin` tool changes what runs inside dsh. A `session` tool touches only dsh's own state, or ours. */
export type ToolKind = 'shell' | 'code' | 'read' | 'write' | 'web' | 'delegate' | 'message' | 'plugin' | 'session'

interface Tool {
  kind: ToolKind
  /** For a tool that only reads in some of its calls: the kind of such a call. */
  narrowed?(call: ToolCall): ToolKind | false | undefined
  /** The argument that holds its command line or program. */
  runs?: string
  /** The paths that it names, as the model wrote them. */
  paths?(call: ToolCall): (string | undefined)[]
  /** It lets time pass, or looks at something that runs by itself. */
  waits?: true
}

export function argumentOf({ arguments: args }: Pick<ToolCall, 'arguments'>, key: string): unknown {
  return isRecord(args) ? args[key] : undefined
}

export function textArgument(call: Pick<ToolCall, 'arguments'>, key: string): string | undefined {
  const value = argumentOf(call, key)
  return typeof value === 'string' ? value : undefined
}

const filePath = (call: ToolCall) => [textArgument(call, 'file_path')]

/** A search that names no folder reads the one that the session is in. */
const searchedPath = (call: ToolCall) => [textArgument(call, 'path') ?? '.']

const PATCHED_FILE = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)$/gm

/** Only later releases have this tool, so the patch is looked for in every argument. */
function patchedPaths({ arguments: args }: ToolCall): (string | undefined)[] {
  const texts = (isRecord(args) ? Object.values(args) : [args]).filter((value) => typeof value === 'string')
  return texts.flatMap((text) => [...text.matchAll(PATCHED_FILE)].map(([, path]) => path?.trim()))
}

function presentedPaths(call: ToolCall): (string | undefined)[] {
  const files = argumentOf(call, 'files')
  return Array.isArray(files) ? files.map((file) => textArgument({ arguments: file }, 'path')) : []
}

function resourcePath(call: ToolCall): string[] {
  const uri = textArgument(call, 'uri')?.trim() ?? ''
  if (!/^file:/i.test(uri)) return []
  try {
    return [fileURLToPath(uri)]
  } catch {
    // Node refuses `file://notes/a.md` and `file://~/a.md`, which servers take for plain paths.
    return [process.getBuiltinModule('node:querystring').unescape(uri.replace(/^file:(?:\/\/)?/i, ''))]
  }
}

/** Every tool of both lines' profiles, presets and optional bundles. One key may list several names. */
const CATALOG: Record<string, Tool> = {
  'bash pwsh': { kind: 'shell', runs: 'command' },
  terminal_send: { kind: 'shell', runs: 'text' },
  run_code: { kind: 'code', runs: 'code' },

  'read read_image lsp': { kind: 'read', paths: filePath },
  'glob grep': { kind: 'read', paths: searchedPath },
  read_mcp_resource: { kind: 'read', paths: resourcePath },
  'list_mcp_resources list_mcp_resource_templates': { kind: 'read' },
  'write edit': { kind: 'write', paths: filePath },
  str_replace_editor: {
    kind: 'write',
    narrowed: (call) => textArgument(call, 'command') === 'view' && 'read',
    paths: (call) => [textArgument(call, 'path')],
  },
  apply_patch: { kind: 'write', paths: patchedPaths },
  create_worktree: { kind: 'write' },

  'web_search web_fetch': { kind: 'web' },
  'subagent subagent_fork spawn_teammate workflow ralph': { kind: 'delegate' },
  'send_message followup_task interrupt_agent': { kind: 'message' },
  cordis_run: { kind: 'plugin' },
  plugin_manager: {
    kind: 'plugin',
    narrowed: (call) => textArgument(call, 'action')?.startsWith('list_') && 'session',
  },

  present: { kind: 'session', paths: presentedPaths },
  'ask_user_question exit_plan_mode job_list job_output list_agents wait_agent terminal_read': {
    kind: 'session',
    waits: true,
  },
  'working_directory skill todo_write job_kill load_workspace_dependencies': { kind: 'session' },
  'report structured_output list_subagent_models': { kind: 'session' },
  'terminal_open terminal_list terminal_signal terminal_close': { kind: 'session' },
  'get_goal create_goal update_goal': { kind: 'session' },
  'schedule_create schedule_list schedule_update schedule_delete': { kind: 'session' },
  'team_task_create team_task_list team_task_get team_task_update': { kind: 'session' },
  'session_search session_trace session_event_search session_event_trace session_event_read': { kind: 'session' },
  'cordis_define cordis_undefine cordis_stop plugin_market': { kind: 'session' },
  'cordis_inspect_list cordis_inspect_query cordis_inspect_self': { kind: 'session' },
  // Ours.
  'source_assert source_verify source_audit source_list memory_add': { kind: 'session' },
}

const TOOLS = new Map(Object.entries(CATALOG).flatMap(([names, tool]) => names.split(' ').map((name) => [name, tool])))

/** Undefined for a tool that dsh does not ship, such as one from an MCP server. */
export function toolKind(call: ToolCall): ToolKind | undefined {
  const tool = TOOLS.get(call.name)
  return tool?.narrowed?.(call) || tool?.kind
}

/** Sends its own request, which the `llm/stream` seam never sees. */
export const SEARCH_TOOL = 'web_search'

/** Its result is a person's answer. */
export const QUESTION_TOOL = 'ask_user_question'

export interface ShellCommand {
  shell: Shell
  command: string
  workdir: string | undefined
}

export function shellCommandOf(call: ToolCall): ShellCommand | undefined {
  const { kind, runs = '' } = TOOLS.get(call.name) ?? {}
  if (kind !== 'shell') return undefined
  const isPowerShell = call.name === 'pwsh' || (call.name !== 'bash' && process.platform === 'win32')
  return {
    shell: isPowerShell ? 'pwsh' : 'bash',
    command: textArgument(call, runs) ?? '',
    workdir: textArgument(call, 'workdir'),
  }
}

/** The program of a Code Mode call. */
export function programOf(call: ToolCall): string | undefined {
  const { kind, runs = '' } = TOOLS.get(call.name) ?? {}
  return kind === 'code' ? textArgument(call, runs) : undefined
}

/** The paths that a file tool names, as the model wrote them. */
export const filePathsOf = (call: ToolCall): string[] =>
  (TOOLS.get(call.name)?.paths?.(call) ?? []).filter((path) => path !== undefined)

/** A patch in a format that we cannot read may write anywhere. */
export const hidesItsPaths = (call: ToolCall): boolean => call.name === 'apply_patch' && patchedPaths(call).length === 0

/** A call without the command, program or path that its tool is known to take. A later dsh may have renamed it. */
export function lacksItsArgument(call: ToolCall): boolean {
  const { kind, runs, paths } = TOOLS.get(call.name) ?? {}
  if (runs) return textArgument(call, runs) === undefined
  return kind !== 'session' && paths?.(call).includes(undefined) === true
}

/** The row, bundle or package that a `plugin` call changes, where it names one. */
export const changedPluginOf = (call: ToolCall): string | undefined => textArgument(call, 'target')

/** A call's arguments without those that only explain it, which a model words anew each time. */
export function operativeArguments(call: ToolCall): unknown {
  if (!toolKind(call) || !isRecord(call.arguments)) return call.arguments
  const { description: _description, justification: _justification, ...operative } = call.arguments
  return operative
}

export const isMcpTool = ({ name }: ToolCall): boolean => name.startsWith('mcp__')

/** The tool's own name, without the MCP server that it comes from. */
export const bareToolName = (name: string): string => name.replace(/^mcp__.+?__/, '')

export function mayChangeFiles(call: ToolCall): boolean {
  const kind = toolKind(call)
  return kind !== 'read' && kind !== 'web' && kind !== 'session'
}

/** Such as `sleep 5`, `time.sleep(5)`, `kubectl wait` and `gh run watch`, but not `--watch=false` or `sleep.test.ts`. */
const WAITING_WORDS = /(?<![\w-])(?:(?:start-)?sleep|wait(?:-[\w.-]+)?|watch|settimeout|timeout\s+\/t)[\s(]/i

/** It lets time pass, or looks at something that runs by itself. */
export const waits = (call: ToolCall): boolean =>
  TOOLS.get(call.name)?.waits ?? WAITING_WORDS.test(shellCommandOf(call)?.command ?? programOf(call) ?? '')

/** It reads or changes the record of the session's goal. */
export const keepsGoal = ({ name }: ToolCall): boolean => /^(?:get|create|update)_goal$/.test(name)

export const searchesFiles = ({ name }: ToolCall): boolean => TOOLS.get(name)?.paths === searchedPath

export const shellCall = (shell: Shell, command: string): ToolCall => ({
  name: shell,
  arguments: { command, description: 'Run a command' },
})
