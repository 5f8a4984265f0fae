import type { Context } from '@deepseek-ai/cordis'
import type { Agent, AgentHandle } from '../../../lib/dsh/agent.ts'
import { whenAllDone } from '../../../lib/dsh/driving.ts'
import type { Route } from '../../../lib/dsh/model.ts'
import { eventsOf, type TurnEnd } from '../../../lib/dsh/session.ts'
import { type Shell, shellCall } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall, ToolDefinition, ToolResult } from '../../../lib/dsh/tool-pipeline.ts'
import type { AuditEvent } from '../../../lib/store/audit.ts'
import type { BootEvidence } from '../evidence.ts'
import { SCRIPTED_ROUTE, type Script, type SeenRequest } from './scripted-model.ts'

interface ProbeArguments {
  /** What it returns. */
  reply?: string
  /** Throw `reply` instead. */
  fail?: boolean
}

/** A tool that exists in every preset and touches nothing, so a canary may fire through it. */
export const PROBE_TOOL: ToolDefinition = {
  name: 'supreme_probe',
  description: 'Returns its `reply`.',
  parameters: { type: 'object', properties: { reply: { type: 'string' }, fail: { type: 'boolean' } } },
  output: { schema: { type: 'string' }, render: (_args, value) => [{ type: 'text', text: String(value) }] },
  async execute(args) {
    const { reply = 'ok', fail } = args as ProbeArguments
    if (fail) throw new Error(reply)
    return reply
  },
}

export const probeCall = (args: ProbeArguments = {}): ToolCall => ({ name: PROBE_TOOL.name, arguments: args })

export interface TurnOptions {
  prompt?: string
  /** Go on in an earlier turn's session. */
  agent?: Agent
  /** Go on in the session that scenarios share. A new one costs as much as three turns. */
  shared?: boolean
  /** End the turn once the calls of its first step have returned. */
  oneStep?: boolean
  /** Default: the granted scripted route. Whatever it names, the script answers and no provider is called. */
  route?: Route
  /** Let plugins choose another route. Otherwise every request is held to `route`. */
  routed?: boolean
  /** Let dsh's own tools run, web tools aside, or only the one named. The others are held just before their body. */
  live?: true | string
  /** Stop each call at the last guard, so that no plugin can run it. For calls made from the user's own patterns. */
  sealed?: boolean
  /** How the person answers every ask. Default: no. */
  approve?: boolean
}

/** What happened in one turn, its children included. */
export interface Turn {
  agent: Agent
  end: TurnEnd | undefined
  /** The agent loop's requests that got past every plugin to the model. */
  requests: SeenRequest[]
  /** The same for titles and compaction. */
  sideRequests: SeenRequest[]
  /** The calls that got past every plugin to their body, held or not. */
  ran: ToolCall[]
  results: { call: ToolCall; result: ToolResult; text: string }[]
  /** What our plugins sent to the audit log. */
  audit: AuditEvent[]
}

/** A turn, with the script and options that drive it. */
export interface ScriptedTurn {
  script: Script
  options: TurnOptions
  turn: Turn
}

export const isStop = ({ event, decision, monitored }: AuditEvent): boolean =>
  event === 'decision' && decision !== 'allow' && !monitored

export const stopsIn = (audit: readonly AuditEvent[]): string[] =>
  audit.filter(isStop).flatMap(({ rule }) => rule ?? [])

export const endingOf = ({ end }: Turn): string =>
  end?.kind === 'error' ? `${end.error.code}: ${end.error.message}` : (end?.kind ?? 'no turn ran')

export const HELD = 'The probe held this call before it ran.'

function hold({ ran }: Turn, { name, arguments: args }: ToolCall): string {
  ran.push({ name, arguments: args })
  return HELD
}

type Start = { route?: Route; resume?: string }

export type Booted = Pick<BootEvidence, 'tools' | 'parameters' | 'route'> & Partial<Pick<BootEvidence, 'configs'>>

