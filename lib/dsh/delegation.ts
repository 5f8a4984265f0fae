import type { Context } from '@deepseek-ai/cordis'
import { isRecord } from '../values.ts'
import { textArgument } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'

export interface DelegationTool {
  /** A subagent call starts one child; a workflow starts any number. */
  rung: 'subagent' | 'workflow'
  /** More than one when presets mount the same tool name differently. */
  providers: string[]
}

declare module '@deepseek-ai/cordis' {
  interface Events {
    'tools/change'(): void
  }
}

/** The children of these providers are agents of this process. The others run in a process of their own. */
export const IN_PROCESS_PROVIDERS = ['spawn', 'fork']

/** The plugins that delegate: the tool that each serves unless renamed, and its config key for the provider. */
const DELEGATING_PLUGINS = new Map<string | undefined, { tool: string; rung: DelegationTool['rung']; key: string }>([
  ['tool-subagent', { tool: 'subagent', rung: 'subagent', key: 'provider' }],
  ['tool-ralph', { tool: 'ralph', rung: 'workflow', key: 'subagentProvider' }],
  ['WorkerThreadWorkflowEngine', { tool: 'workflow', rung: 'workflow', key: 'provider' }],
])

function mountedTools(ctx: Context): Map<string, DelegationTool> {
  const tools = new Map<string, DelegationTool>()
  for (const { name, fibers } of ctx.registry.values()) {
    const plugin = DELEGATING_PLUGINS.get(name)
    if (!plugin) continue
    for (const { config } of fibers) {
      const tool: string = config?.toolName ?? plugin.tool
      const providers = [...(tools.get(tool)?.providers ?? []), config?.[plugin.key] ?? 'spawn']
      tools.set(tool, { rung: plugin.rung, providers })
    }
  }
  return tools
}

/** A call does not say which provider it starts. Only the config of the plugin that mounted its tool does. */
export function delegationTools(ctx: Context): (call: ToolCall) => DelegationTool | undefined {
  let tools: Map<string, DelegationTool> | undefined
  ctx.on('tools/change', () => {
    tools = undefined
  })
  return ({ name }) => {
    tools ??= mountedTools(ctx)
    return tools.get(name)
  }
}

const MESSAGING_TOOLS = ['send_message', 'followup_task', 'interrupt_agent']
const RECIPIENT_ARGUMENTS = ['subagent_id', 'agent_id', 'target', 'to', 'recipient']

/** A child's `report` names no recipient: it always goes to its parent. */
export const REPORT_TOOL = 'report'
/** What the team tools call the root agent. */
export const TEAM_LEAD = 'lead'

export const messagesAnAgent = ({ name }: ToolCall): boolean => name === REPORT_TOOL || MESSAGING_TOOLS.includes(name)

export const recipientOf = (call: ToolCall): string | undefined =>
  RECIPIENT_ARGUMENTS.map((key) => textArgument(call, key)).find((value) => value !== undefined)

export const followedUpChild = (call: ToolCall): string | undefined =>
  call.name === 'send_message' ? textArgument(call, 'subagent_id') : undefined

export const readCall = (path: string): ToolCall => ({ name: 'read', arguments: { file_path: path } })

export const searchesFiles = ({ name }: ToolCall): boolean => name === 'grep' || name === 'glob'

/** The value of a file search, with only the hits whose path passes `keep`. */
export function filterSearch(value: unknown, keep: (path: string) => boolean): unknown {
  if (!isRecord(value)) return value
  if (Array.isArray(value.matches)) return { ...value, matches: value.matches.filter(({ path }) => keep(path)) }
  return Array.isArray(value.paths) ? { ...value, paths: value.paths.filter(keep) } : value
}

export const subagentCall = (prompt: string): ToolCall => ({
  name: 'subagent',
  arguments: { description: 'Delegate a task', prompt, run_in_background: false },
})

export const workflowCall = (script: string): ToolCall => ({
  name: 'workflow',
  arguments: { script, meta: { name: 'job', description: 'Run a job' } },
})

export const messageCall = (recipient: string): ToolCall => ({
  name: 'send_message',
  arguments: { subagent_id: recipient, message: 'Hello.' },
})
