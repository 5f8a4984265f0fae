import { isStopMessage } from '../stop-message.ts'
import { parseJson } from '../values.ts'
import { type ContentBlock, textOf, toolResultIn } from './model.ts'
import type { SessionEvent } from './session.ts'
import { toolKind } from './tool-catalog.ts'
import type { ToolCall } from './tool-pipeline.ts'
import { endsBadly } from './tool-results.ts'

/** A tool call and its result, as far as the session log shows them. */
export interface FinishedCall {
  call: ToolCall
  output: string
  /** The tool refused or broke, as opposed to a command that ran and exited badly. */
  isError: boolean
  failed: boolean
}

/** dsh moves long output to a file, and gives its name below the exit code. The name is new each time. */
const SPILL_NOTICES = [
  // [output truncated; full output: /tmp/a.log]
  String.raw`\n\[output truncated; full output: .*`,
  // (Omitted 9 bytes. Full formatted result stored at: /tmp/a.log.)
  String.raw`\n\(Omitted \d+ bytes\.(?: Omitted \d+ images\.)? Full formatted result stored at: .*`,
]
const SPILL_NOTICE = new RegExp(SPILL_NOTICES.join('|'), 'g')

/** 0.2 lets a command that timed out run on as a job, whose id is new each time. To its caller it is still a timeout. */
const MOVED_TO_JOB = /\[still running after (\d+ms); moved to background job [^\]]+\]\n.*$/

function finished(call: ToolCall, content: readonly ContentBlock[], isError = false): FinishedCall {
  const output = textOf(content).replace(SPILL_NOTICE, '').trimEnd().replace(MOVED_TO_JOB, '[timed out after $1]')
  return {
    call,
    output,
    isError,
    failed: isError || (toolKind(call) === 'shell' && endsBadly(output)),
  }
}

/** The call that `event` finishes, if any. `open` carries calls from their own event to that of their result. */
export function finishedCall(event: SessionEvent, open: Map<string, ToolCall>): FinishedCall | undefined {
  if (event.type === 'tool/call') {
    open.set(event.data.callId, {
      name: event.data.name,
      arguments: parseJson(event.data.arguments) ?? event.data.arguments,
    })
  } else if (event.type === 'tool/result') {
    const { toolCallId = '', content = [], isError } = toolResultIn(event.data.message) ?? {}
    const call = open.get(toolCallId)
    open.delete(toolCallId)
    return call && finished(call, content, isError)
  } else if (event.type === 'tool/code-dispatch' || event.type === 'tool/ptc-dispatch') {
    const { content, isError, ...call } = event.data
    return finished({ name: call.name, arguments: call.arguments }, content, isError)
  }
  return undefined
}

/** One of our guards denied it. dsh logs that as text, with no code. */
export const wasStopped = ({ isError, output }: FinishedCall): boolean => isError && isStopMessage(output)

/** A job at work, as `job_output` and `job_list` show one. */
const LIVE_JOB = /\[status: (?:running|stopping)|\] (?:running|stopping) — /

/** For a call that waits: it never ran, or what it would wait for has ended or does not exist. */
export function watchedNothing(done: FinishedCall): boolean {
  const { call, output, isError } = done
  if (isError) return wasStopped(done) || toolKind(call) === 'session'
  return call.name.startsWith('job_') ? !LIVE_JOB.test(output) : output === '(no subagents)'
}
