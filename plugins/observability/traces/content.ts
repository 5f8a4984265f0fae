import { blocksOf, type ContentBlock, type Message, textOf } from '../../../lib/dsh/model.ts'
import type { ModelCall } from '../../shared/audit.ts'
import type { ToolRun } from '../audit-events.ts'
import type { Attributes } from './backends.ts'

const MESSAGE_CHARS = 4000
const TOOL_CHARS = 2000
const MAX_MESSAGES = 8

/** The start of a text, with its secrets and personal data hidden. */
export type Excerpt = (text: string, length: number) => string

function partsOf(block: ContentBlock, excerpt: Excerpt): object[] {
  if (block.type === 'text') return [{ type: 'text', content: excerpt(block.text, MESSAGE_CHARS) }]
  if (block.type === 'tool-call')
    return [{ type: 'tool_call', id: block.id, name: block.name, arguments: excerpt(block.arguments, TOOL_CHARS) }]
  if (block.type !== 'tool-result') return []
  return [
    {
      type: 'tool_call_response',
      id: block.toolCallId,
      response: excerpt(textOf(block.content), TOOL_CHARS),
    },
  ]
}

const messagesJson = (messages: Pick<Message, 'role' | 'content'>[], excerpt: Excerpt, finishReason?: string) =>
  JSON.stringify(
    messages.map((message) => ({
      role: message.role,
      parts: blocksOf(message).flatMap((block) => partsOf(block, excerpt)),
      finish_reason: finishReason,
    })),
  )

/** Only what is new since the model's last reply: earlier spans hold the rest. The system prompt stays out. */
export function modelContent(
  { request: { messages }, content }: ModelCall,
  finishReason: string,
  excerpt: Excerpt,
): Attributes {
  const fresh = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .filter(({ role }) => role !== 'system')
  return {
    'gen_ai.input.messages': messagesJson(fresh.slice(-MAX_MESSAGES), excerpt),
    'gen_ai.output.messages': messagesJson([{ role: 'assistant', content }], excerpt, finishReason),
  }
}

/** What a turn was asked, and the last thing that it said. */
export interface Exchange {
  input?: Message | undefined
  output?: Message | undefined
}

export const turnContent = ({ input, output }: Exchange, finishReason: string, excerpt: Excerpt): Attributes => ({
  'gen_ai.input.messages': input && messagesJson([input], excerpt),
  'gen_ai.output.messages': output && messagesJson([output], excerpt, finishReason),
})

export const toolContent = ({ execution, result }: ToolRun, excerpt: Excerpt): Attributes => ({
  'gen_ai.tool.call.arguments': excerpt(JSON.stringify(execution.arguments) ?? '', TOOL_CHARS),
  'gen_ai.tool.call.result': excerpt(textOf(result.content), TOOL_CHARS),
})