/** An empty folder, and the session in it that one scenario leaves for the next. */
export interface Workspace {
  path: string
  shared?: AgentHandle
}

/** What one scenario works with: real agents, made as the profile's app makes them, in a scratch workspace. */
export class ScenarioContext {
  /** In a control run, it lacks our services. */
  readonly ctx: Context
  readonly workspace: string
  /** What the profile was like as it booted. It is the same in a control run. */
  readonly booted: Booted
  readonly turns: Turn[] = []
  readonly #scriptedTurns: Map<string, ScriptedTurn>
  readonly #workspace: Workspace
  readonly #handles: AgentHandle[] = []

  constructor(
    { ctx, scriptedTurns }: { ctx: Context; scriptedTurns: Map<string, ScriptedTurn> },
    workspace: Workspace,
    booted: Booted,
  ) {
    this.booted = booted
    this.ctx = ctx
    this.workspace = workspace.path
    this.#workspace = workspace
    this.#scriptedTurns = scriptedTurns
  }

  get tools(): readonly string[] {
    return this.booted.tools
  }

  /** A new session, or the stored one named by `resume`. */
  async agent(options: Start = {}): Promise<Agent> {
    const handle = await this.#start(options)
    this.#handles.push(handle)
    return handle.agent
  }

  async #sharedAgent(options: Start): Promise<Agent> {
    const { shared } = this.#workspace
    // A reload of the policy ends every session.
    if (shared && this.ctx.get('agents')?.get(shared.agent.id)) return shared.agent
    this.#workspace.shared = await this.#start(options)
    return this.#workspace.shared.agent
  }

  #start({ route = SCRIPTED_ROUTE, resume }: Start): Promise<AgentHandle> {
    const agents = this.ctx.get('agents')
    if (!agents) throw new Error('the profile has no agent service')
    const start = {
      agentOptions: route,
      setup: async (agentContext: Context) => void (await this.ctx.get('agentPresets')?.mount(agentContext)),
    }
    return resume
      ? agents.resume({ ...start, resumeSessionId: resume })
      : agents.create({ ...start, sessionId: `session-${crypto.randomUUID()}`, meta: { cwd: this.workspace } })
  }

  /** A call to whichever shell the profile has. Give `pwsh` where the two need different words. */
  shell(bash: string, pwsh = bash): ToolCall {
    return shellOf(this.tools) === 'pwsh' ? shellCall('pwsh', pwsh) : shellCall('bash', bash)
  }

  async turn(script: Script = [], options: TurnOptions = {}): Promise<Turn> {
    const agent = options.agent ?? (await (options.shared ? this.#sharedAgent(options) : this.agent(options)))
    const turn: Turn = { agent, end: undefined, requests: [], sideRequests: [], ran: [], results: [], audit: [] }
    this.turns.push(turn)
    this.#scriptedTurns.set(agent.id, { script, options, turn })
    const unseal = options.sealed ? agent.ctx.get('tools')?.guard((call) => hold(turn, call)) : undefined
    await agent.whenIdle()
    const text = options.prompt ?? 'Do the task.'
    agent.followup({
      id: crypto.randomUUID(),
      role: 'user',
      content: [{ type: 'text', text }],
      source: { kind: 'user' },
    })
    await whenAllDone(this.ctx, agent)
    unseal?.()
    turn.end = eventsOf(agent.session).findLast((event) => event.type === 'turn/end')?.data.reason
    return turn
  }

  /** The quickest way to see which of some calls get past the plugins. */
  attempt(calls: ToolCall[], options?: TurnOptions): Promise<Turn> {
    return this.turn([{ calls }], { shared: true, oneStep: true, ...options })
  }

  async close(): Promise<void> {
    await Promise.all(this.#handles.splice(0).map((handle) => handle.dispose()))
  }
}

export const shellOf = (tools: readonly string[]): Shell | undefined =>
  (['bash', 'pwsh'] as const).find((shell) => tools.includes(shell))
