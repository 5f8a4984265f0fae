import type { Context } from '@deepseek-ai/cordis'
import type { Agent } from './agent.ts'
import { textArgument, toolKind } from './tool-catalog.ts'
import type { ToolCall, ToolResult } from './tool-pipeline.ts'
import { textField } from './tool-results.ts'

export interface DelegationTool {
  /** A subagent call starts one child; a workflow starts any number. */
  kind: 'subagent' | 'workflow'
  /** More than one when presets mount the same tool name differently. */
  providers: string[]
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    /** 0.1 knows a job's owner as an agent, and 0.2, which has `events`, by its id. */
    jobs: { events?: object; kill(id: string, owner: Agent | string, reason: string): 'requested' | 'already-finished' }
    subagents: {
      interrupt(childId: string, authority: { kind: 'ancestor'; agent: Agent }): void
      /** True if any child was at work. Only 0.2 has it. */
      waitForChildren?(parent: Agent): Promise<boolean>
    }
  }
  interface Events {
    'tools/change'(): void
  }
}

/** The children of these providers are agents of this process. The others run in a process of their own. */
export const IN_PROCESS_PROVIDERS = ['spawn', 'fork']

type PluginConfig = Record<string, string | undefined>

interface DelegatingPlugin {
  /** The tool that it serves, unless its `toolName` renames that. */
  tool: string
  kind: DelegationTool['kind']
  /** `engines` are the configs of the workflow engines that are mounted. */
  providers(config: PluginConfig, call: ToolCall, engines: PluginConfig[]): (string | undefined)[]
}

/** 0.1's and 0.2's. */
const WORKFLOW_ENGINES = ['WorkerThreadWorkflowEngine', 'PtcWorkflowEngine']

const DELEGATING_PLUGINS: Record<string, DelegatingPlugin> = {
  'tool-subagent': { tool: 'subagent', kind: 'subagent', providers: ({ provider }) => [provider] },
  'tool-agent-team': {
    tool: 'spawn_teammate',
    kind: 'subagent',
    providers: (config, call) => [
      textArgument(call, 'context') === 'fork' ? config.forkProvider : config.freshProvider,
    ],
  },
  'tool-ralph': { tool: 'ralph', kind: 'workflow', providers: ({ subagentProvider }) => [subagentProvider] },
  'tool-workflow': {
    tool: 'workflow',
    kind: 'workflow',
    providers: (_config, _call, engines) => engines.map(({ provider }) => provider),
  },
}

const configsOf = (ctx: Context, plugin: string): PluginConfig[] =>
  [...ctx.registry.values()].flatMap(({ name, fibers }) =>
    name === plugin ? [...fibers].map(({ config }) => config ?? {}) : [],
  )

/** A call does not say which provider it starts. Only the config of the plugin that mounted its tool does. */
export function delegationTools(ctx: Context): (call: ToolCall) => DelegationTool | undefined {
  let mounted: { tool: string; plugin: DelegatingPlugin; config: PluginConfig }[] | undefined
  ctx.on('tools/change', () => {
    mounted = undefined
  })
  return (call) => {
    mounted ??= Object.entries(DELEGATING_PLUGINS).flatMap(([name, plugin]) =>
      configsOf(ctx, name).map((config) => ({ tool: config.toolName ?? plugin.tool, plugin, config })),
    )
    const serving = mounted.filter(({ tool }) => tool === call.name)
    if (!serving[0]) return undefined
    const engines = WORKFLOW_ENGINES.flatMap((name) => configsOf(ctx, name))
    const providers = serving.flatMap(({ plugin, config }) => plugin.providers(config, call, engines))
    return { kind: serving[0].plugin.kind, providers: providers.map((provider) => provider ?? 'spawn') }
  }
}

/** Stops a job of this agent's. False if it had already ended. */
export function killJob(ctx: Context, owner: Agent, jobId: string, reason: string): boolean {
  const jobs = ctx.get('jobs')
  try {
    return jobs?.kill(jobId, jobs.events ? owner.id : owner, reason) === 'requested'
  } catch {
    // dsh forgets a job some time after its end.
    return false
  }
}

/** Stops a child that runs in another process. */
export const interruptChild = (ctx: Context, parent: Agent, childId: string): void =>
  ctx.get('subagents')?.interrupt(childId, { kind: 'ancestor', agent: parent })

/** The child that a call started and did not wait for. 0.2 waits for none. */
export const childLeftBy = (result: ToolResult): string | undefined => textField(result, 'subagentId')

const RECIPIENT_ARGUMENTS = ['subagent_id', 'agent_id', 'target', 'to', 'recipient']

/** A child's `report` names no recipient: it always goes to its parent. */
export const REPORT_TOOL = 'report'
/** What the team tools call the root agent. */
export const TEAM_LEAD = 'lead'

export const messagesAnAgent = (call: ToolCall): boolean => call.name === REPORT_TOOL || toolKind(call) === 'message'

export const recipientOf = (call: ToolCall): string | undefined =>
  RECIPIENT_ARGUMENTS.map((key) => textArgument(call, key)).find((value) => value !== undefined)

/** The session that a message goes to, where it names one by id. On 0.2 that may be the sender's own parent. */
export const messagedSession = (call: ToolCall): string | undefined =>
  call.name === 'send_message' ? (textArgument(call, 'subagent_id') ?? textArgument(call, 'agent_id')) : undefined
