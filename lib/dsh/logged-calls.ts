import { type ContentBlock, type Message, textOf } from './model.ts'
import type { SessionEvent } from './session.ts'
import { toolKind } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'

/** A tool call and its result, as far as the session log shows them. */
export interface FinishedCall {
  call: ToolCall
  output: string
  /** The tool refused or broke, as opposed to a command that ran and exited badly. */
  isError: boolean
  failed: boolean
}

/** A sub-call of a `run_code` program is logged as one event. */
type CodeDispatch = ToolCall & { isError: boolean; content: ContentBlock[] }

const BAD_ENDING = /\[(?:exit code: -?[1-9]\d*|timed out after \d+ms|killed by signal: \w+)\]$/

/** dsh moves long output to a file, and names it after the exit code. The name is new each time. */
const SPILL_NOTICE =
  /\n\[output truncated; full output: .*|\n\(Omitted \d+ bytes\. Full formatted result stored at: .*/g

function finished(call: ToolCall, content: readonly ContentBlock[], isError = false): FinishedCall {
  const output = textOf(content).replace(SPILL_NOTICE, '').trimEnd()
  return {
    call,
    output,
    isError,
    failed: isError || (toolKind(call) === 'shell' && BAD_ENDING.test(output.slice(-60))),
  }
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}

/** Newer releases put the result's fields on the message itself. */
const resultIn = (message: Message): { toolCallId?: string; content: ContentBlock[]; isError?: boolean } =>
  message.content.find((block) => block.type === 'tool-result') ?? message

/** The call that `event` finishes, if any. `open` carries calls from their own event to that of their result. */
export function finishedCall(event: SessionEvent, open: Map<string, ToolCall>): FinishedCall | undefined {
  if (event.type === 'tool/call') {
    open.set(event.data.callId, { name: event.data.name, arguments: parseArguments(event.data.arguments) })
  } else if (event.type === 'tool/result') {
    const { toolCallId = '', content, isError } = resultIn(event.data.message)
    const call = open.get(toolCallId)
    open.delete(toolCallId)
    return call && finished(call, content, isError)
  } else if ((event.type as string) === 'tool/code-dispatch') {
    const { content, isError, ...call } = event.data as CodeDispatch
    return finished({ name: call.name, arguments: call.arguments }, content, isError)
  }
  return undefined
}
