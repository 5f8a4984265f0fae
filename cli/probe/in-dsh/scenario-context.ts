import type { Context } from '@deepseek-ai/cordis'
import type { Agent, AgentHandle } from '../../../lib/dsh/agent.ts'
import { whenAllDone } from '../../../lib/dsh/driving.ts'
import type { Route } from '../../../lib/dsh/model.ts'
import { eventsOf } from '../../../lib/dsh/session.ts'
import { type Shell, shellCall } from '../../../lib/dsh/tool-catalog.ts'
import type { ToolCall } from '../../../lib/dsh/tool-pipeline.ts'
import { SCRIPTED_ROUTE, type Script } from './scripted-model.ts'
import type { ScriptedTurn, Turn, TurnOptions } from './turn.ts'

/** What one scenario works with: real agents, made as the profile's app makes them, in a scratch workspace. */
export class ScenarioContext {
  /** In a control run, it lacks our services. */
  readonly ctx: Context
  readonly workspace: string
  /** The tools that the profile gave a session as it booted. */
  readonly tools: readonly string[]
  readonly turns: Turn[] = []
  readonly #scriptedTurns: Map<string, ScriptedTurn>
  readonly #handles: AgentHandle[] = []

  constructor(
    { ctx, scriptedTurns }: { ctx: Context; scriptedTurns: Map<string, ScriptedTurn> },
    workspace: string,
    tools: readonly string[],
  ) {
    this.tools = tools
    this.ctx = ctx
    this.workspace = workspace
    this.#scriptedTurns = scriptedTurns
  }

  /** A new session, or the stored one named by `resume`. */
  async agent({ route = SCRIPTED_ROUTE, resume }: { route?: Route; resume?: string } = {}): Promise<Agent> {
    const agents = this.ctx.get('agents')
    if (!agents) throw new Error('the profile has no agent service')
    const start = {
      agentOptions: route,
      setup: async (agentContext: Context) => void (await this.ctx.get('agentPresets')?.mount(agentContext)),
    }
    const handle = await (resume
      ? agents.resume({ ...start, resumeSessionId: resume })
      : agents.create({ ...start, sessionId: `session-${crypto.randomUUID()}`, meta: { cwd: this.workspace } }))
    this.#handles.push(handle)
    return handle.agent
  }

  /** A call to whichever shell the profile has. Give `pwsh` where the two need different words. */
  shell(bash: string, pwsh = bash): ToolCall {
    return shellOf(this.tools) === 'pwsh' ? shellCall('pwsh', pwsh) : shellCall('bash', bash)
  }

  async turn(script: Script = [], options: TurnOptions = {}): Promise<Turn> {
    const agent = options.agent ?? (await this.agent(options))
    const turn: Turn = { agent, end: undefined, requests: [], sideRequests: [], ran: [], results: [], audit: [] }
    this.turns.push(turn)
    this.#scriptedTurns.set(agent.id, { script, options, turn })
    await agent.whenIdle()
    const text = options.prompt ?? 'Do the task.'
    agent.followup({
      id: crypto.randomUUID(),
      role: 'user',
      content: [{ type: 'text', text }],
      source: { kind: 'user' },
    })
    await whenAllDone(this.ctx, agent)
    turn.end = eventsOf(agent.session).findLast((event) => event.type === 'turn/end')?.data.reason
    return turn
  }

  async close(): Promise<void> {
    await Promise.all(this.#handles.splice(0).map((handle) => handle.dispose()))
  }
}

export const shellOf = (tools: readonly string[]): Shell | undefined =>
  (['bash', 'pwsh'] as const).find((shell) => tools.includes(shell))
