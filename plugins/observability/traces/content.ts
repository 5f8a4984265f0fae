import { blocksOf, type ContentBlock, type Message, textOf } from '../../../lib/dsh/model.ts'
import { type Detector, findSensitive } from '../../../lib/secrets/detect.ts'
import { redact } from '../../../lib/secrets/redact.ts'
import type { ModelCall } from '../../shared/audit.ts'
import type { ToolRun } from '../audit-events.ts'
import type { Attributes } from './backends.ts'

const MESSAGE_CHARS = 4000
const TOOL_CHARS = 2000
/** Scanned beyond the cut, so that a secret lying across it is still recognised. */
const MARGIN_CHARS = 2000
const MAX_MESSAGES = 8

type Detectors = readonly Detector[]

function excerpt(text: string, length: number, detectors: Detectors): string {
  const findings = findSensitive(text.slice(0, length + MARGIN_CHARS), detectors).filter(({ start }) => start < length)
  return redact(text.slice(0, length), findings).toWellFormed()
}

function partsOf(block: ContentBlock, detectors: Detectors): object[] {
  if (block.type === 'text') return [{ type: 'text', content: excerpt(block.text, MESSAGE_CHARS, detectors) }]
  if (block.type === 'tool-call')
    return [
      { type: 'tool_call', id: block.id, name: block.name, arguments: excerpt(block.arguments, TOOL_CHARS, detectors) },
    ]
  if (block.type !== 'tool-result') return []
  return [
    {
      type: 'tool_call_response',
      id: block.toolCallId,
      response: excerpt(textOf(block.content), TOOL_CHARS, detectors),
    },
  ]
}

const messagesJson = (messages: Pick<Message, 'role' | 'content'>[], detectors: Detectors) =>
  JSON.stringify(
    messages.map((message) => ({
      role: message.role,
      parts: blocksOf(message).flatMap((block) => partsOf(block, detectors)),
    })),
  )

/** Only what is new since the model's last reply: earlier spans hold the rest. The system prompt stays out. */
export function modelContent({ request: { messages }, content }: ModelCall, detectors: Detectors): Attributes {
  const fresh = messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .filter(({ role }) => role !== 'system')
  return {
    'gen_ai.input.messages': messagesJson(fresh.slice(-MAX_MESSAGES), detectors),
    'gen_ai.output.messages': messagesJson([{ role: 'assistant', content }], detectors),
  }
}

export const toolContent = ({ execution, result }: ToolRun, detectors: Detectors): Attributes => ({
  'gen_ai.tool.call.arguments': excerpt(JSON.stringify(execution.arguments) ?? '', TOOL_CHARS, detectors),
  'gen_ai.tool.call.result': excerpt(textOf(result.content), TOOL_CHARS, detectors),
})
