import type { Agent } from './agent.ts'
import type { ContentBlock, Message } from './model.ts'
import type { Session } from './session.ts'

export interface ToolCall {
  name: string
  arguments: unknown
}

export interface ToolExecution extends ToolCall {
  callId: string
  agent?: Agent
  /** Identifies this execution across the pipeline's stages. */
  token: symbol
  /** Set on the sub-calls of a `run_code` program. */
  parent?: symbol
  signal: AbortSignal
}

export type ToolResult =
  | { isError: false; value: unknown; content: ContentBlock[] }
  | { isError: true; error: { message: string; info?: { name: string; code: string } }; content: ContentBlock[] }

export type PreToolDecision = { kind: 'allow' } | { kind: 'deny' | 'ask'; reason: string }

export type PostToolDecision = { additionalContexts?: Message[] } & (
  | { kind: 'accept'; value?: unknown; content?: ContentBlock[] }
  | { kind: 'block'; feedback: ContentBlock[] }
)

/** The JSON Schema of a tool's arguments, as far as we read it. */
export interface ToolParameters {
  properties?: Record<string, { type?: string | string[]; enum?: unknown[] }>
  required?: string[]
  additionalProperties?: unknown
}

export interface ToolDefinition {
  name: string
  description: string
  parameters: object
  output: { schema: object; render(args: unknown, value: unknown): ContentBlock[] }
  execute(args: unknown, execution: ToolExecution): Promise<unknown>
}

export type ApprovalOutcome = 'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'

export interface ApprovalRequest {
  agent: Agent
  toolName: string
  callId?: string
  reason?: string
  signal?: AbortSignal
}

export interface ApprovalService {
  config?: { policy?: string }
  overrideOf?(session: Session): string | undefined
  request(request: ApprovalRequest): Promise<ApprovalOutcome>
}

/** Under the policy `never`, dsh answers `rejected` without asking anyone. */
export const asksNobody = (approval: ApprovalService, session: Session): boolean =>
  (approval.overrideOf?.(session) ?? approval.config?.policy) === 'never'

declare module '@deepseek-ai/cordis' {
  interface Context {
    tools: {
      /** A returned string denies the call, and no listener can undo that. */
      guard(guard: (execution: ToolExecution) => string | undefined): () => void
      register(tool: ToolDefinition): () => void
      schemas(agent?: Agent): { name: string; parameters: ToolParameters }[]
      execute(call: Omit<ToolExecution, 'token'>): Promise<ToolResult>
    }
    approval: ApprovalService
  }
  interface Events {
    'tools/pre-execute'(execution: ToolExecution, next: () => Promise<PreToolDecision>): Promise<PreToolDecision>
    'tools/execute'(execution: ToolExecution, next: () => Promise<ToolResult>): Promise<ToolResult>
    'tools/post-execute'(
      execution: ToolExecution,
      result: ToolResult,
      next: () => Promise<PostToolDecision>,
    ): Promise<PostToolDecision>
    'tools/result'(execution: ToolExecution, result: ToolResult): void
    'approval/request'(request: ApprovalRequest, next: () => Promise<ApprovalOutcome>): Promise<ApprovalOutcome>
  }
}
