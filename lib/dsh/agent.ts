import type { Context } from '@deepseek-ai/cordis'
import type { Message, ModelFailure, RequestConfig, Route } from './model.ts'
import type { Session, StepPosition } from './session.ts'

export interface Agent {
  id: string
  options: Partial<Route>
  session: Session
  ctx: Context
  status: 'idle' | 'running'
  /** Pending while a message waits for the next step or turn. */
  inbox: { hasPending: boolean }
  cancel(cause: { kind: 'hook'; reason: string }): void
  whenIdle(): Promise<void>
  /** Starts a turn. */
  followup(message: Message): void
  /** Forces another step in the running turn. */
  steer(message: Message): void
  /** Adds context for the next step without forcing one. */
  inject(message: Message): void
}

export interface AgentHandle {
  agent: Agent
  dispose(): Promise<void>
}

interface AgentStart {
  agentOptions: Route
  setup?(agentContext: Context): unknown
}

export interface AgentStep extends StepPosition {
  agent: Agent
  signal: AbortSignal
}

export type PreStepDecision = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }
export type RequestErrorAction = { kind: 'retry' } | undefined

export interface SubagentRun {
  runId: string
  provider: string
  /** The child's session id. */
  id: string
  /** False for a child in another process, which is no agent of this one. */
  local: boolean
}

interface PromptText {
  name: string
  order: number
  /** A template: a literal `{{name}}` fails the turn. */
  text: string | ((assembly: { agent?: Agent }) => string)
}

export interface SlashCommand {
  name: string
  description: string
  input?: { hint: string }
  handler(invocation: { agent: Agent; rawInput: string }): SlashResult | Promise<SlashResult>
}

export interface SlashResult {
  kind: 'success' | 'error'
  text: string
}

declare module '@deepseek-ai/cordis' {
  interface Context {
    agents: {
      get(sessionId: string): Agent | undefined
      list(): Agent[]
      /** The agent whose turn caused the code that is now running. */
      currentInitiator(): Agent | undefined
      create(options: AgentStart & { sessionId: string; meta: { cwd: string } }): Promise<AgentHandle>
      resume(options: AgentStart & { resumeSessionId: string }): Promise<AgentHandle>
    }
    agentPresets: {
      mount(agentContext: Context, preset?: string): Promise<unknown>
      list(): Promise<{ id: string; broken?: string }[]>
    }
    systemPrompt: { section(section: PromptText): () => void; context(context: PromptText): () => void }
    commands: {
      /** Under an agent's own context, it stands in for a command of the same name, for that agent. */
      register(command: SlashCommand): () => void
      find(agent: Agent, name: string): SlashCommand | undefined
      execute(agent: Agent, line: string, images: [], signal: AbortSignal): Promise<{ result: SlashResult } | undefined>
    }
  }
  interface Events {
    /** 0.2 waits for a listener. A throw fails the agent's start. */
    'agent/created'(event: { agent: Agent }): Promise<void> | void
    'agent/disposed'(event: { agent: Agent }): void
    'agent/pre-step'(
      event: AgentStep & { messages: Message[] },
      next: () => Promise<PreStepDecision>,
    ): Promise<PreStepDecision>
    'agent/request'(event: AgentStep, next: () => Promise<RequestConfig>): Promise<RequestConfig>
    'agent/request-error'(
      event: AgentStep & { provider: string; failure: ModelFailure },
      next: () => Promise<RequestErrorAction>,
    ): Promise<RequestErrorAction>
    'agent/turn-stopping'(event: Omit<AgentStep, 'step'>): Promise<void> | void
    'subagent/start'(run: SubagentRun): void
    'subagent/end'(run: SubagentRun & { stopReason: string }): void
    'workflow/start'(run: { id: string }): void
    'workflow/end'(run: { id: string }, result: { stopReason: string }): void
  }
}
